// Two reads and a write per element: memory bandwidth alone.
kernel void triad(global const float* b, global const float* c, global float* a, float factor) {
    size_t i = get_global_id(0);
    a[i] = b[i] + factor * c[i];
}
