// Build with: -cl-std=CL3.0
// Gives each row a mean of 0 and a variance of 1.
kernel void normalise(global const float *rows, global float *result) {
    float value = rows[get_global_id(0)];
    value -= work_group_reduce_add(value) / get_local_size(0);
    result[get_global_id(0)] = value * rsqrt(work_group_reduce_add(value * value) / get_local_size(0));
}
