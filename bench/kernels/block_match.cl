// The least sum of absolute differences of each 8 x 8 block, over 9 x 9 places in the last frame.
kernel void search(global const uchar *frame, global const uchar *last, global uint *best, int width) {
    int x = 8 * get_global_id(0), y = 8 * get_global_id(1);
    uint least = UINT_MAX;
    for (int dy = 0; dy < 9; dy++) {
        for (int dx = 0; dx < 9; dx++) {
            uint sum = 0;
            for (int j = 0; j < 8; j++)
                for (int i = 0; i < 8; i++)
                    sum += abs_diff(frame[(y + j) * width + x + i], last[(y + dy + j) * width + x + dx + i]);
            least = min(least, sum);
        }
    }
    best[get_global_id(1) * get_global_size(0) + get_global_id(0)] = least;
}
