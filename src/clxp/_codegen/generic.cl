/* Loads and stores of a generic kernel, whose codes say which dtypes are in memory. */

OPAQUE T load_any(__global const uchar *data, long at, long stride, int first, int count, int code,
                  T scalar)
{
    if (code == SCALAR_CODE)
        return scalar;
    if (code == OWN_CODE)
        return NAME(load)((__global const S *)data, at, stride, first, count);
    S lanes[WIDTH];
#pragma unroll 1
    for (int l = 0; l < WIDTH; ++l)
        lanes[l] = read_any(data, at + clamp(l, first, first + count - 1) * stride, code);
    return NAME(from_lanes)(lanes);
}

enum { HOLDS_VALUE, HOLDS_TRUTH, HOLDS_REAL };

typedef struct {
    T value;
    R real;
    v_b8 truth;
    int kind;
} AnyResult;

INLINE AnyResult no_result(void)
{
    return (AnyResult){NAME(splat)((S)0), N(0), (v_b8)0, HOLDS_VALUE};
}

INLINE void store_any(__global uchar *data, long at, long stride, int first, int count, AnyResult r)
{
    if (r.kind == HOLDS_TRUTH)
        store_b8(data, at, stride, first, count, r.truth);
#if KIND == KIND_COMPLEX
    else if (r.kind == HOLDS_REAL)
        JOIN(store_f, BITS)((__global REAL *)data, at, stride, first, count, r.real);
#endif
    else
        NAME(store)((__global S *)data, at, stride, first, count, r.value);
}
