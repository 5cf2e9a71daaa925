/* Reaching memory at computed distances. Lane l of a window is at position `at + l * stride`, and
 * only `count` lanes from `first` on may be followed. */
typedef struct {
    __global S *data;
    long at, stride;
    int first, count;
} NAME(window);

#if WIDTH == 1

INLINE T NAME(window_gather)(NAME(window) w, long distance)
{
    return NAME(loaded)(w.data[w.at + distance]);
}

#define EACH_KEPT(statement)                  \
    if (keep) {                               \
        __global S *p = w.data + (w.at + distance); \
        const S x = value;                    \
        statement;                            \
    }
#define FIRST_LANE(x) x

#else

INLINE T NAME(window_gather)(NAME(window) w, long16 distance)
{
    if (w.count == WIDTH && all(distance == (long16)distance.s0))
        return NAME(load)(w.data, w.at + distance.s0, w.stride, 0, WIDTH);
    long at[WIDTH];
    vstore16(w.at + LANE_NUMBERS * w.stride + distance, 0, at);
    S lanes[WIDTH];
    if (__builtin_expect(w.count == WIDTH, 1)) {
#pragma unroll
        for (int l = 0; l < WIDTH; ++l)
            lanes[l] = w.data[at[l]];
    } else {
#pragma unroll 1
        for (int l = 0; l < WIDTH; ++l)
            lanes[l] = w.data[at[clamp(l, w.first, w.first + w.count - 1)]];
    }
    return NAME(loaded)(NAME(from_lanes)(lanes));
}

/* Return a bit for each lane in use that is kept. */
INLINE uint NAME(kept_lanes)(NAME(window) w, uchar16 keep)
{
    /* The product gathers the lowest bits of eight bytes in its top byte. */
    const ulong2 halves = as_ulong2(keep) * 0x0102040810204080UL >> 56;
    return (halves.x | halves.y << 8) & ((1u << w.count) - 1) << w.first;
}

/* It walks the bits, since a branch per lane would often be mispredicted. */
#define EACH_KEPT(statement)                                             \
    long at[WIDTH];                                                      \
    S lanes[WIDTH];                                                      \
    vstore16(w.at + LANE_NUMBERS * w.stride + distance, 0, at);          \
    NAME(to_lanes)(value, lanes);                                        \
    for (uint kept = NAME(kept_lanes)(w, keep); kept; kept &= kept - 1) { \
        const int l = 31 - clz(kept & -kept);                            \
        __global S *p = w.data + at[l];                                  \
        const S x = lanes[l];                                            \
        statement;                                                       \
    }
#define FIRST_LANE(x) x.s0

#endif

INLINE T NAME(window_scatter)(NAME(window) w, VECTOR(long) distance, T value, VECTOR(uchar) keep)
{
    EACH_KEPT(*p = x)
    return value;
}

#if KIND == KIND_SIGNED && BITS == 32
INLINE T NAME(window_raise)(NAME(window) w, VECTOR(long) distance, T value, VECTOR(uchar) keep)
{
    EACH_KEPT(atomic_max(p, x))
    return value;
}
#endif

#if KIND != KIND_RECORD
/* The order of sorting, in which NaN comes last, and the real part decides first. */
INLINE VECTOR(long) NAME(precedes)(T a, T b)
{
#if KIND == KIND_COMPLEX
    const VECTOR(SIGNED) less = (a.x < b.x) | ((a.x == b.x) & (a.y < b.y));
    return CONVERT(long, (less | (b.x != b.x) | (b.y != b.y)) & (a.x == a.x) & (a.y == a.y));
#else
    return CONVERT(long, (a < b) | ((b != b) & (a == a)));
#endif
}

/* Count the sorted elements that precede `value` or, with `right`, do not follow it. Their number
 * is the same for all lanes, and not zero. */
INLINE VECTOR(long) NAME(window_search)(NAME(window) w, T value, VECTOR(long) length,
                                        VECTOR(uchar) right)
{
#define SEARCH(type)                                                                            \
    VECTOR(type) low = 0;                                                                       \
    for (JOIN(u, type) left = FIRST_LANE(length); left > 0; left /= 2) {                        \
        const type step = left - left / 2;                                                      \
        const T probe = NAME(window_gather)(w, low + (step - 1));                               \
        const VECTOR(type) passed =                                                             \
            FIRST_LANE(right) ? !NAME(precedes)(value, probe) : NAME(precedes)(probe, value);   \
        low += passed ? (VECTOR(type))step : (VECTOR(type))0;                                   \
    }                                                                                           \
    return low
#if WIDTH == 1
    /* A GPU needs two instructions for most steps on 64 bits. */
    if (length <= INT_MAX) {
        SEARCH(int);
    }
#endif
    SEARCH(long);
}
#endif

#undef EACH_KEPT
