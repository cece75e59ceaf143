// JPEG's cosine transform of 8 x 8 blocks, as two products with the basis. A group takes a block.
kernel void dct(global const float* image, global float* spectrum, constant float* basis,
                int width) {
    local float block[8][8];
    local float rows_done[8][8];
    int x = get_local_id(0), y = get_local_id(1);
    int at = get_global_id(1) * width + get_global_id(0);
    block[y][x] = image[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k < 8; k++)
        sum += block[y][k] * basis[k * 8 + x];
    rows_done[y][x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (int k = 0; k < 8; k++)
        sum += basis[k * 8 + y] * rows_done[k][x];
    spectrum[at] = sum;
}
