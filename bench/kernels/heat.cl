// One explicit step of heat diffusion in a cube whose faces keep their temperature.
kernel void diffuse(global const float* now, global float* next, int n, float rate) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    int at = (z * n + y) * n + x;
    float value = now[at];
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1 && z > 0 && z < n - 1) {
        float around = now[at - 1] + now[at + 1] + now[at - n] + now[at + n]
                     + now[at - n * n] + now[at + n * n];
        value += rate * (around - 6 * value);
    }
    next[at] = value;
}
