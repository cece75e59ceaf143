// Each group counts its share of the bytes in local memory; a second kernel adds them up.
#define BINS 256

kernel void count(global const uint* words, global uint* partial, uint length) {
    local uint bins[BINS];
    uint id = get_local_id(0);
    bins[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < length; i += get_global_size(0)) {
        uint word = words[i];
        for (int shift = 0; shift < 32; shift += 8)
            atomic_inc(&bins[word >> shift & 255]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    partial[get_group_id(0) * BINS + id] = bins[id];
}

kernel void merge(global const uint* partial, global uint* totals, uint groups) {
    local uint sums[BINS];
    uint id = get_local_id(0), bin = get_group_id(0);
    uint sum = 0;
    for (uint group = id; group < groups; group += BINS)
        sum += partial[group * BINS + bin];
    sums[id] = sum;
    for (uint reach = BINS / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < reach)
            sums[id] += sums[id + reach];
    }
    if (id == 0)
        totals[bin] = sums[0];
}
