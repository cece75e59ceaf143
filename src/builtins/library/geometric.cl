// Lengths that neither overflow nor underflow. `squares` is the plain sum of `p`'s squares; only
// where that is out of range is `p` scaled by a power of two and summed again.

#define PASTE(a, b) a##b
#define VECTOR(scalar) PASTE(scalar, 4)
#define T4 VECTOR(T)

// Below this, squares that underflowed may have mattered.
#define TINY ((T)(BITS == 32 ? 0x1p-100 : 0x1p-900))
#define GROW ((T)(BITS == 32 ? 0x1p100 : 0x1p600))
// No more than keeps the sum finite, so that small components keep their bits.
#define SHRINK ((T)(BITS == 32 ? 0x1p-65 : 0x1p-513))

#define OUT_OF_RANGE(squares) ((squares < TINY) | (squares == INFINITY))

T length_any(T4 p, T squares) {
    T length = sqrt(squares);
    if (OUT_OF_RANGE(squares)) {
        p *= squares < 1 ? GROW : SHRINK;
        length = sqrt(dot(p, p)) * (squares < 1 ? 1 / GROW : 1 / SHRINK);
    }
    return length;
}

T4 normalize_any(T4 p, T squares) {
    if (OUT_OF_RANGE(squares)) {
        p *= squares < 1 ? GROW : SHRINK;
        // Infinite components count as ones, and the others then as zeros.
        p = select(p * (T)(dot(p, p) < INFINITY), sign(p), isinf(p));
        squares = dot(p, p);
        squares = squares == 0 ? 1 : squares;
    }
    return p * (1 / sqrt(squares));
}
