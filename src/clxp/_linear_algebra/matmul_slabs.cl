/* A tile's sums on any GPU. Slabs of A and B, SLAB deep, pass through local memory: while one is
 * multiplied, the next is on its way in registers. */

/* The gap keeps rows aligned, and spreads a column over the banks. */
#define PITCH(side) ((side) + 4)
typedef struct { T a[2][SLAB * PITCH(TILE_ROWS)], b[2][SLAB * PITCH(TILE_COLUMNS)]; } Slabs;

/* The work-items form a square. Each reads its values of a slab in runs, which one instruction can
 * load, but neighbours own neighbouring columns, which one instruction can store. */
typedef T Sum;
#define OWN_ROWS (TILE_ROWS / SIDE)
#define OWN_COLUMNS (TILE_COLUMNS / SIDE)
#define RUN(own) ((own) < 4 ? (own) : 4)
#define SLOT(own, place, i) (((i) / RUN(own) * SIDE + (place)) * RUN(own) + (i) % RUN(own))
#define ROW_OF(i) SLOT(OWN_ROWS, item / SIDE, i)
#define COLUMN_OF(j) ((j) * SIDE + item % SIDE)
#define COLUMN_SLOT(column) SLOT(OWN_COLUMNS, (column) % SIDE, (column) / SIDE)

INLINE void multiply_slabs(__local const T *a, __local const T *b, uint item,
                           Sum sums[OWN_ROWS][OWN_COLUMNS])
{
    UNROLL_BY(UNROLL)
    for (int k = 0; k < SLAB; ++k) {
        T x[OWN_ROWS], y[OWN_COLUMNS];
        UNROLLED for (int i = 0; i < OWN_ROWS; ++i)
            x[i] = a[k * PITCH(TILE_ROWS) + ROW_OF(i)];
        UNROLLED for (int j = 0; j < OWN_COLUMNS; ++j)
            y[j] = b[k * PITCH(TILE_COLUMNS) + SLOT(OWN_COLUMNS, item % SIDE, j)];
        UNROLLED for (int i = 0; i < OWN_ROWS; ++i) {
            UNROLLED for (int j = 0; j < OWN_COLUMNS; ++j)
                sums[i][j] = multiply_add(x[i], y[j], sums[i][j]);
        }
    }
}

/* A work-item's share of a slab: element n is at line `line + n * line_step` of the tile (a row of A
 * or a column of B) and at depth `k + n * k_step`. Neighbours take neighbours in memory. */
typedef struct {
    __global const T *data;
    long step, slab_step;
    uint line, k, line_step, k_step, lines;
} Share;

INLINE Share share_of(Operand x, uint side, uint item)
{
    const bool along_k = abs(x.k_stride) < abs(x.line_stride);
    Share s;
    s.line = along_k ? item / SLAB : item % side;
    s.k = along_k ? item % SLAB : item / side;
    s.line_step = along_k ? GROUP_SIZE / SLAB : 0;
    s.k_step = along_k ? 0 : GROUP_SIZE / side;
    s.lines = x.lines;
    s.data = x.data + (s.line * x.line_stride + s.k * x.k_stride);
    s.step = s.line_step * x.line_stride + s.k_step * x.k_stride;
    s.slab_step = SLAB * x.k_stride;
    return s;
}

#define SHARE(side) ((side) * SLAB / GROUP_SIZE)
#define LINE(s, n) (s.line + (n) * s.line_step)
#define DEPTH(s, n) (s.k + (n) * s.k_step)
#define FETCH(values, s, side, deep)                                                         \
    if (s.lines == side && (deep) >= SLAB) {                                                 \
        UNROLLED for (int n = 0; n < SHARE(side); ++n)                                       \
            values[n] = s.data[n * s.step];                                                  \
    } else {                                                                                 \
        UNROLLED for (int n = 0; n < SHARE(side); ++n)                                       \
            values[n] = LINE(s, n) < s.lines && DEPTH(s, n) < (deep) ? s.data[n * s.step] : ZERO; \
    }                                                                                        \
    s.data += s.slab_step

INLINE void accumulate(Sum sums[OWN_ROWS][OWN_COLUMNS], __local Slabs *slabs, Operand a, Operand b,
                       int deep, uint item)
{
    Share own_a = share_of(a, TILE_ROWS, item), own_b = share_of(b, TILE_COLUMNS, item);
    T x[SHARE(TILE_ROWS)], y[SHARE(TILE_COLUMNS)];
    FETCH(x, own_a, TILE_ROWS, deep);
    FETCH(y, own_b, TILE_COLUMNS, deep);
    for (int turn = 0; deep > 0; turn ^= 1) {
        UNROLLED for (int n = 0; n < SHARE(TILE_ROWS); ++n) {
            slabs->a[turn][DEPTH(own_a, n) * PITCH(TILE_ROWS) + LINE(own_a, n)] =
                conjugate_if(x[n], a.conjugate);
        }
        UNROLLED for (int n = 0; n < SHARE(TILE_COLUMNS); ++n) {
            slabs->b[turn][DEPTH(own_b, n) * PITCH(TILE_COLUMNS) + COLUMN_SLOT(LINE(own_b, n))] =
                conjugate_if(y[n], b.conjugate);
        }
        deep = max(deep - SLAB, 0);
        FETCH(x, own_a, TILE_ROWS, deep);
        FETCH(y, own_b, TILE_COLUMNS, deep);
        barrier(CLK_LOCAL_MEM_FENCE);
        multiply_slabs(slabs->a[turn], slabs->b[turn], item, sums);
    }
}
