// A polynomial in half precision, by Horner's rule.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void evaluate(global const half *points, constant half *terms, global half *values, int count) {
    half x = points[get_global_id(0)], value = 0;
    for (int i = 0; i < count; i++) value = value * x + terms[i];
    values[get_global_id(0)] = value;
}
