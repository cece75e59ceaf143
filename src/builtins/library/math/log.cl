// Logarithms and inverse hyperbolic functions. All write x as 2^e (1 + f) with 1 + f between
// sqrt(1/2) and sqrt(2), and log(1 + f) as an odd series in s = f / (2 + f).

// Adding this to the bits of x makes the exponent field step at sqrt(2).
#define CENTRING (ONE_BITS - AS_U(SQRT_HALF))
#define CENTRED_SIGNIFICAND(bits) AS_T(((bits) & FRACTION_MASK) + AS_U(SQRT_HALF))
// The exponent field plus 1 / EPSILON. Most CPUs cannot convert 64-bit integers in vectors.
#define RAISED_EXPONENT(bits) AS_T((bits) >> FRACTION_BITS | AS_U(1 / EPSILON))

// Gives 1 + f and e, for a positive finite x.
T split_for_log(T x, private T* exponent) {
    bool subnormal = x < SMALLEST_NORMAL;
    T enlarged = x * (1 / EPSILON);
    U bits = AS_U(subnormal ? enlarged : x) + CENTRING;
    T excess = subnormal ? 1 / EPSILON + (BIAS + FRACTION_BITS) : 1 / EPSILON + BIAS;
    *exponent = RAISED_EXPONENT(bits) - excess;
    return CENTRED_SIGNIFICAND(bits);
}

// log(1 + f). As 2s = f - sf, the exact f leads and the error of s matters little.
T log_near_one(T f) {
    T s = f / (f + 2);
    T square = s * s;
    return fma(-s, fma(-square, log_polynomial(square), f), f);
}

// The logarithm of an x that is not positive and finite, or else `ordinary`.
T finish_log(T x, T ordinary) {
    T not_positive = x == 0 ? -INF : NOT_A_NUMBER;
    T positive = x == INF ? x : ordinary;
    return x > 0 ? positive : not_positive;
}

T log_any(T x) {
    T exponent;
    T rest = log_near_one(split_for_log(x, &exponent) - 1);
    return finish_log(x, fma(exponent, LN2, rest));
}

T log2_any(T x) {
    T exponent;
    T rest = log_near_one(split_for_log(x, &exponent) - 1);
    return finish_log(x, fma(rest, LOG2_E, exponent));
}

T log10_any(T x) {
    T exponent;
    T rest = log_near_one(split_for_log(x, &exponent) - 1);
    return finish_log(x, fma(exponent, LOG10_2, fma(rest, LOG10_E, exponent * LOG10_2_REST)));
}

// log(1 + x) for a finite x above -1. Only e comes from the rounded sum; f comes from x itself.
T log_one_plus(T x) {
    U bits = AS_U(x + 1) + CENTRING;
    T exponent = RAISED_EXPONENT(bits) - (1 / EPSILON + BIAS);
    T shrink = AS_T(2 * ONE_BITS - (bits & ~FRACTION_MASK));
    T moderate = fma(x, shrink, shrink - 1);
    T huge = CENTRED_SIGNIFICAND(bits) - 1;
    return fma(exponent, LN2, log_near_one(x < 0x1p60f ? moderate : huge));
}

T log1p_any(T x) {
    T result = finish_log(x + 1, log_one_plus(x));
    return x == 0 ? x : result;
}

// From here on x^2 + 1 rounds to x^2, so asinh and acosh are log(x) + log(2).
#define HYPERBOLIC_FAR 0x1p28f

T asinh_any(T x) {
    T a = fabs(x);
    T near = fma(a, a / (sqrt(fma(a, a, (T)1)) + 1), a);
    bool far = a > HYPERBOLIC_FAR;
    T result = log_one_plus(far ? a - 1 : near) + (far ? LN2 : 0);
    return a < INF ? copysign(result, x) : x;
}

T acosh_any(T x) {
    T t = x - 1;
    T near = t + sqrt(fma(t, t, t + t));
    bool far = x > HYPERBOLIC_FAR;
    T result = log_one_plus(far ? t : near) + (far ? LN2 : 0);
    return x >= 1 ? (x == INF ? x : result) : NOT_A_NUMBER;
}

T atanh_any(T x) {
    T a = fabs(x);
    T result = 0.5f * log_one_plus((a + a) / (1 - a));
    return copysign(a < 1 ? result : a == 1 ? INF : NOT_A_NUMBER, x);
}
