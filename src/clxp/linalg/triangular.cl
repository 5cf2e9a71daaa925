#define RUN 8
#define EACH_IN_RUN(i) GPU_UNROLLED for (int i = 0; i < RUN; ++i)

/* Solve in place for one right-hand side, RUN unknowns at a time in registers. */
INLINE void substitute(__local TileRow *factor, __local T *side, int unknowns, bool unit)
{
    for (int first = 0; first < unknowns; first += RUN) {
        T x[RUN];
        EACH_IN_RUN(i) x[i] = side[first + i];
        for (int k = 0; k < first; ++k)
            EACH_IN_RUN(i) x[i] = multiply_add(-factor[first + i][k], side[k], x[i]);
        EACH_IN_RUN(k) {
            if (!unit && first + k < unknowns)
                x[k] = quotient(x[k], factor[first + k][first + k]);
            EACH_IN_RUN(i) if (i > k)
                x[i] = multiply_add(-factor[first + i][first + k], x[k], x[i]);
        }
        EACH_IN_RUN(i) side[first + i] = x[i];
    }
}

/* One step of forward substitution, in place in `b`. The tile of unknowns before row `top` is
 * solved, if `follows`. Each group takes it out of one tile of `b` above row `end`, and those at
 * `top` go on to solve theirs. A tile's rows are right-hand sides, and its columns unknowns. */
BLOCKED_KERNEL void triangular_step(__global const T *a, __global T *b, const Args args)
{
    __local TileRow solved[TILE], factor[TILE];
    const uint group = get_group_id(0), across = args.across, down = args.down;
    const long matrix = group / across / down, side = (long)(group % across) * TILE;
    const long row = args.top + group / across % down * TILE;
    const int sides = min(args.columns - side, (long)TILE);
    const int unknowns = min(args.end - row, (long)TILE);
    a += args.a_offset + matrix * args.a_matrix + row * args.a_row + args.top * args.a_column;
    b += args.b_offset + matrix * args.b_matrix + side * args.b_column;

    const int steps = row == args.top ? unknowns : 0;
    Share x, diagonal, p, q;
    read_share(diagonal, a, args.a_column, args.a_row, steps, steps);
    read_share(x, b + row * args.b_row, args.b_column, args.b_row, sides, unknowns);
    if (args.follows) {
        read_share(p, b + (args.top - TILE) * args.b_row, args.b_column, args.b_row, sides, TILE);
        read_share(q, a - TILE * args.a_column, args.a_column, args.a_row, TILE, unknowns);
        publish(p, solved);
        publish_transposed(q, factor);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (args.follows)
        subtract_product(x, solved, factor, false);
    barrier(CLK_LOCAL_MEM_FENCE);

    publish(x, solved);
    publish_transposed(diagonal, factor);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int own = get_local_id(0); own < sides; own += GROUP_SIZE)
        substitute(factor, solved[own], steps, args.unit);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_OWN x[i][j] = solved[ROW(i)][COLUMN(j)];
    write_share(x, b + row * args.b_row, args.b_column, args.b_row, sides, unknowns);
}
