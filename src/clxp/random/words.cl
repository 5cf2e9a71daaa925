/* The words of a draw, of 32 or 64 bits, as docs/reference/random.md promises them. */

/* The words at an even place and at the next. */
typedef struct { WORD even, odd; } NAME(Pair);

#define IS_ODD(place) ((CONVERT(SIGNED, place) & 1) != 0)

/* The pair that includes `place`, at the price of a block per lane. */
#if WIDTH == 1
INLINE
#else
OPAQUE
#endif
NAME(Pair) NAME(pair_at)(int algorithm, U64 place, U64 key, U64 draw)
{
    const Block x = block_at(algorithm, place / (128 / BITS), key, draw);
#if BITS == 32
    const VECTOR(int) first = (LOW_HALF(place) & 2U) == 0U;
    return (NAME(Pair)){first ? x.a : x.c, first ? x.b : x.d};
#else
    return (NAME(Pair)){upsample(x.b, x.a), upsample(x.d, x.c)};
#endif
}

#if WIDTH == 1
/* The four words from `place`, a multiple of four, for a work-item that stores them at once. */
INLINE void NAME(four_words)(int algorithm, ulong place, ulong key, ulong draw, WORD *words)
{
    const Block x = block_at(algorithm, place / (128 / BITS), key, draw);
#if BITS == 32
    words[0] = x.a, words[1] = x.b, words[2] = x.c, words[3] = x.d;
#else
    const Block y = block_at(algorithm, place / 2 + 1, key, draw);
    words[0] = upsample(x.b, x.a), words[1] = upsample(x.d, x.c);
    words[2] = upsample(y.b, y.a), words[3] = upsample(y.d, y.c);
#endif
}
#else
/* Whether the lanes are neighbours that use every word of their blocks. Lanes that are not in use
 * may lie before the draw's start, and the number of their block does not lead on to zero. */
INLINE bool NAME(is_run)(U64 place)
{
#ifdef __ENDIAN_LITTLE__
    const ulong16 off = (place - as_ulong16(LANE_NUMBERS)) ^ place.s0;
    const ulong8 eight = off.lo | off.hi;
    const ulong4 four = eight.lo | eight.hi;
    const bool are_neighbours = (four.x | four.y | four.z | four.w) == 0;
    return are_neighbours && place.s0 % (128 / BITS) == 0 && (long)place.s0 >= 0;
#else
    return false;
#endif
}

INLINE WORD NAME(run_of_words)(int algorithm, U64 place, U64 key, U64 draw)
{
    const ulong first = place.s0 / (128 / BITS);
    const uint16 blocks = four_blocks(algorithm, first, key.s0, draw.s0);
#if BITS == 32
    return blocks;
#else
    const uint16 next = four_blocks(algorithm, first + 4, key.s0, draw.s0);
    return (WORD)(as_ulong8(blocks), as_ulong8(next));
#endif
}
#endif

INLINE WORD NAME(words)(int algorithm, U64 place, U64 key, U64 draw)
{
#if WIDTH > 1
    if (NAME(is_run)(place))
        return NAME(run_of_words)(algorithm, place, key, draw);
#endif
    const NAME(Pair) pair = NAME(pair_at)(algorithm, place, key, draw);
    return IS_ODD(place) ? pair.odd : pair.even;
}
