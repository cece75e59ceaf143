// The host repeats this arithmetic and expects the same bits.
#pragma OPENCL FP_CONTRACT OFF

// Each group multiplies tiles that its work-items have loaded together.
kernel void multiply(global float *product, global const float *a, global const float *b) {
    local float left[TILE][TILE], right[TILE][TILE];
    int size = get_global_size(0), column = get_global_id(0), row = get_global_id(1);
    int x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        left[y][x] = a[row * size + start + x];
        right[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * size + column] = sum;
}

// Neighbouring work-items leave the loop at different times.
kernel void julia(global uint *steps, global const float *view) {
    int column = get_global_id(0), row = get_global_id(1);
    float2 z = vload2(0, view) + view[2] * (float2)(column, row), c = vload2(0, view + 3);
    uint step = 0;
    for (; step < LEVELS - 1 && z.x * z.x + z.y * z.y < 4; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[row * get_global_size(0) + column] = step;
}

// A group has LEVELS work-items, and counts in local memory first.
kernel void histogram(global uint *counts, global const uint *steps) {
    local uint ours[LEVELS];
    int level = get_local_id(0);
    ours[level] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&ours[steps[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ours[level])
        atomic_add(&counts[level], ours[level]);
}

// Dark blue through cyan to white: each channel is a power of the level.
kernel void paint(global uchar4 *pixels, global const uint *steps, global const float4 *powers) {
    size_t i = get_global_id(0);
    float level = (steps[i] + 1.0f) / LEVELS;
    pixels[i] = convert_uchar4_sat_rte(255 * pow((float4)level, *powers));
}
