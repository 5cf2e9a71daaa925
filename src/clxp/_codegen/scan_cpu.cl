/* Each work-item scans one chunk of the terms of one tile of rows. With several chunks, a first pass
 * leaves the total of each but the last in `partial`. Every step is a `combine`, so sums of floats
 * are compensated throughout. */

/* Return the total of the chunks before `chunk`. */
INLINE State carried(__global const State *totals, INDEX chunk)
{
    State total = identity();
    for (INDEX other = 0; other < chunk; ++other)
        total = combine(total, totals[other]);
    return total;
}

/* Take in a vector of terms, and return their states. */
INLINE State take(BUFFERS, ARGS, const INDEX *at, INDEX j, int count)
{
    const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, count));
    if (!args->totals_only)
        each_write(PASS, at, j, 0, count, out);
    return state_of(out.term);
}

INLINE void give(BUFFERS, ARGS, const INDEX *at, INDEX j, int count, State s)
{
    const then_inputs in = then_read(PASS, at, j, 0, count);
    then_write(PASS, at, j, 0, count, then_compute(args, in, finish(s)));
}

#if ALONG_ROWS

INLINE void scan_rows(BUFFERS, ARGS, const INDEX *base, INDEX left, INDEX right, INDEX chunk,
                      INDEX begin, INDEX end, __global State *partial)
{
    for (INDEX column = left; column < right; ++column) {
        LOCATE(at, base[k], KEPT - 1, KEPT, column);
        __global State *totals = partial + column * args->chunks;
        State total = args->totals_only ? identity() : carried(totals, chunk);
        for (INDEX j = begin; j < end; j += WIDTH) {
            const int count = end - j < WIDTH ? end - j : WIDTH;
            State s = take(PASS, at, j, count);
            if (!args->totals_only) {
                s = scan_lanes(s);
                give(PASS, at, j, count, combine(total, s));
                s = last_lane(s);
            }
            total = combine(total, s);
        }
        if (args->totals_only)
            totals[chunk] = last_lane(scan_lanes(total));
    }
}

#else

/* Each lane has a row of its own. */
INLINE void scan_rows(BUFFERS, ARGS, const INDEX *base, INDEX left, INDEX right, INDEX chunk,
                      INDEX begin, INDEX end, __global State *partial)
{
    State totals[TILE_WIDTH / WIDTH];
    for (INDEX j = left, v = 0; j < right; j += WIDTH, ++v)
        totals[v] = carried(partial + j * args->chunks, args->totals_only ? 0 : chunk);
    for (INDEX term = begin; term < end; ++term) {
        LOCATE(at, base[k], KEPT, RANK, term);
        for (INDEX j = left, v = 0; j < right; j += WIDTH, ++v) {
            const int count = right - j < WIDTH ? right - j : WIDTH;
            totals[v] = combine(totals[v], take(PASS, at, j, count));
            if (!args->totals_only)
                give(PASS, at, j, count, totals[v]);
        }
    }
    for (INDEX j = left, v = 0; args->totals_only && j < right; j += WIDTH, ++v)
        partial[j * args->chunks + chunk] = totals[v];
}

#endif

CPU_KERNEL void scan(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    const INDEX tile = get_global_id(0) % args->tiles, chunk = get_global_id(0) / args->tiles;
    const INDEX begin = chunk * args->chunk, end = min(begin + args->chunk, args->shape[KEPT]);
    const INDEX columns = args->shape[KEPT - 1];
    CPU_TILE(tile, columns);
    for (INDEX row = top; row < bottom; ++row) {
        LOCATE(at, 0, 0, KEPT - 1, row);
        scan_rows(PASS, at, left, right, chunk, begin, end, partial + row * columns * args->chunks);
    }
}
