// One step of PageRank on a padded, column-major list of links; -1 ends a node's links.
kernel void spread(global const int *links, global const float *share, global float *rank, int most) {
    int node = get_global_id(0), nodes = get_global_size(0);
    float sum = 0;
    for (int i = 0; i < most; i++) {
        int from = links[i * nodes + node];
        if (from < 0) break;
        sum += share[from];
    }
    rank[node] = 0.15f + 0.85f * sum;
}
