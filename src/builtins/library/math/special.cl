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

// Gamma is negative from an odd negative number up to the next even one. Poles have no sign.
T lgamma_r_any(T x, private int* sign) {
    T below = floor(x);
    int negative_side = floor(0.5f * below) == 0.5f * below ? 1 : -1;
    *sign = x > 0 ? 1 : x == below ? 0 : negative_side;
    return lgamma(x);
}
