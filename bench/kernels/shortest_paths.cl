// Floyd and Warshall's algorithm, one launch for each node.
kernel void copy(global const uint *from, global uint *to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void relax(global uint *distance, uint nodes, uint via) {
    uint to = get_global_id(0), from = get_global_id(1);
    uint detour = distance[from * nodes + via] + distance[via * nodes + to];
    if (detour < distance[from * nodes + to]) distance[from * nodes + to] = detour;
}
