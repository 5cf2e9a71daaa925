/* Square tiles of TILE x TILE, spread over the registers of SIDE x SIDE work-items. */

#define SHARE (TILE / SIDE)
/* Neighbouring work-items lie along a row, or along a column if BY_COLUMNS. */
#define NEAR ((int)get_local_id(0) % SIDE)
#define FAR ((int)get_local_id(0) / SIDE)
#define ROW(i) ((BY_COLUMNS ? NEAR : FAR) + SIDE * (i))
#define COLUMN(j) ((BY_COLUMNS ? FAR : NEAR) + SIDE * (j))
#define EACH(i) GPU_UNROLLED for (int i = 0; i < SHARE; ++i)
#define EACH_OWN EACH(i) EACH(j)

typedef T Share[SHARE][SHARE];
typedef T TileRow[TILE + 1];

/* Read the part of a tile that lies within `rows` and `columns`. The rest is zero. */
INLINE void read_share(Share x, __global const T *p, long down, long across, int rows, int columns)
{
    EACH_OWN x[i][j] =
        ROW(i) < rows && COLUMN(j) < columns ? p[ROW(i) * down + COLUMN(j) * across] : ZERO;
}

INLINE void write_share(Share x, __global T *p, long down, long across, int rows, int columns)
{
    EACH_OWN if (ROW(i) < rows && COLUMN(j) < columns)
        p[ROW(i) * down + COLUMN(j) * across] = x[i][j];
}

INLINE void publish(Share x, __local TileRow *tile) { EACH_OWN tile[ROW(i)][COLUMN(j)] = x[i][j]; }

INLINE void publish_transposed(Share x, __local TileRow *tile)
{
    EACH_OWN tile[COLUMN(j)][ROW(i)] = x[i][j];
}

/* x -= p q^T, or p q^H if `conjugated`. */
INLINE void subtract_product(Share x, __local TileRow *p, __local TileRow *q, bool conjugated)
{
    UNROLL_BY(8)
    for (int k = 0; k < TILE; ++k)
        EACH_OWN {
            const T right = q[COLUMN(j)][k];
            x[i][j] = multiply_add(-p[ROW(i)][k], conjugated ? conjugate(right) : right, x[i][j]);
        }
}
