/* Real numbers from random words of their own width. Except in `uniform`, a word stands for the
 * middle of its cell of (0, 1), so every logarithm is finite. */
#if BITS == 32
#define CELL N(0x1p-32f)
#else
#define CELL N(0x1p-64)
#endif
#define MIDDLE(word, cells) fma(CONVERT(REAL, word), cells * CELL, cells * N(0.5f) * CELL)

#ifndef RANDOM_REALS
#define RANDOM_REALS
#define F32 VECTOR(float)

/* The drivers' logarithms spend as long on special cases as the cipher takes. These take a normal
 * positive number as 2^exponent (1 + f), with 1 + f between the roots of 1/2 and 2. */
#define EXPONENT_OF(x) ((JOIN(as_, VECTOR(int))(x) - 0x3F3504F3) >> 23)
#define FRACTION_OF(x) (JOIN(as_, F32)(JOIN(as_, VECTOR(int))(x) - EXPONENT_OF(x) * (1 << 23)) - 1.0f)

INLINE F32 log_of_parts(VECTOR(int) exponent, F32 f)
{
    F32 p = fma((F32)0.089794345f, f, (F32)-0.14426842f); /* a minimax fit */
    p = fma(p, f, (F32)0.148837f);
    p = fma(p, f, (F32)-0.16551794f);
    p = fma(p, f, (F32)0.19963476f);
    p = fma(p, f, (F32)-0.25002584f);
    p = fma(p, f, (F32)0.33333933f);
    p = fma(p, f, (F32)-0.49999982f);
    return fma(CONVERT(float, exponent), (F32)M_LN2_F, fma(p * f, f, f));
}
#endif

/* Uniform from -1 to 1. It is never zero, and finest near there. */
INLINE T NAME(centred)(WORD word) { return MIDDLE(SIGNED_BITS(word), N(2)); }

INLINE T NAME(uniform)(WORD word)
{
#if BITS == 32
    return CONVERT(REAL, SIGNED_BITS(word >> 8)) * N(0x1p-24f);
#else
    return CONVERT(REAL, SIGNED_BITS(word >> 11)) * N(0x1p-53);
#endif
}

/* -log(1 - u). Near 1, `above` has lost digits that `below` holds. */
INLINE T NAME(exponential)(WORD word)
{
    const T below = MIDDLE(word, N(1)), above = MIDDLE(~word, N(1));
#if BITS == 32
    return -log_of_parts(EXPONENT_OF(above), below < N(0.25f) ? -below : FRACTION_OF(above));
#else
    const T rounded = below < N(0.5f) ? N(1) - below : above;
    return (below < N(0.5f) ? below - (N(1) - rounded) : N(0)) - log(rounded);
#endif
}

/* The cosine or the sine of a word's fraction of a turn. */
INLINE T NAME(portable_wave)(WORD word, VECTOR(SIGNED) is_sine)
{
    /* Integers fold the angle exactly, to within a quarter turn of zero. Taylor does the rest. */
    const WORD quarter = (WORD)1 << (BITS - 2), phase = is_sine ? word : word + quarter;
    const WORD folded = SIGNED_BITS(phase + quarter) < 0 ? quarter + quarter + ~phase : phase;
    const T x = MIDDLE(SIGNED_BITS(folded), N(4)), square = x * x;
#if BITS == 32
    T p = N(-3.5988433e-06f);
    p = fma(p, square, N(0.00016044118f));
    p = fma(p, square, N(-0.004681754f));
    p = fma(p, square, N(0.079692625f));
    p = fma(p, square, N(-0.6459641f));
    p = fma(p, square, N(1.5707964f));
#else
    T p = N(2.571422892860472e-16);
    p = fma(p, square, N(-4.377065467313739e-14));
    p = fma(p, square, N(6.066935731106192e-12));
    p = fma(p, square, N(-6.688035109811464e-10));
    p = fma(p, square, N(5.692172921967924e-08));
    p = fma(p, square, N(-3.598843235212084e-06));
    p = fma(p, square, N(0.00016044118478735975));
    p = fma(p, square, N(-0.004681754135318687));
    p = fma(p, square, N(0.07969262624616703));
    p = fma(p, square, N(-0.6459640975062462));
    p = fma(p, square, N(1.5707963267948966));
#endif
    return p * x;
}

/* Box and Muller's transform makes two normals from a pair of words: the `radius` of the even one,
 * times the cosine and the sine of the odd one's fraction of a turn. */
#if ON_NVIDIA && WIDTH == 1 && BITS == 32
#define APPROXIMATE(instruction, x) asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(x))

INLINE T NAME(radius)(WORD word)
{
    const T u = MIDDLE(word, N(1));
    T binary = MIDDLE(~word, N(1));
    APPROXIMATE("lg2", binary);
    /* That has a small absolute error, which near zero is not a small relative one. */
    const T series = u * fma(fma(fma(0.5f, u, 0.6666667f), u, 1.0f), u, 2.0f);
    T size = u < 0x1p-5f ? series : binary * (-2.0f * M_LN2_F);
    APPROXIMATE("sqrt", size);
    return size;
}

INLINE T NAME(wave)(WORD word, int is_sine)
{
    T cosine = convert_float(as_int(word)) * (M_PI_F * 0x1p-31f), sine = cosine;
    APPROXIMATE("cos", cosine);
    APPROXIMATE("sin", sine);
    return is_sine ? sine : cosine;
}
#undef APPROXIMATE
#else
INLINE T NAME(radius)(WORD word) { return sqrt(N(2) * NAME(exponential)(word)); }
INLINE T NAME(wave)(WORD word, VECTOR(SIGNED) is_sine) { return NAME(portable_wave)(word, is_sine); }
#endif

INLINE T NAME(normals)(int algorithm, U64 place, U64 key, U64 draw)
{
    NAME(Pair) pair;
#if WIDTH > 1
    if (NAME(is_run)(place)) {
        const WORD words = NAME(run_of_words)(algorithm, place, key, draw);
        pair.even = words.s0022446688aaccee, pair.odd = words.s1133557799bbddff;
    } else
#endif
        pair = NAME(pair_at)(algorithm, place, key, draw);
    return NAME(radius)(pair.even) * NAME(wave)(pair.odd, IS_ODD(place));
}

#if WIDTH == 1
INLINE void NAME(four_normals)(int algorithm, ulong place, ulong key, ulong draw, T *x)
{
    WORD words[4];
    NAME(four_words)(algorithm, place, key, draw, words);
    const T first = NAME(radius)(words[0]), second = NAME(radius)(words[2]);
    x[0] = first * NAME(wave)(words[1], 0), x[1] = first * NAME(wave)(words[1], 1);
    x[2] = second * NAME(wave)(words[3], 0), x[3] = second * NAME(wave)(words[3], 1);
}

INLINE void NAME(philox_normal_packed)(ulong place, ulong key, ulong draw, T *x)
{
    NAME(four_normals)(PHILOX, place, key, draw, x);
}

INLINE void NAME(threefry_normal_packed)(ulong place, ulong key, ulong draw, T *x)
{
    NAME(four_normals)(THREEFRY, place, key, draw, x);
}
#endif

#undef CELL
#undef MIDDLE
