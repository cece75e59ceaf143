// A fourth-order Laplacian in a box that wraps round; each work-item walks along z.
#define AT(x, y, z) field[(((z) + n) % n * n + ((y) + n) % n) * n + ((x) + n) % n]

kernel void laplacian(global const float *field, global float *result, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int z = 0; z < n; z++) {
        float sum = -7.5f * AT(x, y, z);
        for (int d = 1; d <= 2; d++) {
            float around = AT(x - d, y, z) + AT(x + d, y, z) + AT(x, y - d, z) + AT(x, y + d, z) +
                           AT(x, y, z - d) + AT(x, y, z + d);
            sum += (d == 1 ? 4.0f / 3 : -1.0f / 12) * around;
        }
        result[(z * n + y) * n + x] = sum;
    }
}
