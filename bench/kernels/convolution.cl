// A separable blur. Each pass stages a tile and its halo in local memory; outside the image is 0.
#define RADIUS 8
#define TILE 16

kernel void blur_rows(global const float* from, global float* to, constant float* taps,
                      int width) {
    local float tile[TILE][TILE + 2 * RADIUS];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), line = get_global_id(1) * width;
    tile[y][x] = column >= RADIUS ? from[line + column - RADIUS] : 0;
    tile[y][x + TILE] = column + RADIUS < width ? from[line + column + RADIUS] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += taps[k] * tile[y][x + k];
    to[line + column] = sum;
}

kernel void blur_columns(global const float* from, global float* to, constant float* taps,
                         int width, int height) {
    local float tile[TILE + 2 * RADIUS][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    tile[y][x] = row >= RADIUS ? from[(row - RADIUS) * width + column] : 0;
    tile[y + TILE][x] = row + RADIUS < height ? from[(row + RADIUS) * width + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++)
        sum += taps[k] * tile[y + k][x];
    to[row * width + column] = sum;
}
