// Exponentials and hyperbolic functions. All write the result as 2^n times a power near 1.

// Past these powers of two every result is zero or infinite.
#define LOWEST_POWER (-BIAS - FRACTION_BITS - 2)
#define HIGHEST_POWER (BIAS + 2)
#define EXP_ROUNDER (ROUNDER + 2 * BIAS)

// value * 2^n for rounded = n + EXP_ROUNDER. Two factors reach subnormals and infinity.
T scale(T value, T rounded) {
    U first = AS_U(rounded) << (FRACTION_BITS - 1) & ~FRACTION_MASK;
    U second = (AS_U(rounded) << FRACTION_BITS) - first;
    return value * AS_T(first) * AS_T(second);
}

T exp_any(T x) {
    x = CLAMP(x, LOWEST_POWER * LN2, HIGHEST_POWER * LN2);
    T rounded = fma(x, LOG2_E, EXP_ROUNDER);
    T n = rounded - EXP_ROUNDER;
    T r = fma(n, -LN2_REST, fma(n, -LN2, x));
    return scale(fma(exp_polynomial(r), r, (T)1), rounded);
}

T exp2_any(T x) {
    x = CLAMP(x, LOWEST_POWER, HIGHEST_POWER);
    T rounded = x + EXP_ROUNDER;
    T r = x - (rounded - EXP_ROUNDER);
    return scale(fma(exp2_polynomial(r), r, (T)1), rounded);
}

T exp10_any(T x) {
    x = CLAMP(x, LOWEST_POWER * LOG10_2, HIGHEST_POWER * LOG10_2);
    T rounded = fma(x, LOG2_10, EXP_ROUNDER);
    T n = rounded - EXP_ROUNDER;
    T r = fma(n, -LOG10_2_REST, fma(n, -LOG10_2, x));
    return scale(fma(exp10_polynomial(r), r, (T)1), rounded);
}

// e^(high + low), where low is small beside 1 and high is within the powers above.
T exp_of_sum(T high, T low) {
    T rounded = fma(high, LOG2_E, EXP_ROUNDER);
    T n = rounded - EXP_ROUNDER;
    T r = fma(n, -LN2, high) + fma(n, -LN2_REST, low);
    return scale(fma(expm1_polynomial(r), r * r, r) + 1, rounded);
}

// (e^x - 4 * offset) / 4 for x from -40 to HIGHEST_POWER * LN2. The quarter keeps it finite for as
// long as sinh is.
T quarter_exp(T x, T offset) {
    T rounded = fma(x, LOG2_E, ROUNDER + (BIAS - 2));
    T n = rounded - (ROUNDER + (BIAS - 2));
    T r = fma(n, -LN2_REST, fma(n, -LN2, x));
    T factor = AS_T(AS_U(rounded) << FRACTION_BITS);
    return fma(fma(expm1_polynomial(r), r * r, r), factor, factor - offset);
}

// A quarter of a tiny number would lose bits, and these functions leave such a number alone.
#define UNLESS_TINY(x, result) (fabs(x) < 0x1p-60f ? x : result)

T expm1_any(T x) {
    T result = 4 * quarter_exp(CLAMP(x, -40, HIGHEST_POWER * LN2), 0.25f);
    return UNLESS_TINY(x, result);
}

// With E = e^x - 1, sinh(x) = (E + E / (E + 1)) / 2.
T sinh_any(T x) {
    T quarter = quarter_exp(AT_MOST(fabs(x), (HIGHEST_POWER + 0.25f) * LN2), 0.25f);
    T result = copysign(fma(quarter, (T)2, quarter / fma(quarter, (T)2, (T)0.5f)), x);
    return UNLESS_TINY(x, result);
}

T cosh_any(T x) {
    T quarter = quarter_exp(AT_MOST(fabs(x), (HIGHEST_POWER + 0.25f) * LN2), 0);
    return fma(quarter, (T)2, 0.125f / quarter);
}

// With E = e^2x - 1, tanh(x) = E / (E + 2).
T tanh_any(T x) {
    T quarter = quarter_exp(2 * AT_MOST(fabs(x), 20), 0.25f);
    T result = copysign(quarter / (quarter + 0.5f), x);
    return UNLESS_TINY(x, result);
}

// 2^(x * to_power), with one scale factor: a subnormal result is flushed to zero.
float quick_exp(float x, float to_power) {
    x = CLAMP(x, -126.5f / to_power, 128.5f / to_power);
    float n = floor(x * to_power);
    float fraction = fma(x, to_power, -n);
    float factor = as_float(__lanecl_int_in_range(fma(n, 0x1p23f, 127 * 0x1p23f)));
    return fma(exp2_fraction_polynomial(fraction), fraction, 1.0f) * factor;
}

float native_exp_float(float x) {
    return quick_exp(x, LOG2_E);
}

float native_exp2_float(float x) {
    return quick_exp(x, 1.0f);
}

float native_exp10_float(float x) {
    return quick_exp(x, LOG2_10);
}
