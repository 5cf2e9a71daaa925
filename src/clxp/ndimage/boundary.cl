/* Boundary modes, as maps from any index to one within an axis. */
#ifndef EXTEND_CONSTANT
#define EXTEND_CONSTANT 0 /* It gives the nearest index, whose element the caller replaces. */
#define EXTEND_NEAREST 1
#define EXTEND_WRAP 2
#define EXTEND_REFLECT 3
#define EXTEND_MIRROR 4

#if WIDTH == 1
#define IN_ANY_LANE(mask) (mask)
#define ONE_LANE(x) (x)
#else
#define IN_ANY_LANE(mask) any(mask)
#define ONE_LANE(x) (x).s0
#endif
#define IS_OUTSIDE(i, length) (JOIN(as_, VECTOR(ulong))(i) >= (ulong)(length))

#define FOLD_INDEX(Index, any_of)                                                            \
    if (mode <= EXTEND_NEAREST)                                                              \
        return clamp(i, (Index)0, (Index)(length - 1));                                      \
    const long period = mode == EXTEND_WRAP      ? length                                    \
                        : mode == EXTEND_REFLECT ? 2 * length                                \
                                                 : max(2 * length - 2, 1L);                  \
    if (EXPECT(any_of((i < -period) | (i >= 2 * period)), 0))                                \
        i %= period;                                                                         \
    i = i < 0 ? i + period : i >= period ? i - period : i;                                   \
    return i < length ? i : period - (mode == EXTEND_REFLECT) - i

OPAQUE long folded_index(long i, long length, int mode) { FOLD_INDEX(long, ); }
OPAQUE VECTOR(long) folded_indices(VECTOR(long) i, long length, int mode)
{
    FOLD_INDEX(VECTOR(long), IN_ANY_LANE);
}
#endif
