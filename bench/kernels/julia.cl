// Escape times of a Julia set. Rounding is pinned so that every driver must count alike.
#pragma OPENCL FP_CONTRACT OFF

kernel void julia(global ushort* counts, float step, float c_real, float c_imaginary, int limit) {
    int x = get_global_id(0), y = get_global_id(1);
    float real = x * step - 1.5f, imaginary = y * step - 1.5f;
    int count = 0;
    while (count < limit && real * real + imaginary * imaginary < 4) {
        float next = real * real - imaginary * imaginary + c_real;
        imaginary = 2 * real * imaginary + c_imaginary;
        real = next;
        count++;
    }
    counts[y * get_global_size(0) + x] = count;
}
