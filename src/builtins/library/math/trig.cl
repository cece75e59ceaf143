// Trigonometric functions and their inverses.
//
// An angle is q quarter turns and a rest of at most an eighth. The sine and cosine of the rest are
// both computed, by the same operations in every function, so that sin and cos of one angle share
// them once the optimiser has merged equal values.

// Up to here three parts of pi/2 give the rest to full precision.
#define ANGLE_REACH (BITS == 32 ? 0x1p18f : 0x1p40f)

// Gives the rest, and q in the low bits of *quarters.
T reduce_radians(T x, private U* quarters) {
    T rounded = fma(x, TWO_OVER_PI, ROUNDER);
    T q = rounded - ROUNDER;
    *quarters = AS_U(rounded);
    return fma(q, -HALF_PI_LOW, fma(q, -HALF_PI_MIDDLE, fma(q, -HALF_PI_HIGH, x)));
}

// The same for |x| half turns, which reduce exactly.
T reduce_half_turns(T x, private U* quarters) {
    T a = fma(floor(0.5f * fabs(x)), (T)-2, fabs(x));
    T rounded = fma(a, (T)2, ROUNDER);
    *quarters = AS_U(rounded);
    return fma(rounded - ROUNDER, (T)-0.5f, a) * PI;
}

// Adding zero to the product makes it +0 for a zero r, whose sign then survives.
T sin_of_rest(T r) {
    T square = r * r;
    return fma(r, fma(square, sin_polynomial(square), (T)0), r);
}

T cos_of_rest(T r) {
    T square = r * r;
    return fma(square, cos_polynomial(square), (T)1);
}

T sine(T r, U quarters) {
    T even = sin_of_rest(r), odd = cos_of_rest(r);
    return FLIP_SIGN((quarters & 1) == 0 ? even : odd, quarters << (BITS - 2));
}

T cosine(T r, U quarters) {
    T even = cos_of_rest(r), odd = sin_of_rest(r);
    return FLIP_SIGN((quarters & 1) == 0 ? even : odd, (quarters + 1) << (BITS - 2));
}

T native_sin_any(T x) {
    U quarters;
    T r = reduce_radians(x, &quarters);
    return sine(r, quarters);
}

T native_cos_any(T x) {
    U quarters;
    T r = reduce_radians(x, &quarters);
    return cosine(r, quarters);
}

T native_tan_any(T x) {
    U quarters;
    T r = reduce_radians(x, &quarters);
    T s = sin_of_rest(r), c = cos_of_rest(r);
    bool even = (quarters & 1) == 0;
    return FLIP_SIGN((even ? s : c) / (even ? c : s), quarters << (BITS - 1));
}

T sin_any(T x) {
    T result = native_sin_any(x);
    if (fabs(x) > ANGLE_REACH)
        result = __lanecl_sin(x);
    return result;
}

T cos_any(T x) {
    T result = native_cos_any(x);
    if (fabs(x) > ANGLE_REACH)
        result = __lanecl_cos(x);
    return result;
}

T sincos_any(T x, private T* second) {
    T s = native_sin_any(x), c = native_cos_any(x);
    if (fabs(x) > ANGLE_REACH) {
        s = __lanecl_sin(x);
        c = __lanecl_cos(x);
    }
    *second = c;
    return s;
}

T tan_any(T x) {
    T result = native_tan_any(x);
    if (fabs(x) > ANGLE_REACH)
        result = __lanecl_tan(x);
    return result;
}

// Adding zero turns -0 into +0, from which the specified signs of zeros and poles all follow.
T sinpi_any(T x) {
    U quarters;
    T r = reduce_half_turns(x, &quarters);
    return FLIP_SIGN(sine(r, quarters) + 0, AS_U(x));
}

T cospi_any(T x) {
    U quarters;
    T r = reduce_half_turns(x, &quarters);
    return cosine(r, quarters) + 0;
}

T tanpi_any(T x) {
    return sinpi_any(x) / cospi_any(x);
}

// For t from -1 to 1.
T atan_of_slope(T t) {
    T square = t * t;
    return fma(t * square, atan_polynomial(square), t);
}

T atan_any(T x) {
    T a = fabs(x);
    T angle = atan_of_slope(__lanecl_min(1 / a, a));
    // PyOpenCL's tests allow under two ulp, of which a rounded pi / 2 would use up a third.
    T complement = HALF_PI_HIGH - (angle - HALF_PI_MIDDLE);
    return FLIP_SIGN(a > 1 ? complement : angle, AS_U(x));
}

T atan2_any(T y, T x) {
    T rise = fabs(y), run = fabs(x);
    T angle = atan_of_slope(__lanecl_min(run, rise) / __lanecl_max(rise, run));
    // Two zeros and two infinities have no quotient.
    T diagonal = run == 0 ? 0 : PI / 4;
    angle = rise == run ? diagonal : angle;
    T complement = PI / 2 - angle;
    angle = rise > run ? complement : angle;
    T supplement = PI - angle;
    return FLIP_SIGN(AS_I(x) < 0 ? supplement : angle, AS_U(y));
}

// asin(a) for a up to 1/2, and above that asin(sqrt((1 - a) / 2)), which is half of acos(a).
T small_asin(T a) {
    T folded = fma(a, (T)-0.5f, (T)0.5f);
    T square = __lanecl_min(a * a, folded);
    T root = sqrt(folded);
    T t = a > 0.5f ? root : a;
    return fma(t * square, asin_polynomial(square), t);
}

T asin_any(T x) {
    T angle = small_asin(fabs(x));
    T complement = fma(angle, (T)-2, PI / 2);
    return FLIP_SIGN(fabs(x) > 0.5f ? complement : angle, AS_U(x));
}

T acos_any(T x) {
    T angle = FLIP_SIGN(small_asin(fabs(x)), AS_U(x));
    T middle = PI / 2 - angle;
    T end = fma(angle, (T)2, x < 0 ? PI : 0);
    return fabs(x) > 0.5f ? end : middle;
}

// Dividing, unlike multiplying by 1/pi, gives exact quarters and halves.
T asinpi_any(T x) {
    return asin_any(x) / PI;
}

T acospi_any(T x) {
    return acos_any(x) / PI;
}

T atanpi_any(T x) {
    return atan_any(x) / PI;
}

T atan2pi_any(T y, T x) {
    return atan2_any(y, x) / PI;
}
