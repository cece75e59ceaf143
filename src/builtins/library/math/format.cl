// The layout of T, and the functions that only take numbers apart and put them together.
//
// Every math body is written once; half.cl, float.cl and double.cl hold what differs. Bodies run on
// many lanes at once, so they compute both sides of a choice and use no tables.

#define SIGN_BIT ((U)1 << (BITS - 1))
#define FRACTION_MASK (((U)1 << FRACTION_BITS) - 1)
#define ONE_BITS ((U)BIAS << FRACTION_BITS)
#define INF ((T)INFINITY)
#define NOT_A_NUMBER ((T)NAN)
// Adding this rounds a small number to a whole one, which then stands in the sum's low bits.
#define ROUNDER (1.5f / EPSILON)

// Keeps a NaN.
#define CLAMP(x, low, high) __lanecl_min((T)(high), __lanecl_max((T)(low), x))
#define AT_MOST(x, high) __lanecl_min((T)(high), x)
#define FLIP_SIGN(x, bits) AS_T(AS_U(x) ^ ((bits) & SIGN_BIT))
#define POWER_OF_TWO(n) AS_T((U)((n) + BIAS) << FRACTION_BITS)

T frexp_any(T x, private int* exponent) {
    bool subnormal = fabs(x) < SMALLEST_NORMAL;
    T enlarged = x * (1 / EPSILON);
    U bits = AS_U(subnormal ? enlarged : x);
    int field = (int)(bits >> FRACTION_BITS) & (2 * BIAS + 1);
    int power = field - (subnormal ? BIAS - 1 + FRACTION_BITS : BIAS - 1);
    T fraction = AS_T((bits & (SIGN_BIT | FRACTION_MASK)) | AS_U((T)0.5f));
    bool ordinary = fabs(x) < INF && x != 0;
    *exponent = ordinary ? power : 0;
    return ordinary ? fraction : x;
}

int ilogb_any(T x) {
    int exponent;
    frexp_any(x, &exponent);
    int special = x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return fabs(x) < INF && x != 0 ? exponent - 1 : special;
}

T logb_any(T x) {
    int exponent;
    frexp_any(x, &exponent);
    T special = x == 0 ? -INF : fabs(x);
    return fabs(x) < INF && x != 0 ? (T)(exponent - 1) : special;
}

// An earlier factor rounds only if the last one then gives zero, so nothing is rounded twice.
T ldexp_any(T x, int n) {
    int last = clamp(n, 1 - BIAS, BIAS);
    int middle = clamp(n - last, 1 - BIAS, BIAS);
    int first = clamp(n - last - middle, 1 - BIAS, BIAS);
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(middle) * POWER_OF_TWO(last);
}

T nan_any(U code) {
    return AS_T((U)(code | AS_U(INF) | (U)1 << (FRACTION_BITS - 1)));
}

T nextafter_any(T x, T y) {
    U step = (x < y) == (x > 0) ? (U)1 : ~(U)0;
    U from_zero = (AS_U(y) & SIGN_BIT) | 1;
    T next = AS_T((U)(x == 0 ? from_zero : AS_U(x) + step));
    return x == y ? y : x != x || y != y ? NOT_A_NUMBER : next;
}

T maxmag_any(T x, T y) {
    T tie = fmax(x, y);
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : tie;
}

T minmag_any(T x, T y) {
    T tie = fmin(x, y);
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : tie;
}

T fract_any(T x, private T* whole) {
    T below = floor(x);
    *whole = below;
    T fraction = AT_MOST(x - below, 1 - EPSILON / 2);
    T zero = copysign((T)0, x);
    return x == 0 || fabs(x) == INF ? zero : fraction;
}

T modf_any(T x, private T* whole) {
    T truncated = trunc(x);
    *whole = truncated;
    T fraction = x - truncated;
    return copysign(x == truncated ? (T)0 : fraction, x);
}

// A rounded quotient with room for a fraction is at most one too large, and the rest is exact.
T fmod_any(T x, T y) {
    T dividend = fabs(x), divisor = fabs(y);
    T quotient = trunc(dividend / divisor);
    T rest = fma(-quotient, divisor, dividend);
    T raised = rest + divisor;
    T result = copysign(rest < 0 ? raised : rest, x);
    if (quotient >= 1 / EPSILON || divisor == INF)
        result = __lanecl_fmod(x, y);
    return result;
}

// For a quotient with room for a fraction. A tie divides exactly, so rounding it is right.
T near_remainder(T x, T y, private T* quotient) {
    T dividend = fabs(x), divisor = fabs(y);
    T guess = rint(dividend / divisor);
    T rest = fma(-guess, divisor, dividend);
    T step = fabs(rest + rest) > divisor ? copysign((T)1, rest) : 0;
    *quotient = guess + step;
    return FLIP_SIGN(fma(-step, divisor, rest), AS_U(x));
}

#define IS_FAR(quotient, y) (!(quotient < 0x1p22f) | (fabs(y) == INF))

T remainder_any(T x, T y) {
    T quotient;
    T result = near_remainder(x, y, &quotient);
    if (IS_FAR(quotient, y))
        result = __lanecl_remainder(x, y);
    return result;
}

T remquo_any(T x, T y, private int* low_bits) {
    T quotient;
    T result = near_remainder(x, y, &quotient);
    int size = __lanecl_int_in_range(quotient) & 127;
    int bits = (AS_I(x) ^ AS_I(y)) < 0 ? -size : size;
    if (IS_FAR(quotient, y)) {
        result = __lanecl_remainder(x, y);
        bits = __lanecl_quotient(x, y);
    }
    *low_bits = bits;
    return result;
}
