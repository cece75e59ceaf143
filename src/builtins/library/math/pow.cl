// Powers and roots.

// log(x) as the sum of the result and *low. A power multiplies its error by up to BIAS.
T log_extended(T x, private T* low) {
    T exponent;
    T f = split_for_log(x, &exponent) - 1;
    T reciprocal = 1 / (f + 2);
    T s = f * reciprocal;
    T s_low = fma(-s, f, fma(s, (T)-2, f)) * reciprocal;
    T square = s * s;
    T cube = s * square;
    T series = log_extended_polynomial(square);
    T rest = fma(s_low, square, s_low);
    T high;
    if (BITS == 32) {
        high = s + s;
        rest = fma(cube, fma(series, square, TWO_THIRDS), rest + rest);
    } else {
        // The range of double is so wide that the cubic term needs its rounding errors too.
        T cube_low = fma(s, fma(s, s, -square), fma(s, square, -cube));
        T small = fma(cube, fma(series, square, TWO_THIRDS_REST), rest + rest);
        high = fma(cube, TWO_THIRDS, s + s);
        rest = fma(cube, TWO_THIRDS, (s + s) - high) + fma(cube_low, TWO_THIRDS, small);
    }
    rest = fma(exponent, SHORT_LN2_REST, rest);
    T whole = exponent * SHORT_LN2;
    T sum = whole + (high + rest);
    *low = ((whole - sum) + high) + rest;
    return finish_log(x, sum);
}

// x^(y + y_low) as e^(y log x), with the special values that this product gives.
T power(T x, T y, T y_low) {
    T log_low;
    T log_high = log_extended(x, &log_low);
    T product = y * log_high;
    T low = fma(y_low, log_high, fma(y, log_low, fma(y, log_high, -product)));
    T high = CLAMP(product, LOWEST_POWER * LN2, HIGHEST_POWER * LN2);
    return exp_of_sum(high, high == product ? low : 0);
}

T powr_any(T x, T y) {
    return power(x, y, 0);
}

T pow_any(T x, T y) {
    T a = fabs(x);
    T result = power(a, y, 0);
    result = a == 1 || y == 0 ? 1 : result;
    bool whole = rint(y) == y;
    bool odd = whole && rint(0.5f * y) != 0.5f * y;
    result = odd ? FLIP_SIGN(result, AS_U(x)) : result;
    result = x < 0 && x > -INF && !whole ? NOT_A_NUMBER : result;
    // Programs write squares this way, and for a constant 2 nothing else remains.
    return y == 2 ? x * x : result;
}

// pow(x, 0.5), which unlike sqrt is positive for -0 and -infinity.
T pow_as_root_any(T x, T unused) {
    return x == -INF ? INF : sqrt(x + 0);
}

T pown_any(T x, int n) {
    T y = n;
    T result = FLIP_SIGN(power(fabs(x), y, (double)n - y), AS_U(x) & (U)n << (BITS - 1));
    return n == 2 ? x * x : n == 0 ? 1 : result;
}

T rootn_any(T x, int n) {
    T y = 1 / (T)n;
    T y_low = (T)fma((double)-y, (double)n, 1.0) * y;
    T result = FLIP_SIGN(power(fabs(x), y, y_low), AS_U(x) & (U)n << (BITS - 1));
    return n == 0 || (x < 0 && (n & 1) == 0) ? NOT_A_NUMBER : result;
}

float native_powr_float(float x, float y) {
    return native_exp2(y * log2(x));
}

// Triples the correct digits of r, an estimate of a^(-1/3).
T refine_inverse_cbrt(T a, T r) {
    T error = fma(-(a * r), r * r, (T)1);
    return fma(r * error, fma(error, (T)2 / 9, (T)1 / 3), r);
}

T cbrt_any(T x) {
    // Small numbers are enlarged so that the last step's residual stays normal.
    bool small = fabs(x) < 1;
    T a = fabs(x) * (small ? 0x1p120f : 1);
    // The leading bits of a number are nearly its logarithm; 0.05 centres their error.
    float leading = (int)(AS_U(a) >> (BITS - 32));
    float origin = (BIAS - 0.05f) * 4 / 3 * (1 << (FRACTION_BITS + 32 - BITS));
    T r = AS_T((U)__lanecl_int_in_range(fma(leading, -1.0f / 3, origin)) << (BITS - 32));
    r = refine_inverse_cbrt(a, refine_inverse_cbrt(a, r));
    T root = a * r * r;
    root = fma(fma(-(root * root), root, a), r * r * ((T)1 / 3), root);
    T result = copysign(root * (small ? 0x1p-40f : 1), x);
    return x != 0 && a < INF ? result : x;
}

T hypot_any(T x, T y) {
    T larger = __lanecl_max(fabs(x), fabs(y));
    T unit = CLAMP(AS_T(AS_U(larger) & ~FRACTION_MASK), SMALLEST_NORMAL, 1 / SMALLEST_NORMAL);
    T shrink = AS_T(2 * ONE_BITS - AS_U(unit));
    T a = x * shrink, b = y * shrink;
    T result = sqrt(fma(a, a, b * b)) * unit;
    return fabs(x) == INF || fabs(y) == INF ? INF : result;
}
