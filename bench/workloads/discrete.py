"""Graphs, dynamic programming and hashing."""

import zlib

import numpy as np
from job import Buffer, Job, Launch, Local, Output
from numpy.random import Generator


def shortest_paths(rng: Generator) -> Job:
    nodes = 256
    edges = rng.integers(1, 1000, (nodes, nodes), np.uint32)
    np.fill_diagonal(edges, 0)
    expected = edges
    for via in range(nodes):
        expected = np.minimum(expected, expected[:, [via]] + expected[via])
    result = Output(expected, np.uint32)
    steps = [Launch("relax", edges.shape, (16, 16), [result, nodes, via]) for via in range(nodes)]
    return [Launch("copy", (edges.size,), None, [Buffer(edges), result]), *steps]


def edit_distance(rng: Generator) -> Job:
    count, length = 32768, 40
    words, query = (rng.integers(0, 4, shape, np.uint8) for shape in ((count, length), length))
    row = np.repeat(np.arange(length + 1)[:, None], count, axis=1)
    for i in range(length):
        above, row[0] = row.copy(), i + 1
        for j in range(length):
            replaced = above[j] + (words[:, i] != query[j])
            row[j + 1] = np.minimum(replaced, np.minimum(above[j + 1], row[j]) + 1)
    distances = Output(row[-1], np.int32)
    return [Launch("compare", (count,), None, [Buffer(words), Buffer(query), distances])]


def cheapest_descent(rng: Generator) -> Job:
    grids, rows, width = 128, 100, 256
    costs = rng.integers(0, 10, (grids, rows, width), np.int32)
    best = np.zeros((grids, width), np.int32)
    for y in range(rows):
        above = np.pad(best + costs[:, y], ((0, 0), (1, 1)), "edge")
        best = np.minimum.reduce([above[:, :-2], above[:, 1:-1], above[:, 2:]])
    arguments = Buffer(costs), Output(best, np.int32), Local(4 * width), rows
    return [Launch("descend", (grids * width,), (width,), arguments)]


def breadth_first(rng: Generator) -> Job:
    nodes = 1 << 18
    degrees = rng.integers(2, 11, nodes)
    first = np.concatenate([[0], np.cumsum(degrees)]).astype(np.int32)
    sources, targets = np.repeat(np.arange(nodes), degrees), rng.integers(0, nodes, first[-1])
    expected, depth = np.where(np.arange(nodes) == 0, 0, -1), 0
    while (reached := targets[(expected[sources] == depth) & (expected[targets] < 0)]).size:
        depth += 1
        expected[reached] = depth
    graph, level = (Buffer(first), Buffer(targets.astype(np.int32))), Output(expected, np.int32)
    steps = [Launch("expand", (nodes,), (256,), [*graph, level, now]) for now in range(depth)]
    return [Launch("start", (nodes,), None, [level]), *steps]


def page_rank(rng: Generator) -> Job:
    nodes, most = 200_000, 24
    links = rng.integers(0, nodes, (most, nodes), np.int32)
    links[np.arange(most)[:, None] >= rng.integers(4, most, nodes)] = -1
    share = rng.random(nodes, np.float32)
    sums = np.where(links >= 0, share[links], 0).sum(axis=0, dtype=float)
    rank = Output(0.15 + 0.85 * sums, np.float32, 1e-5)
    return [Launch("spread", (nodes,), None, [Buffer(links), Buffer(share), rank, most])]


def checksums(rng: Generator) -> Job:
    count, size = 8192, 600
    packets = rng.integers(0, 256, (count, size), np.uint8)
    table = np.arange(256, dtype=np.uint32)
    for _ in range(8):
        table = table >> 1 ^ (table & 1) * np.uint32(0xEDB88320)
    sums = Output(np.array([zlib.crc32(packet.tobytes()) for packet in packets]), np.uint32)
    return [Launch("crc", (count,), (64,), [Buffer(packets), Buffer(table), sums, size])]


def alignment(rng: Generator) -> Job:
    pairs, length = 1024, 64
    first, second = rng.integers(0, 4, (2, pairs, length), np.uint8)
    row = np.repeat(-np.arange(length + 1)[:, None], pairs, axis=1)
    for i in range(length):
        above, row[0] = row.copy(), -i - 1
        for j in range(length):
            matched = above[j] + np.where(first[:, i] == second[:, j], 2, -1)
            row[j + 1] = np.maximum(matched, np.maximum(above[j + 1], row[j]) - 1)
    arguments = Buffer(first), Buffer(second), Output(row[-1], np.int32)
    return [Launch("align", (pairs * length,), (length,), arguments)]


def knapsack(rng: Generator) -> Job:
    capacity = 100_000
    items = rng.integers(1, 5000, (100, 2)).tolist()
    best = np.zeros(capacity, np.int32)
    start = Buffer(best.copy())
    for weight, value in items:
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    tables = [start, *[Buffer(best.copy()), Output(best, np.int32)] * (len(items) // 2)]
    steps = zip(tables, tables[1:], items, strict=False)
    return [Launch("offer", (capacity,), None, [a, b, *item]) for a, b, item in steps]


def components(rng: Generator) -> Job:
    nodes = 1 << 16
    edges = rng.integers(0, nodes, (4 * nodes, 2), np.int32)
    expected, rounds = np.arange(nodes), 0
    while (np.diff(ends := expected[edges]) != 0).any():
        np.minimum.at(expected, edges, ends[:, ::-1])
        rounds += 1
    labels = Output(expected, np.int32)
    join = Launch("join", (len(edges),), (128,), [Buffer(edges), labels])
    return [Launch("start", (nodes,), None, [labels]), *[join] * rounds]


def common_neighbours(rng: Generator) -> Job:
    nodes, degree, count = 4096, 24, 65536
    lists = np.cumsum(rng.integers(1, 8, (nodes, degree)), axis=1).astype(np.int32)
    pairs = rng.integers(0, nodes, (count, 2), np.int32)
    shared = (lists[pairs[:, 0], :, None] == lists[pairs[:, 1], None]).sum((1, 2))
    arguments = Buffer(lists), Buffer(pairs), Output(shared, np.int32), degree
    return [Launch("intersect", (count,), (64,), arguments)]


def bloom_filter(rng: Generator) -> Job:
    count, size = 1 << 19, 4_000_037
    keys = rng.integers(0, 2**64, count, np.uint64)
    bits = rng.random(-(-size // 32) * 32) < 0.7
    state, found = keys, np.ones(count, bool)
    for _ in range(6):
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            state = (state ^ state >> np.uint64(shift)) * np.uint64(factor)
        found &= bits[state % np.uint64(size)]
    inputs = Buffer(keys), Buffer(np.packbits(bits, bitorder="little"))
    return [Launch("ask", (count,), None, [*inputs, Output(found, np.uint8), size])]


def block_cipher(rng: Generator) -> Job:
    blocks, places = 65536, np.arange(16)
    plain, box = rng.integers(0, 256, (blocks, 16), np.uint8), rng.permutation(256).astype(np.uint8)
    state = plain
    for number in range(10):
        shifted = box[state[:, 5 * places % 16]]
        beside = shifted[:, places & 12 | places + 1 & 3]
        state = shifted << 1 ^ (shifted >> 7) * np.uint8(0x1B) ^ beside ^ np.uint8(number)
    arguments = Buffer(plain), Buffer(box), Output(state, np.uint8)
    return [Launch("encrypt", (blocks,), (256,), arguments)]


ALL = [
    shortest_paths,
    edit_distance,
    cheapest_descent,
    breadth_first,
    page_rank,
    checksums,
    alignment,
    knapsack,
    components,
    common_neighbours,
    bloom_filter,
    block_cipher,
]
