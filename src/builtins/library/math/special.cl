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

// log(gamma(z)) by Stirling's series, whose coefficients are B(2k) / (2k (2k - 1)). From z = 7 on it
// is good to 1e-14.
double stirling(double z) {
    double r = 1 / z, s = r * r;
    double series = fma(fma(fma(1.0 / 156, s, -691.0 / 360360), s, 1.0 / 1188), s, -1.0 / 1680);
    series = fma(fma(fma(series, s, 1.0 / 1260), s, -1.0 / 360), s, 1.0 / 12);
    return fma(z - 0.5, log(z) - 1, fma(series, r, 0.5 * log(2 * M_PI) - 0.5));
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

double tgamma_double(double x) {
    return __lanecl_tgamma(x);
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
