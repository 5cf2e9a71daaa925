/* What the rejection samplers share. Each element has blocks of its own, one per attempt, and a
 * vector goes round until its last lane is accepted. Lanes that are not in use hold any parameters,
 * so every loop has a bound.
 *
 * A candidate is computed in the dtype of the draw. The test that accepts it is in float32, and is
 * written so that nothing large cancels. Drivers round exponentials and logarithms differently
 * for scalars and vectors, so those are written out here. */
#ifndef RANDOM_ATTEMPTS
#define RANDOM_ATTEMPTS

#define I64 VECTOR(long)
#define LANES_WHERE VECTOR(SIGNED)
#define AS_LANES(mask) CONVERT(SIGNED, mask)
#define ROUGH(x) CONVERT(float, x)
/* No sampler accepts less than a fifth of its candidates. One more block is left for other uses. */
#define MOST_ATTEMPTS 255
#define EACH_ATTEMPT(waiting) \
    for (int attempt = 0; attempt < MOST_ATTEMPTS && IN_ANY_LANE(waiting); ++attempt)

typedef struct { int algorithm; U64 place, key, draw; } Attempts;

INLINE Block block_of_attempt(Attempts own, int attempt)
{
    return block_at(own.algorithm, own.place + ((ulong)attempt << 56), own.key, own.draw);
}

INLINE F32 rough_log(F32 x) { return log_of_parts(EXPONENT_OF(x), FRACTION_OF(x)); }
INLINE F32 rough_uniform(U32 word) { return fma(ROUGH(word), (F32)0x1p-32f, (F32)0x1p-33f); }
#endif

INLINE WORD NAME(word_of_halves)(U32 high, U32 low)
{
#if BITS == 32
    return high;
#else
    return upsample(high, low);
#endif
}

/* Uniform from 0 to 1, with 64 bits near zero in either dtype. */
INLINE T NAME(fine_uniform)(Block x)
{
    return fma(CONVERT(REAL, x.b), N(0x1p-32f), fma(CONVERT(REAL, x.a), N(0x1p-64f), N(0x1p-65f)));
}

/* exp(x) - less, for an x that does not overflow and a `less` of 0 or 1. */
INLINE T NAME(exp_less)(T x, int less)
{
#if BITS == 32
    const int terms = 7, digits = 23, bias = 127;
    const T least = N(-110), ln2 = N(0x1.62e43p-1f), ln2_rest = N(-0x1.05c61p-29f);
#else
    const int terms = 13, digits = 52, bias = 1023;
    const T least = N(-750), ln2 = N(0x1.62e42fefa39efp-1), ln2_rest = N(0x1.abc9e3b39803fp-56);
#endif
    x = x < least ? least : x;
    const T twos = rint(x * N(M_LOG2E_F)), r = fma(twos, -ln2_rest, fma(twos, -ln2, x));
    T p = N(1);
#pragma unroll
    for (int n = terms; n > 1; --n)
        p = fma(p, r * N((REAL)1 / n), N(1));
    /* In two factors, since the result may be subnormal. */
    const VECTOR(SIGNED) whole = CONVERT(SIGNED, twos), part = whole >> 1;
    const T first = JOIN(as_, R)((part + bias) << digits);
    const T second = JOIN(as_, R)((whole - part + bias) << digits);
    const T power = fma(p, r, N(1)) * first * second;
    return less ? (twos == N(0) ? p * r : power - N(1)) : power;
}

INLINE T NAME(positive_log)(T x)
{
#if BITS == 32
    return rough_log(x);
#else
    /* x is 2^twos m, and log(m) is twice the inverse hyperbolic tangent of s. */
    const I64 twos = (SIGNED_BITS(x) - 0x3FE6A09E667F3BCDL) >> 52;
    const T m = JOIN(as_, R)(SIGNED_BITS(x) - twos * (1L << 52)), s = (m - N(1)) / (m + N(1));
    T p = N(0);
#pragma unroll
    for (int n = 21; n >= 1; n -= 2)
        p = fma(p, s * s, N(2.0 / n));
    return fma(CONVERT(REAL, CONVERT(int, twos)), N(M_LN2), p * s);
#endif
}

INLINE T NAME(exponential_of)(Block x)
{
#if BITS == 32
    return NAME(exponential)(x.b);
#else
    return N(0) - NAME(positive_log)(NAME(fine_uniform)(x));
#endif
}

INLINE T NAME(log_one_plus)(T x)
{
    const T sum = N(1) + x;
    return NAME(positive_log)(sum) + (x - (sum - N(1))) / sum;
}
