// y = A x, one row for each work-item.
kernel void multiply(global const float *a, global const float *x, global float *y, int columns) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = 0; i < columns; i++) sum += a[row * columns + i] * x[i];
    y[row] = sum;
}
