// The median of each 3 x 3 window of bytes, by sorting a private array.
kernel void filter(global const uchar *image, global uchar *result, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    for (int i = 0; i < 9; i++) {
        int column = clamp(x + i % 3 - 1, 0, width - 1), row = clamp(y + i / 3 - 1, 0, height - 1);
        window[i] = image[row * width + column];
    }
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                uchar smaller = window[j];
                window[j] = window[i];
                window[i] = smaller;
            }
        }
    }
    result[y * width + x] = window[4];
}
