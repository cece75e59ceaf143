// The error and gamma functions.

T erf_any(T x) {
    T a = AT_MOST(fabs(x), ERF_REACH);
    T result = copysign(4 * quarter_exp(a * erf_polynomial(a), 0.25f), x);
    T linear = x * -erf_polynomial(0);
    return a < 0x1p-60f ? linear : result;
}

T erfc_any(T x) {
    T a = AT_MOST(fabs(x), ERFC_REACH);
    T reciprocal = 1 / (a + ERFC_PIVOT);
    T factor = erfc_polynomial((a - ERFC_PIVOT) * reciprocal) * reciprocal;
    T square = a * a;
    T tail = exp_of_sum(-square, fma(-a, a, square)) * factor;
    T mirrored = 2 - tail;
    return x < 0 ? mirrored : x == 0 ? 1 : tail;
}

// The tail of Stirling's series, whose coefficients are B(2k) / (2k (2k - 1)). It is good to 1e-15
// from z = 7 on, and to 1e-17 from 10.
double stirling_series(double z) {
    double r = 1 / z, s = r * r;
    double series = fma(fma(fma(-3617.0 / 122400, s, 1.0 / 156), s, -691.0 / 360360), s, 1.0 / 1188);
    series = fma(fma(fma(series, s, -1.0 / 1680), s, 1.0 / 1260), s, -1.0 / 360);
    return fma(series, s, 1.0 / 12) * r;
}

// log(gamma(z))
double stirling(double z) {
    return fma(z - 0.5, log(z) - 1, stirling_series(z) + (0.5 * log(2 * M_PI) - 0.5));
}

// Gamma is the result times e^*power. Doubles have room for what cancels in its logarithm.
double gamma_factor(float x, private double* power) {
    double a = fabs(x);
    double rising = (a + 1) * (a + 2) * ((a + 3) * (a + 4)) * ((a + 5) * (a + 6));
    double shifted = stirling(a + 7), reflected = sinpi(a);
    *power = x < 0 ? -shifted : shifted;
    return (x < 0 ? -M_PI * rising : 1) / (x < 0 ? reflected : x * rising);
}

float tgamma_float(float x) {
    double power;
    double factor = gamma_factor(x, &power);
    float result = factor * exp(power);
    return x == INF ? x : x < 0 && x == floor(x) ? NOT_A_NUMBER : result;
}

float lgamma_float(float x) {
    double power;
    double factor = gamma_factor(x, &power);
    float result = power + log(fabs(factor));
    return fabs(x) == INF ? INF : x == 1 || x == 2 ? 0 : result;
}

// The same way, with the logarithm in two doubles. Its exponential is applied in two halves, so
// that nothing overflows or vanishes before the result does.
double tgamma_double(double x) {
    double a = AT_MOST(fabs(x), 200.0);
    bool shifts = a < 10;
    double z = shifts ? a + 10 : a, z_low = shifts ? a - (z - 10) : 0, u = a * (a + 10);
    double rising = (u + 9) * (u + 16) * ((u + 21) * (u + 24)) * (a + 5);
    double log_low, log_high = log_extended(z, &log_low);
    double product = (z - 0.5) * log_high, high = product - z;
    double low = fma(z - 0.5, log_low, fma(z - 0.5, log_high, -product)) + ((product - high) - z);
    double series = stirling_series(z), sum = high + series;
    low += ((high - sum) + series) + z_low * (log_high - 0.5 / z);
    double half_sign = x < 0 ? -0.5 : 0.5;
    double root = exp_of_sum(half_sign * sum, half_sign * low);
    double above = x < 0 ? -sqrt(M_PI_2) * (shifts ? rising : 1) : sqrt(2 * M_PI);
    double below = x < 0 ? sinpi(x) * (shifts ? -1 : x) : shifts ? a * rising : 1;
    double result = above * root / below * root;
    result = a < 0x1p-60 ? 1 / x : result;
    return x != x || (x < 0 && x == floor(x)) ? NOT_A_NUMBER : result;
}

double lgamma_double(double x) {
    return __lanecl_lgamma(x);
}

// Gamma is negative from an odd negative number up to the next even one. Poles have no sign.
T lgamma_r_any(T x, private int* sign) {
    T below = floor(x);
    int negative_side = floor(0.5f * below) == 0.5f * below ? 1 : -1;
    *sign = x > 0 ? 1 : x == below ? 0 : negative_side;
    return lgamma(x);
}
