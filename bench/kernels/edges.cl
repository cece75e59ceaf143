// A camera pipeline on bytes: RGBA to grey, then Sobel's edge strength.
kernel void to_grey(global const uchar4* colour, global uchar* grey) {
    uint4 pixel = convert_uint4(colour[get_global_id(0)]);
    grey[get_global_id(0)] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

kernel void sobel(global const uchar* grey, global uchar* strength, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    int result = 0;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1) {
        global const uchar* middle = grey + y * width + x;
        global const uchar *above = middle - width, *below = middle + width;
        int across = above[1] - above[-1] + 2 * (middle[1] - middle[-1]) + below[1] - below[-1];
        int down = below[-1] - above[-1] + 2 * (below[0] - above[0]) + below[1] - above[1];
        result = abs(across) + abs(down);
    }
    strength[y * width + x] = convert_uchar_sat(result);
}
