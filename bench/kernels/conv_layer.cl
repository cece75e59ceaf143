// A 3 x 3 convolution layer with a GELU activation. A work-item makes one output value.
kernel void convolve(global const float* input, global const float* weights, global float* output,
                     int size, int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    int padded = size + 2;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += input[(c * padded + y + j) * padded + x + i]
                     * weights[((filter * channels + c) * 3 + j) * 3 + i];
    float gate = tanh(0.7978846f * (sum + 0.044715f * sum * sum * sum));
    output[(filter * size + y) * size + x] = 0.5f * sum * (1 + gate);
}
