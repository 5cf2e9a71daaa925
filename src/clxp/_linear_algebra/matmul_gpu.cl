#define PAIR JOIN(REAL, 2)

/* Each group computes one tile of C, over one part of the depth, with the `accumulate` of
 * matmul_slabs.cl or matmul_tensor.cl. With several parts the tiles go to `partial`, for
 * `matmul_add_parts`. */
GPU_KERNEL void matmul_tiles(__global const T *a, __global const T *b, __global T *c,
                             __global T *partial, KERNEL_ARGS)
{
    BIND_ARGS;
    __local Slabs slabs __attribute__((aligned(16)));
    const uint item = get_local_id(0), group = get_group_id(0);
    const uint down = (args->rows + TILE_ROWS - 1) / TILE_ROWS;
    const uint across = (args->columns + TILE_COLUMNS - 1) / TILE_COLUMNS;
    const uint tile = group % (down * across), job = group / (down * across);
    const uint number = job / (uint)args->parts, part = job % (uint)args->parts;
    /* Groups that run together cover a band of eight tiles' height, and so share their operands. */
    const uint band = tile / across / 8 * 8, height = min(down - band, 8u), rest = tile - band * across;
    const long top = (long)(band + rest % height) * TILE_ROWS, left = (long)(rest / height) * TILE_COLUMNS;
    if (args->lower_only && left >= top + TILE_ROWS)
        return;

    const Offsets at = offsets_of(args, number);
    const long begin = part * args->span;
    const Operand own_a = {a + (at.a + top * args->a_row + begin * args->a_column), args->a_row,
                           args->a_column, min(args->rows - top, (long)TILE_ROWS), args->a_conjugate};
    const Operand own_b = {b + (at.b + left * args->b_column + begin * args->b_row), args->b_column,
                           args->b_row, min(args->columns - left, (long)TILE_COLUMNS), args->b_conjugate};
    Sum sums[OWN_ROWS][OWN_COLUMNS];
    UNROLLED for (int i = 0; i < OWN_ROWS; ++i) {
        UNROLLED for (int j = 0; j < OWN_COLUMNS; ++j)
            sums[i][j] = ZERO;
    }
    accumulate(sums, &slabs, own_a, own_b, min(args->span, args->depth - begin), item);
    REJOIN;

    const bool split = args->parts > 1;
    const long row_stride = split ? args->columns : args->c_row, column_stride = split ? 1 : args->c_column;
    __global T *out = split ? partial + job * args->rows * args->columns : c + at.c;
    out += top * row_stride + left * column_stride;
    UNROLLED for (int i = 0; i < OWN_ROWS; ++i) {
        __global T *row = out + ROW_OF(i) * row_stride;
#if IN_PAIRS
        UNROLLED for (int j = 0; j < OWN_COLUMNS; j += 2) {
            if (ROW_OF(i) < own_a.lines && COLUMN_OF(j) < own_b.lines)
                *(__global PAIR *)(row + COLUMN_OF(j)) = (PAIR)((T)sums[i][j], (T)sums[i][j + 1]);
        }
#else
        /* All of a row's loads come before its stores, which they could not overtake. */
        T results[OWN_COLUMNS];
        UNROLLED for (int j = 0; j < OWN_COLUMNS; ++j) {
            results[j] = sums[i][j];
            if (SUBTRACT && !split && ROW_OF(i) < own_a.lines && COLUMN_OF(j) < own_b.lines)
                results[j] = MINUS(row[COLUMN_OF(j) * column_stride], results[j]);
        }
        UNROLLED for (int j = 0; j < OWN_COLUMNS; ++j) {
            if (ROW_OF(i) < own_a.lines && COLUMN_OF(j) < own_b.lines)
                row[COLUMN_OF(j) * column_stride] = results[j];
        }
#endif
    }
    REJOIN;
}

/* Each element of C has `lanes` work-items, which add its parts in a fixed order. */
GPU_KERNEL void matmul_add_parts(__global const T *partial, __global T *c, KERNEL_ARGS)
{
    BIND_ARGS;
    __local T shared[GROUP_SIZE];
    const int item = get_local_id(0), slots = GROUP_SIZE / (int)args->lanes, lane = item / slots;
    const long size = args->rows * args->columns, element = get_group_id(0) * slots + item % slots;
    const long number = element / size, place = element - number * size;
    const long row = place / args->columns, column = place - row * args->columns;
    const bool active = number < args->products;
    T sum = ZERO;
    /* A counted loop can be unrolled, so that its loads overlap. */
    const int count = active ? (int)(args->parts - lane + args->lanes - 1) / (int)args->lanes : 0;
    UNROLL_BY(8)
    for (int n = 0; n < count; ++n)
        sum = PLUS(sum, partial[(number * args->parts + lane + n * args->lanes) * size + place]);
    shared[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (active && lane == 0) {
        for (int other = 1; other < args->lanes; ++other)
            sum = PLUS(sum, shared[item + other * slots]);
        c += offsets_of(args, number).c + row * args->c_row + column * args->c_column;
        deliver(c, sum, args->subtract);
    }
}
