// The softmax of an attention layer. A group takes a row and reduces it twice.
float reduce(float value, local float* scratch, bool maximum) {
    int id = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    scratch[id] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int reach = get_local_size(0) / 2; reach > 0; reach >>= 1) {
        if (id < reach) {
            float mine = scratch[id], other = scratch[id + reach];
            scratch[id] = maximum ? fmax(mine, other) : mine + other;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return scratch[0];
}

kernel void softmax(global const float* scores, global float* weights, int columns,
                    local float* scratch) {
    scores += get_group_id(0) * columns;
    weights += get_group_id(0) * columns;
    float peak = -INFINITY;
    for (int i = get_local_id(0); i < columns; i += get_local_size(0))
        peak = fmax(peak, scores[i]);
    peak = reduce(peak, scratch, true);
    float total = 0;
    for (int i = get_local_id(0); i < columns; i += get_local_size(0)) {
        float weight = exp(scores[i] - peak);
        weights[i] = weight;
        total += weight;
    }
    float norm = 1 / reduce(total, scratch, false);
    for (int i = get_local_id(0); i < columns; i += get_local_size(0))
        weights[i] *= norm;
}
