// The cheapest way down each grid, moving at most one column a row. One group for each grid.
kernel void descend(global const int *costs, global int *totals, local int *above, int rows) {
    int x = get_local_id(0), width = get_local_size(0);
    costs += get_group_id(0) * rows * width;
    int best = 0;
    for (int y = 0; y < rows; y++) {
        above[x] = best + costs[y * width + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        best = above[x];
        if (x > 0) best = min(best, above[x - 1]);
        if (x < width - 1) best = min(best, above[x + 1]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    totals[get_global_id(0)] = best;
}
