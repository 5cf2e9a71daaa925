/* Householder QR of tiles. Each matrix, `rows` by `columns`, is cut into `tiles` runs of rows, none
 * with fewer rows than columns.
 *
 * qr_factor writes each tile's R to `triangles`, one below the other. Its reflectors I - tau v v^H
 * go to `reflectors`, column after column, with tau in the place of v's leading 1. They take the
 * places that the tile's rows have in a stack in C order.
 *
 * qr_expand multiplies each tile's Q by [[C, 0], [0, I]], and writes `width` columns of that. The C
 * lie in `cores` as the R do in `triangles`; without them C is I. The work is split into `chunks` of
 * `columns` columns. If `width` is `columns`, the output may overwrite the reflectors. */

typedef struct { long matrix, first; int height; } Tile;

INLINE Tile tile_numbered(long number, const Args args)
{
    Tile tile = {number, 0, args.rows};
    if (args.tiles > 1) {
        const long own = number % args.tiles, least = args.rows / args.tiles;
        const long longer = args.rows % args.tiles;
        tile.matrix = number / args.tiles;
        tile.first = own * least + min(own, longer);
        tile.height = least + (own < longer);
    }
    return tile;
}

#define REFLECTOR(tile, j) \
    (((tile).matrix * args.rows + (tile).first) * args.columns + (j) * (tile).height)

/* The reflector that takes (alpha, x) to (beta, 0) has v = (1, scale * x). Signs are LAPACK's. */
typedef struct { T tau, scale; REAL beta; } Reflector;

INLINE Reflector reflector_for(T alpha, REAL squares_below)
{
    Reflector h = {ZERO, ZERO, real_part(alpha)};
    if (!(fma(imaginary_part(alpha), imaginary_part(alpha), squares_below) <= NEGLIGIBLE)) {
        h.beta = -copysign(sqrt(squared_modulus(alpha) + squares_below), real_part(alpha));
        h.tau = (from_real(h.beta) - alpha) / h.beta;
        h.scale = inverse_of(alpha - from_real(h.beta));
    }
    return h;
}

/* Element (i, j) of [[C, 0], [0, I]] for tile `number`. */
INLINE T seed(__global const T *cores, long number, int n, int i, long j)
{
    return cores && i < n && j < n ? cores[(number * n + i) * n + j] : i == j ? ONE : ZERO;
}
