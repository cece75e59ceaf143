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


ALL = [shortest_paths, edit_distance, cheapest_descent, breadth_first, page_rank, checksums]
