// Attention with a running softmax: one work-item for each query, with its sums in an array.
#define DEPTH 32

kernel void attend(global const float *queries, global const float *keys, global const float *values,
                   global float *result, int length) {
    int own = get_global_id(0) * DEPTH;
    float sums[DEPTH] = {0}, most = -INFINITY, total = 0;
    for (int other = 0; other < length; other++) {
        float score = 0;
        for (int d = 0; d < DEPTH; d++) score += queries[own + d] * keys[other * DEPTH + d];
        float new_most = fmax(most, score), shrink = exp(most - new_most), weight = exp(score - new_most);
        for (int d = 0; d < DEPTH; d++) sums[d] = sums[d] * shrink + weight * values[other * DEPTH + d];
        total = total * shrink + weight;
        most = new_most;
    }
    for (int d = 0; d < DEPTH; d++) result[own + d] = sums[d] / total;
}
