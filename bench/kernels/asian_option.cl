// Monte Carlo pricing: each work-item walks one price path and pays out on its mean.
float next_uniform(uint* state) {
    *state = *state * 747796405u + 2891336453u;
    uint mixed = (*state ^ *state >> 15) * 2246822519u;
    return ((mixed >> 8) + 1) * 0x1p-24f;
}

kernel void simulate(global const uint* seeds, global float* payoffs, int steps, float drift,
                     float volatility, float strike) {
    uint state = seeds[get_global_id(0)];
    float price = 100, total = 0;
    for (int step = 0; step < steps; step += 2) {
        float radius = sqrt(-2 * log(next_uniform(&state)));
        float angle = 2 * M_PI_F * next_uniform(&state);
        price *= exp(drift + volatility * radius * cos(angle));
        total += price;
        price *= exp(drift + volatility * radius * sin(angle));
        total += price;
    }
    payoffs[get_global_id(0)] = fmax(total / steps - strike, 0.0f);
}
