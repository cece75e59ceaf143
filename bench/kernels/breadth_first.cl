// Breadth-first search, one launch for each level.
kernel void start(global int *level) {
    level[get_global_id(0)] = get_global_id(0) == 0 ? 0 : -1;
}

kernel void expand(global const int *first, global const int *targets, global int *level, int now) {
    int node = get_global_id(0);
    if (level[node] != now) return;
    for (int edge = first[node]; edge < first[node + 1]; edge++) {
        int next = targets[edge];
        if (level[next] < 0) level[next] = now + 1;
    }
}
