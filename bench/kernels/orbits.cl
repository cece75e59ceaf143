// Lorenz's equations from many starts, by the classical Runge-Kutta method.
double3 slope(double3 p) {
    return (double3)(10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z);
}

kernel void integrate(global const double *starts, global double *ends, int steps) {
    const double h = 0.002;
    double3 p = vload3(get_global_id(0), starts);
    for (int i = 0; i < steps; i++) {
        double3 a = slope(p), b = slope(p + h / 2 * a), c = slope(p + h / 2 * b), d = slope(p + h * c);
        p += h / 6 * (a + 2 * b + 2 * c + d);
    }
    vstore3(p, get_global_id(0), ends);
}
