// Pooling over 3 x 3 windows with a stride of 2, on a flat index as network libraries generate it.
kernel void pool(global const float *input, global float *output, int side, int pooled, int total) {
    for (int index = get_global_id(0); index < total; index += get_global_size(0)) {
        int x = index % pooled, y = index / pooled % pooled, channel = index / pooled / pooled;
        global const float *plane = input + channel * side * side;
        float most = -INFINITY;
        for (int row = 2 * y; row < min(2 * y + 3, side); row++)
            for (int column = 2 * x; column < min(2 * x + 3, side); column++)
                most = fmax(most, plane[row * side + column]);
        output[index] = most;
    }
}
