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

/* Read the window's own element where `keep` holds, and otherwise any that exists. */
INLINE T NAME(window_masked)(NAME(window) w, uchar keep)
{
    return NAME(loaded)(w.data[keep ? w.at : 0]);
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
    if (EXPECT(w.count == WIDTH, 1)) {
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

/* The lanes that are kept are neighbours. */
INLINE T NAME(window_masked)(NAME(window) w, uchar16 keep)
{
    const uint kept = NAME(kept_lanes)(w, keep);
    if (!kept)
        return NAME(load)(w.data, 0, 0, 0, WIDTH);
    const int first = 31 - clz(kept & -kept);
    return NAME(load)(w.data, w.at, w.stride, first, 32 - clz(kept) - first);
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

#if KIND == KIND_SIGNED && BITS == 64
/* Set those bytes of the window's one element that are set in `flags`. Work-items only ever write
 * a one, so their order does not matter. Looking first keeps them from queueing for one address. */
INLINE T NAME(window_flag)(NAME(window) w, T flags)
{
#if !ON_OCLGRIND
    flags &= ~w.data[w.at];
#endif
#if WIDTH == 1
    const long raised = flags;
#else
    if (EXPECT(!any(flags != 0), 1))
        return flags;
    flags &= (LANE_NUMBERS >= w.first) & (LANE_NUMBERS < w.first + w.count);
    const long8 eight = flags.lo | flags.hi;
    const long4 four = eight.lo | eight.hi;
    const long raised = four.x | four.y | four.z | four.w;
#endif
    for (int byte = 0; byte < 8 && raised >> 8 * byte; ++byte) {
        if (raised >> 8 * byte & 1)
            ((__global uchar *)(w.data + w.at))[byte] = 1;
    }
    return flags;
}
#endif

#if KIND == KIND_UNSIGNED && BITS == 16
/* The memory starts with a directory of pairs, and has the lists of `masks.cl` from `lists` on.
 * Pair `rank >> shift` bounds the search among the later pairs. Those have, for each list that is
 * not empty, the rank of its first element and the position of its span. */
INLINE __global const long2 *NAME(list_with)(__global const S *memory, long rank, int shift)
{
    __global const long2 *pairs = (__global const long2 *)memory;
    const long2 bounds = pairs[rank >> shift];
    int low = bounds.x, high = bounds.y;
    while (low < high) {
        const int middle = high - (high - low) / 2;
        const bool passed = pairs[middle].x <= rank;
        low = passed ? middle : low, high = passed ? high : middle - 1;
    }
    return pairs + low;
}

INLINE long NAME(listed_at)(__global const S *memory, long rank, long lists, int shift)
{
    const long2 list = *NAME(list_with)(memory, rank, shift);
    return list.y + memory[lists + list.y + (rank - list.x)];
}

/* Return the position of the true element whose rank is the window's own position. */
INLINE VECTOR(long) NAME(window_listed)(NAME(window) w, VECTOR(long) lists, VECTOR(long) shift)
{
#if WIDTH == 1
    return NAME(listed_at)(w.data, w.at, lists, shift);
#else
    if (w.stride == 0)
        return NAME(listed_at)(w.data, w.at, lists.s0, shift.s0);
    if (w.stride == 1 && w.count == WIDTH) {
        __global const long2 *list = NAME(list_with)(w.data, w.at, shift.s0);
        if (w.at + WIDTH <= list[1].x)
            return list->y + convert_long16(vload16(0, w.data + (lists.s0 + list->y + w.at - list->x)));
    }
    long lanes[WIDTH];
#pragma unroll 1
    for (int l = 0; l < WIDTH; ++l) {
        const long rank = w.at + clamp(l, w.first, w.first + w.count - 1) * w.stride;
        lanes[l] = NAME(listed_at)(w.data, rank, lists.s0, shift.s0);
    }
    return vload16(0, lanes);
#endif
}
#endif

#if KIND != KIND_RECORD
/* The order of sorting, in which NaN comes last, and the real part decides first. */
INLINE VECTOR(long) NAME(precedes)(T a, T b)
{
#if KIND == KIND_COMPLEX
    /* Which parts are NaN counts before their values. */
    const VECTOR(SIGNED) ax = a.x != a.x, ay = a.y != a.y, bx = b.x != b.x, by = b.y != b.y;
    const VECTOR(SIGNED) less = (a.x < b.x) | (((a.x == b.x) | ax) & (a.y < b.y));
    return CONVERT(long, (bx & !ax) | ((ax == bx) & ((by & !ay) | ((ay == by) & less))));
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
