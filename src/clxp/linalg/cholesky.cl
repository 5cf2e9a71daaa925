/* The matrices of `factors` are dense: in C order, or transposed if BY_COLUMNS. */
#define DOWN (BY_COLUMNS ? 1 : n)
#define ACROSS (BY_COLUMNS ? n : 1)
#define FACTOR_TILE(row, column) factors + (row) * DOWN + (column) * ACROSS, DOWN, ACROSS

/* One step of the Cholesky factorisation of `work` into `factors`, which may be the same matrices.
 * The column of tiles before `left` is factored. Unless a `block` begins at `left`, each group takes
 * that column out of one tile of `work`. Those at `left` go on to factor theirs. They need the factor
 * of the tile on the diagonal, and each computes it, since groups cannot wait for one another. So
 * that tile must stay as it is: the last step, with `diagonal_only`, factors the whole diagonal. */
BLOCKED_KERNEL void cholesky_step(
    __global T *work, __global T *factors, __global int *failed, const Args args)
{
    __local TileRow own[TILE], top[TILE];
    const uint group = get_group_id(0), down = args.down, across = args.across;
    const long matrix = group / down / across, n = args.order;
    const long row = args.left + group % down * TILE, left = args.diagonal_only ? row : args.left;
    const long column = left + group / down % across * TILE;
    if (row < column || (row == left && !args.diagonal_only))
        return;
    const bool follows = (uint)left % (uint)args.block;
    const int rows = min(n - row, (long)TILE), columns = min(n - column, (long)TILE);
    const bool in_panel = column == left, below = in_panel && row > column;
    work += args.a_offset + matrix * args.a_matrix + column * args.a_column;
    factors += matrix * n * n;

    Share x, diagonal, p, q;
    read_share(x, work + row * args.a_row, args.a_row, args.a_column, rows, columns);
    const int wanted = below ? TILE : 0;
    read_share(diagonal, work + column * args.a_row, args.a_row, args.a_column, wanted, wanted);
    if (follows) {
        read_share(p, FACTOR_TILE(row, left - TILE), rows, TILE);
        read_share(q, FACTOR_TILE(column, left - TILE), columns, TILE);
        publish(p, own);
        publish(q, top);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (follows) {
        subtract_product(x, own, top, true);
        if (below)
            subtract_product(diagonal, top, top, true);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    __local TileRow *const pivots = below ? top : own;
    const int steps = in_panel ? columns : 0;
    bool indefinite = false;
    for (int k = 0; k < steps; ++k) {
        EACH_OWN if (COLUMN(j) == k) {
            own[ROW(i)][k] = x[i][j];
            top[ROW(i)][k] = diagonal[i][j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const REAL square = real_part(pivots[k][k]), root = sqrt(square), scale = 1 / root;
        indefinite |= square <= 0;
        EACH_OWN {
            const T left = own[ROW(i)][k] * scale, right = -conjugate(pivots[COLUMN(j)][k] * scale);
            const T done = below || ROW(i) > k ? left : ROW(i) == k ? from_real(root) : ZERO;
            const T rest = multiply_add(left, right, x[i][j]);
            x[i][j] = COLUMN(j) > k ? rest : COLUMN(j) == k ? done : x[i][j];
            if (below)
                diagonal[i][j] = multiply_add(top[ROW(i)][k] * scale, right, diagonal[i][j]);
        }
    }
    REJOIN;

    if (indefinite && get_local_id(0) == 0)
        *failed = 1;
    if (in_panel)
        write_share(x, FACTOR_TILE(row, column), rows, columns);
    else
        write_share(x, work + row * args.a_row, args.a_row, args.a_column, rows, columns);
    if (below) {
        EACH_OWN x[i][j] = ZERO;
        write_share(x, FACTOR_TILE(column, row), TILE, rows);
    }
    REJOIN;
}
