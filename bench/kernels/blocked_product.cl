// C = A B, with a block of 4 x 4 results in each work-item's vectors.
kernel void multiply(global const float4 *a, global const float4 *b, global float4 *c, int quads) {
    int column = get_global_id(0), row = 4 * get_global_id(1);
    float4 sums[4] = {0, 0, 0, 0};
    for (int k = 0; k < quads; k++) {
        float4 b0 = b[(4 * k + 0) * quads + column], b1 = b[(4 * k + 1) * quads + column];
        float4 b2 = b[(4 * k + 2) * quads + column], b3 = b[(4 * k + 3) * quads + column];
        for (int i = 0; i < 4; i++) {
            float4 left = a[(row + i) * quads + k];
            sums[i] += left.x * b0 + left.y * b1 + left.z * b2 + left.w * b3;
        }
    }
    for (int i = 0; i < 4; i++) c[(row + i) * quads + column] = sums[i];
}
