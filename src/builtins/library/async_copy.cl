// Copies between global and local memory. Neighbouring work-items take neighbouring scalars, so
// the lanes of a vector stay contiguous. An element is `lanes` scalars.

size_t group_size(void) {
    return get_local_size(0) * get_local_size(1) * get_local_size(2);
}

#define FOR_EACH_SCALAR(i) \
    for (size_t i = get_local_linear_id(); i < count * lanes; i += group_size())

#define STRIDED(i) (i / lanes * lanes * stride + i % lanes)

void copy_in_any(local T *to, global const T *from, size_t count, size_t lanes) {
    FOR_EACH_SCALAR(i) to[i] = from[i];
}

void copy_out_any(global T *to, local const T *from, size_t count, size_t lanes) {
    FOR_EACH_SCALAR(i) to[i] = from[i];
}

void strided_copy_in_any(
    local T *to, global const T *from, size_t count, size_t stride, size_t lanes
) {
    FOR_EACH_SCALAR(i) to[i] = from[STRIDED(i)];
}

void strided_copy_out_any(
    global T *to, local const T *from, size_t count, size_t stride, size_t lanes
) {
    FOR_EACH_SCALAR(i) to[STRIDED(i)] = from[i];
}
