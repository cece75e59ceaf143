// Moves particles with the wind of a cubic grid, read between its eight nearest nodes.
typedef struct {
    float x, y, z;
    int kind;
} Particle;

kernel void drift(global const Particle *particles, global const float *wind, global float *moved, int n) {
    Particle p = particles[get_global_id(0)];
    int i = floor(p.x), j = floor(p.y), k = floor(p.z);
    float u = p.x - i, v = p.y - j, w = p.z - k;
    global const float *near = wind + (k * n + j) * n + i, *far = near + n * n;
    float front = mix(mix(near[0], near[1], u), mix(near[n], near[n + 1], u), v);
    float back = mix(mix(far[0], far[1], u), mix(far[n], far[n + 1], u), v);
    moved[get_global_id(0)] = p.x + mix(front, back, w);
}
