/* Combining rows of `width` terms by place, in a fixed order and without atomics. Places outside
 * the `bins` are dropped. OPERATION is ADD, MINIMUM or MAXIMUM. */
#define ADD 1
#define MINIMUM 2
#define MAXIMUM 3

#if OPERATION == MINIMUM
#define BEATS <
#define NEUTRAL HIGHEST
#elif OPERATION == MAXIMUM
#define BEATS >
#define NEUTRAL LOWEST
#else
#define NEUTRAL 0
#endif

INLINE T combined(T a, T b)
{
#if OPERATION == ADD && KIND >= KIND_FLOAT
    return a + b;
#elif OPERATION == ADD
    return WRAP(UNSIGNED(a) + UNSIGNED(b));
#elif KIND == KIND_COMPLEX
    /* The real part decides first, and the first NaN stays. */
    const bool wins = a.x BEATS b.x || (a.x == b.x && (a.y BEATS b.y || a.y == b.y));
    return a.x != a.x || a.y != a.y || (wins && b.y == b.y) ? a : b;
#else
    return (a BEATS b) | (a != a) ? a : b;
#endif
}

/* On a CPU a work-item takes `rows_each` whole rows, and on a GPU one column of one row. */
#if WHOLE_ROWS
#define COMBINE_KERNEL CPU_KERNEL
#define EACH_ROW(count)                                                                      \
    for (long row = get_global_id(0) * args.rows_each, stop = min(row + args.rows_each, count); \
         row < stop; ++row)
#define EACH_COLUMN for (long column = 0; column < COLUMNS; ++column)
#else
#define COMBINE_KERNEL GPU_KERNEL
#define EACH_ROW(count)                                                                       \
    for (long row = get_global_id(0) / COLUMNS, column = get_global_id(0) - row * COLUMNS, once = 1; \
         once && row < count; once = 0)
#define EACH_COLUMN
#endif
#define COLUMNS (ONE_COLUMN ? 1 : args.width)

#define COMPENSATED (OPERATION == ADD && KIND == KIND_FLOAT && BITS == 32)

/* Each table takes `span` rows of terms. On a GPU, tables interleave, and so do their terms. Only
 * sums of float32 have `errors`, which is laid out as `tables`. */
COMBINE_KERNEL void combine_in_tables(__global const PLACE *places, __global const T *terms,
                                  __global T *tables, __global T *errors, const Args args)
{
    const long step = WHOLE_ROWS ? 1 : args.tables, bin_stride = step * COLUMNS;
#define CELL(bin) (row * args.table_stride + (bin) * bin_stride + column)
    EACH_ROW(args.tables) {
        for (long bin = 0; bin < args.bins; ++bin) EACH_COLUMN {
            tables[CELL(bin)] = NEUTRAL;
#if COMPENSATED
            errors[CELL(bin)] = 0;
#endif
        }
        const long first = WHOLE_ROWS ? row * args.span : row;
        const long end = min(args.size, first + args.span * step);
        for (long i = first; i < end; i += step) {
            const UNSIGNED_PLACE bin =
                (UNSIGNED_PLACE)places[args.places_offset + i] - (UNSIGNED_PLACE)args.lowest;
            if (bin >= (UNSIGNED_PLACE)args.bins)
                continue;
            __global const T *own = terms + (args.terms_offset + i * args.row_stride);
            EACH_COLUMN {
                const long at = CELL((long)bin);
#if COMPENSATED
                ADD_EXACTLY(tables[at], errors[at], own[column * args.column_stride])
#else
                tables[at] = combined(tables[at], own[column * args.column_stride]);
#endif
            }
        }
#if COMPENSATED
        for (long bin = 0; bin < args.bins; ++bin) EACH_COLUMN
            tables[CELL(bin)] = CORRECTED(tables[CELL(bin)], errors[CELL(bin)]);
#endif
    }
}

/* From here on the places are sorted, so that each has a run of terms. The terms are level 0 of a
 * tree, in which a row combines BLOCK rows of the level below. The other levels lie one after the
 * other in `levels`. */
#define BLOCK (1 << LOG_BLOCK)

/* Fill the level from row `above` on, whose rows stand for `span` terms, from the one at `below`.
 * Only the rows that lie within one run are needed. */
COMBINE_KERNEL void combine_blocks(__global const PLACE *places, __global const T *terms,
                               __global T *levels, const Args args)
{
    __global const T *level = args.span == BLOCK ? terms : levels + args.below * COLUMNS;
    const long rows = args.size / args.span;
    EACH_ROW(rows) {
        if (places[row * args.span] != places[(row + 1) * args.span - 1])
            continue;
        EACH_COLUMN {
            __global const T *block = level + (row * BLOCK * COLUMNS + column);
            T total = block[0];
            for (int i = 1; i < BLOCK; ++i)
                total = combined(total, block[i * COLUMNS]);
            levels[(args.above + row) * COLUMNS + column] = total;
        }
    }
}

INLINE long end_of_run(__global const PLACE *places, long start, long size)
{
    long last = start, step = 1;
    for (; last + step < size && places[last + step] == places[start]; step *= 2)
        last += step;
    while (step /= 2) {
        if (last + step < size && places[last + step] == places[start])
            last += step;
    }
    return last + 1;
}

/* With IN_TURN, a result passes through the target's dtype on its way to the next term. */
INLINE T with_rows(T total, __global const T *level, long start, long end, long width)
{
    for (long i = start; i < end; ++i) {
#if IN_TURN
        const TARGET held = TO_TARGET;
        total = i > start ? FROM_TARGET : total;
#endif
        total = combined(total, level[i * width]);
    }
    return total;
}

/* Mark in `heads` the first row of each run, and combine the run into that row of `totals`, which
 * has the target's values. The way leads up the tree and down again, so terms keep their order. */
COMBINE_KERNEL void combine_runs(__global const PLACE *places, __global const T *terms,
                             __global const T *levels, __global T *totals, __global uchar *heads,
                             const Args args)
{
#define LEVEL ((shift ? levels + first * COLUMNS : terms) + column)
    EACH_ROW(args.size) {
        const bool is_head = places[row] < args.bins && (row == 0 || places[row - 1] != places[row]);
        const long end = is_head ? end_of_run(places, row, args.size) : row;
        EACH_COLUMN {
            if (column == 0)
                heads[row] = is_head;
            if (!is_head)
                continue;
            T total = totals[row * COLUMNS + column];
            long i = row, first = -args.size;
            int shift = 0;
            while (!IN_TURN && (i + BLOCK - 1) / BLOCK < end >> (shift + LOG_BLOCK)) {
                const long above = (i + BLOCK - 1) / BLOCK;
                total = with_rows(total, LEVEL, i, above * BLOCK, COLUMNS);
                i = above, first += args.size >> shift, shift += LOG_BLOCK;
            }
            /* This ends on the terms, since llvmpipe 26 starts the loads of one round too many. */
            for (;; shift -= LOG_BLOCK, first -= args.size >> shift) {
                total = with_rows(total, LEVEL, i, end >> shift, COLUMNS);
                if (!shift)
                    break;
                i = (end >> shift) * BLOCK;
            }
            totals[row * COLUMNS + column] = total;
        }
    }
}
