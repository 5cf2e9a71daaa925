/* A work-item per tile, of at most CAPACITY elements, TALLEST rows and WIDEST columns: a tiny
 * matrix, or what fits a CPU's cache. Columns are padded with zeros to whole vectors of LANES reals.
 * A complex product is two real ones, with v and with i * v, so that no lanes are swapped. */

#if LANES == 1
#define TILE_KERNEL GPU_KERNEL
#define SPACE __private
typedef REAL Lanes;
INLINE REAL lane_sum(Lanes x) { return x; }
INLINE REAL lane_maximum(Lanes x) { return x; }
#else
#define TILE_KERNEL CPU_KERNEL
#define SPACE __local
typedef JOIN(REAL, 16) Lanes;
INLINE REAL lane_sum(Lanes x)
{
    const JOIN(REAL, 8) eight = x.lo + x.hi;
    const JOIN(REAL, 4) four = eight.lo + eight.hi;
    return (four.x + four.z) + (four.y + four.w);
}
INLINE REAL lane_maximum(Lanes x)
{
    const JOIN(REAL, 8) eight = fmax(x.lo, x.hi);
    const JOIN(REAL, 4) four = fmax(eight.lo, eight.hi);
    return fmax(fmax(four.x, four.z), fmax(four.y, four.w));
}
#endif

#define PARTS (KIND == KIND_COMPLEX ? 2 : 1)
#define VECTORS(elements) (((elements) * PARTS + LANES - 1) / LANES)

/* Elements are reached as reals, which may alias vectors of them. */
#if KIND == KIND_COMPLEX
#define GET(space, column, i) vload2(i, (space const REAL *)(column))
#define PUT(space, column, i, value) vstore2(value, i, (space REAL *)(column))
#else
#define GET(space, column, i) ((space const REAL *)(column))[i]
#define PUT(space, column, i, value) ((space REAL *)(column))[i] = (value)
#endif

typedef struct { Lanes plain[VECTORS(TALLEST)], turned[PARTS == 2 ? VECTORS(TALLEST) : 1]; } Normal;

INLINE void put_normal(Normal *v, int i, T value)
{
    PUT(__private, v->plain, i, value);
#if KIND == KIND_COMPLEX
    PUT(__private, v->turned, i, ((T)(-value.y, value.x)));
#endif
}

/* Make v zero but for a 1 in row j. */
INLINE void begin_normal(Normal *v, int j, int pitch)
{
    for (int l = j * PARTS / LANES; l < pitch; ++l) {
        v->plain[l] = 0;
#if KIND == KIND_COMPLEX
        v->turned[l] = 0;
#endif
    }
    put_normal(v, j, ONE);
}

/* Multiply a column by I - tau v v^H, where v begins in row j. */
INLINE void reflect(SPACE Lanes *column, const Normal *v, T tau, int j, int pitch)
{
    const int first = j * PARTS / LANES;
    Lanes along = 0;
#if KIND == KIND_COMPLEX
    Lanes across = 0;
    for (int l = first; l < pitch; ++l) {
        along = fma(v->plain[l], column[l], along);
        across = fma(v->turned[l], column[l], across);
    }
    const T step = -multiply(tau, (T)(lane_sum(along), lane_sum(across)));
    for (int l = first; l < pitch; ++l)
        column[l] = fma(v->plain[l], (Lanes)step.x, fma(v->turned[l], (Lanes)step.y, column[l]));
#else
    for (int l = first; l < pitch; ++l)
        along = fma(v->plain[l], column[l], along);
    const Lanes step = -tau * lane_sum(along);
    for (int l = first; l < pitch; ++l)
        column[l] = fma(v->plain[l], step, column[l]);
#endif
}

TILE_KERNEL void qr_factor(
    __global const T *input, __global T *reflectors, __global T *triangles, const Args args)
{
    SPACE Lanes a[VECTORS(CAPACITY)];
    Normal v;
    REAL units[WIDEST];
    const long number = get_global_id(0);
    if (number >= args.jobs)
        return;
    const Tile tile = tile_numbered(number, args);
    const int n = args.columns, pitch = VECTORS(tile.height);

    for (int c = 0; c < n; ++c)
        for (int l = tile.height * PARTS / LANES; l < pitch; ++l)
            a[c * pitch + l] = 0;
    /* Eight rows at a time use whole cache lines on both sides, whatever the input's order. */
    for (int top = 0; top < tile.height; top += 8)
        for (int c = 0; c < n; ++c)
            for (int i = top; i < min(top + 8, tile.height); ++i)
                PUT(SPACE, a + c * pitch, i, input[STRIDED(tile.matrix, tile.first + i, c)]);
    for (int c = 0; c < n; ++c) {
        Lanes size = 0;
        for (int l = 0; l < pitch; ++l)
            size = fmax(size, fabs(a[c * pitch + l]));
        units[c] = unit_near(lane_maximum(size));
        const REAL shrink = 1 / units[c];
        for (int l = 0; l < pitch; ++l)
            a[c * pitch + l] *= shrink;
    }

    for (int j = 0; j < n; ++j) {
        SPACE Lanes *x = a + j * pitch;
        const T alpha = GET(SPACE, x, j);
        for (int i = 0; i <= j; ++i)
            PUT(SPACE, x, i, ZERO);
        Lanes squares = 0;
        for (int l = 0; l < pitch; ++l)
            squares = fma(x[l], x[l], squares);
        const Reflector h = reflector_for(alpha, lane_sum(squares));
        begin_normal(&v, j, pitch);
        for (int i = j + 1; i < tile.height; ++i)
            put_normal(&v, i, multiply(GET(SPACE, x, i), h.scale));
        if (reflectors) {
            __global T *stored = reflectors + REFLECTOR(tile, j);
            stored[j] = h.tau;
            for (int i = j + 1; i < tile.height; ++i)
                stored[i] = GET(__private, v.plain, i);
        }
        __global T *r = triangles + (number * n + j) * n;
        for (int c = 0; c < j; ++c)
            r[c] = ZERO;
        r[j] = from_real(h.beta * units[j]);
        for (int c = j + 1; c < n; ++c) {
            reflect(a + c * pitch, &v, conjugate(h.tau), j, pitch);
            r[c] = GET(SPACE, a + c * pitch, j) * units[c];
        }
    }
}

TILE_KERNEL void qr_expand(
    __global const T *reflectors, __global const T *cores, __global T *output, const Args args)
{
    SPACE Lanes a[VECTORS(CAPACITY)];
    Normal v;
    const long job = get_global_id(0);
    if (job >= args.jobs)
        return;
    const long number = args.chunks == 1 ? job : job / args.chunks;
    const Tile tile = tile_numbered(number, args);
    const int n = args.columns, pitch = VECTORS(tile.height);
    const int left = (job - number * args.chunks) * n, count = min(n, (int)args.width - left);

    for (int c = 0; c < count; ++c) {
        for (int l = 0; l < pitch; ++l)
            a[c * pitch + l] = 0;
        for (int i = left; i < left + count; ++i)
            PUT(SPACE, a + c * pitch, i, seed(cores, number, n, i, left + c));
    }
    for (int j = n - 1; j >= 0; --j) {
        __global const T *stored = reflectors + REFLECTOR(tile, j);
        begin_normal(&v, j, pitch);
        for (int i = j + 1; i < tile.height; ++i)
            put_normal(&v, i, stored[i]);
        for (int c = 0; c < count; ++c)
            reflect(a + c * pitch, &v, stored[j], j, pitch);
    }
    __global T *out = output + (tile.matrix * args.rows + tile.first) * args.width + left;
    for (int i = 0; i < tile.height; ++i)
        for (int c = 0; c < count; ++c)
            out[i * args.width + c] = GET(SPACE, a + c * pitch, i);
}
