// Gaussian elimination without pivoting, one launch for each column.
kernel void copy(global const float *from, global float *to) {
    to[get_global_id(0)] = from[get_global_id(0)];
}

kernel void eliminate(global float *m, int size, int pivot) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row > pivot && column > pivot) {
        float factor = m[row * size + pivot] / m[pivot * size + pivot];
        m[row * size + column] -= factor * m[pivot * size + column];
    }
}
