/* Random words and unbiased integers, of 32 or 64 bits. */

#if WIDTH == 1
INLINE void NAME(philox_packed)(ulong place, ulong key, ulong draw, T *words)
{
    NAME(four_words)(PHILOX, place, key, draw, words);
}

INLINE void NAME(threefry_packed)(ulong place, ulong key, ulong draw, T *words)
{
    NAME(four_words)(THREEFRY, place, key, draw, words);
}
#endif

INLINE T NAME(high_product)(T x, T y)
{
#if WIDTH == 1
    return mul_hi(x, y);
#elif BITS == 32
    return HIGH_PRODUCT(x, y);
#else
    /* CPUs multiply vectors of halves at once, but run `mul_hi` lane by lane. */
    const T x0 = x & 0xFFFFFFFFUL, x1 = x >> 32, y0 = y & 0xFFFFFFFFUL, y1 = y >> 32;
    const T middle = x1 * y0 + (x0 * y0 >> 32);
    return x1 * y1 + (middle >> 32) + ((x0 * y1 + (middle & 0xFFFFFFFFUL)) >> 32);
#endif
}

/* Replace the words that would favour some of `span` results, each from later words of its own. */
OPAQUE T NAME(fair_words)(int algorithm, T word, T span, U64 place, U64 key, U64 draw)
{
    const T excess = (N(0) - span) % max(span, N(1));
    while (IN_ANY_LANE(word * span < excess)) {
        place += 1UL << 56;
        word = word * span < excess ? NAME(words)(algorithm, place, key, draw) : word;
    }
    return word;
}

/* An integer from 0 to `last`, given the word at `place`, by Lemire's multiplication with rejection. */
INLINE T NAME(bounded)(int algorithm, U64 place, U64 key, U64 draw, T word, T last)
{
    const T span = last + N(1);
    if (IN_ANY_LANE(word * span < span))
        word = NAME(fair_words)(algorithm, word, span, place, key, draw);
    return span == N(0) ? word : NAME(high_product)(word, span);
}
