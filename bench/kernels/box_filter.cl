// The mean of each 7 x 7 window of packed RGBA pixels, summed along rows and then down columns.
#define RADIUS 3
#define TILE 16
#define SPAN (TILE + 2 * RADIUS)
#define AREA ((2 * RADIUS + 1) * (2 * RADIUS + 1))

kernel void box_filter(global const uint* from, global uint* to, int width, int height) {
    local uint pixels[SPAN][SPAN];
    local uint red_blue[SPAN][TILE];
    local uint green_alpha[SPAN][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE - RADIUS, top = get_group_id(1) * TILE - RADIUS;
    for (int j = y; j < SPAN; j += TILE) {
        int row = clamp(top + j, 0, height - 1);
        for (int i = x; i < SPAN; i += TILE)
            pixels[j][i] = from[row * width + clamp(left + i, 0, width - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = y; j < SPAN; j += TILE) {
        uint even = 0, odd = 0;
        for (int k = 0; k <= 2 * RADIUS; k++) {
            even += pixels[j][x + k] & 0x00ff00ff;
            odd += pixels[j][x + k] >> 8 & 0x00ff00ff;
        }
        red_blue[j][x] = even;
        green_alpha[j][x] = odd;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint even = 0, odd = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) {
        even += red_blue[y + k][x];
        odd += green_alpha[y + k][x];
    }
    uint red = (even & 0xffff) / AREA, blue = (even >> 16) / AREA;
    uint green = (odd & 0xffff) / AREA, alpha = (odd >> 16) / AREA;
    to[get_global_id(1) * width + get_global_id(0)] = red | green << 8 | blue << 16 | alpha << 24;
}
