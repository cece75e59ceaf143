"""Counts the words of a text, with map_cl_partition: spark-submit word_count.py FILE"""

import sys
from collections import Counter
from collections.abc import Sequence
from operator import add
from typing import Any

import numpy as np
from lanecl.spark import Done, Kernel, Launch, map_cl_partition
from pyspark import RDD, SparkContext

Counts = Sequence[tuple[bytes, int]]

# The text starts and ends with a space. The work-item at each word's start counts it in a hash
# table, whose slots hold a start of their word, or 0.
SOURCE = """
bool is_space(uchar c) { return c == ' ' || (c >= '\\t' && c <= '\\r'); }

bool same_word(global const uchar *a, global const uchar *b) {
    while (*a == *b && !is_space(*a)) a++, b++;
    return is_space(*a) && is_space(*b);
}

kernel void count_words(global const uchar *text, global uint *starts, global uint *lengths,
                        global uint *counts, uint mask) {
    uint start = get_global_id(0) + 1, length = 0, hash = 0;
    if (is_space(text[start]) || !is_space(text[start - 1])) return;
    while (!is_space(text[start + length])) hash = (hash ^ text[start + length++]) * 0x9e3779b1u;
    for (uint slot = (hash ^ hash >> 15) & mask;; slot = (slot + 1) & mask) {
        uint first = atomic_cmpxchg(&starts[slot], 0, start);
        if (first == 0) lengths[slot] = length;
        if (first == 0 || same_word(text + first, text + start)) {
            atomic_inc(&counts[slot]);
            return;
        }
    }
}
"""
# Python counts a shorter text sooner than a launch would.
LEAST_BYTES = 1 << 14


def prepare(lines: list[str]) -> Launch | Done[Counts]:
    text = " ".join(["", *lines, ""]).encode()
    if len(text) < LEAST_BYTES:
        return Done(list(Counter(text.split()).items()))
    slots = 1 << len(text).bit_length()
    table = np.zeros((3, slots), np.uint32)
    return Launch(len(text) - 1, [np.frombuffer(text, np.uint8), *table, np.uint32(slots - 1)])


def finish(lines: list[str], arguments: Sequence[Any]) -> Counts:
    text, starts, lengths, counts, _ = arguments
    return [
        (text[starts[slot] :][: lengths[slot]].tobytes(), int(counts[slot]))
        for slot in counts.nonzero()[0]
    ]


COUNT = Kernel(SOURCE, "count_words", prepare, finish)


def count(lines: RDD[str]) -> Counter[str]:
    totals = map_cl_partition(lines, COUNT).reduceByKey(add)
    return Counter({word.decode(): times for word, times in totals.collect()})


if __name__ == "__main__":
    with SparkContext(appName="Word count") as spark:
        for word, times in count(spark.textFile(sys.argv[1])).most_common(20):
            print(times, word)
