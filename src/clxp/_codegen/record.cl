/* What dtype.cl is for numbers. Kernels know nothing of a record but its size. */
typedef struct { WORD words[WORDS]; } S;
typedef struct { S each[PACK]; } NAME(packed);

#if WIDTH == 1
typedef S T;
#define LANE(value, l) value
#else
typedef struct { S lanes[WIDTH]; } T;
#define LANE(value, l) value.lanes[l]
#endif
#define GATHERED(element)           \
    T value;                        \
    for (int l = 0; l < WIDTH; ++l) \
        LANE(value, l) = element;   \
    return value

INLINE T NAME(splat)(S x) { GATHERED(x); }
INLINE T NAME(from_lanes)(const S *lanes) { GATHERED(lanes[l]); }
INLINE T NAME(loaded)(T x) { return x; }

INLINE void NAME(to_lanes)(T value, S *lanes)
{
    for (int l = 0; l < WIDTH; ++l)
        lanes[l] = LANE(value, l);
}

INLINE T NAME(load)(__global const S *p, long at, long stride, int first, int count)
{
    GATHERED(p[at + clamp(l, first, first + count - 1) * stride]);
}

INLINE void NAME(store)(__global S *p, long at, long stride, int first, int count, T value)
{
    for (int l = first; l < first + count; ++l)
        p[at + l * stride] = LANE(value, l);
}

INLINE T NAME(choose)(VECTOR(uchar) truth, T chosen, T other)
{
    const union { VECTOR(uchar) all; uchar each[WIDTH]; } picks = {truth};
    GATHERED(picks.each[l] ? LANE(chosen, l) : LANE(other, l));
}

#undef GATHERED
#undef LANE
