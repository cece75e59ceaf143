// The products of each pair of columns, in doubles; a work-item does one column's pairs.
kernel void pairs(global const double *data, global double *result, int rows, int columns) {
    int first = get_global_id(0);
    if (first >= columns) return;
    for (int second = first; second < columns; second++) {
        double sum = 0;
        for (int i = 0; i < rows; i++) sum += data[i * columns + first] * data[i * columns + second];
        result[first * columns + second] = result[second * columns + first] = sum;
    }
}
