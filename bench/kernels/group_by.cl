// SELECT region, COUNT(*), SUM(amount) WHERE amount >= least GROUP BY region, by global atomics.
kernel void clear(global int* counts, global int* sums) {
    counts[get_global_id(0)] = sums[get_global_id(0)] = 0;
}

kernel void aggregate(global const ushort* regions, global const int* amounts, global int* counts,
                      global int* sums, int least) {
    size_t row = get_global_id(0);
    if (amounts[row] >= least) {
        atomic_inc(&counts[regions[row]]);
        atomic_add(&sums[regions[row]], amounts[row]);
    }
}
