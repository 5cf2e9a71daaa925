/* The value type of one dtype, and its way to and from memory. Of the lanes of a load or store,
 * `count` from `first` on are in use; lane l is at position `at + l * stride`. */
typedef S NAME(s);

#if WIDTH == 1

typedef S T;
#if BITS == 64
typedef ulong NAME(wrapping);
#else
typedef uint NAME(wrapping);
#endif
#if KIND == KIND_COMPLEX
typedef JOIN(REAL, 8) NAME(packed); /* Only narrower dtypes are moved by more than four. */
INLINE T Z(R x, R y) { return (T)(x, y); }
#else
typedef JOIN(REAL, PACK) NAME(packed);
#endif
INLINE T NAME(splat)(S x) { return x; }
INLINE T NAME(from_lanes)(const S *lanes) { return *lanes; }
INLINE T NAME(read)(__global const S *p, long stride, int first, int count) { return *p; }
INLINE void NAME(store)(__global S *p, long at, long stride, int first, int count, T x)
{
    p[at] = x;
}

/* Intel's CPU compiler recognises a complex product in scalar code, even across operations, and
 * drops the terms of a part that it can prove to be zero. The product then lacks its NaNs and has
 * other signs of zero. So it must know no more of an operand than of one loaded from memory. */
INLINE T NAME(hidden)(T x)
{
#if ON_CPU && KIND == KIND_COMPLEX
    return JOIN(as_, S)(JOIN(as_, JOIN(SIGNED, 2))(x) | (SIGNED)(get_work_dim() - 1));
#elif ON_CPU
    return JOIN(as_, S)((SIGNED)(JOIN(as_, SIGNED)(x) | (get_work_dim() - 1)));
#else
    return x;
#endif
}

#else

#define LOAD(p) VECTOR(vload)(0, p)
#define STORE(x, p) VECTOR(vstore)(x, 0, p)
#if KIND == KIND_COMPLEX
typedef struct { R x, y; } T;
INLINE T Z(R x, R y) { return (T){x, y}; }
INLINE T NAME(splat)(S x) { return Z((R)x.x, (R)x.y); }
#define LOAD_ALL(space, p)                                                           \
    const R low = LOAD((space const REAL *)p), high = LOAD((space const REAL *)p + WIDTH); \
    return Z((R)(low.even, high.even), (R)(low.odd, high.odd))
#define STORE_ALL(space, value, p)                            \
    R low, high;                                              \
    low.even = value.x.lo, low.odd = value.y.lo;              \
    high.even = value.x.hi, high.odd = value.y.hi;            \
    STORE(low, (space REAL *)p), STORE(high, (space REAL *)p + WIDTH)
#else
typedef R T;
INLINE T NAME(splat)(S x) { return (T)x; }
#define LOAD_ALL(space, p) return LOAD(p)
#define STORE_ALL(space, value, p) STORE(value, p)
#endif

INLINE T NAME(from_lanes)(const S *lanes) { LOAD_ALL(__private, lanes); }
INLINE void NAME(to_lanes)(T value, S *lanes) { STORE_ALL(__private, value, lanes); }

/* Idle lanes repeat a neighbour, so that they hold nothing slow or uninitialised. */
OPAQUE T NAME(read_some)(__global const S *p, long stride, int first, int count)
{
    S lanes[WIDTH];
#pragma unroll
    for (int l = 0; l < WIDTH; ++l)
        lanes[l] = p[(l < first ? first : l < first + count ? l : first) * stride];
    return NAME(from_lanes)(lanes);
}

OPAQUE void NAME(store_some)(__global S *p, long stride, int first, int count, T value)
{
    S lanes[WIDTH];
    NAME(to_lanes)(value, lanes);
    for (int l = first; l < first + count; ++l)
        p[l * stride] = lanes[l];
}

INLINE T NAME(read)(__global const S *p, long stride, int first, int count)
{
    if (stride == 0)
        return NAME(splat)(*p);
    if (EXPECT(count < WIDTH, 0))
        return NAME(read_some)(p, stride, first, count);
    if (stride == 1) {
#if PREFETCHES && ALONG_ROWS
        /* A processor's own prefetcher stops at each page. */
        __builtin_prefetch((const void *)((size_t)p + 1024));
#endif
        LOAD_ALL(__global, p);
    }
    S lanes[WIDTH];
#pragma unroll
    for (int l = 0; l < WIDTH; ++l)
        lanes[l] = p[l * stride];
    return NAME(from_lanes)(lanes);
}

INLINE void NAME(store)(__global S *p, long at, long stride, int first, int count, T value)
{
    if (EXPECT(stride == 1 && count == WIDTH, 1)) {
        STORE_ALL(__global, value, (p + at));
    } else {
        NAME(store_some)(p + at, stride, first, count, value);
    }
}
#undef LOAD_ALL
#undef STORE_ALL

#endif

#if KIND == KIND_BOOL
/* Memory from elsewhere may spell True as any byte but zero. */
INLINE T NAME(loaded)(T x) { return TRUTH(x != N(0)); }
#else
INLINE T NAME(loaded)(T x) { return x; }
#endif

INLINE T NAME(load)(__global const S *p, long at, long stride, int first, int count)
{
    return NAME(loaded)(NAME(read)(p + at, stride, first, count));
}

#if WIDTH > 1
/* For code that runs too little to be worth its compile time. */
OPAQUE T NAME(load_compact)(__global const S *p, long at, long stride, int first, int count)
{
    return NAME(load)(p, at, stride, first, count);
}
#endif
