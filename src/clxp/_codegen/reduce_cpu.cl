/* Each work-item folds one chunk of terms for one tile of results. With several chunks the states
 * go to `partial`, and a second pass of the same kernel combines them. */
CPU_KERNEL void reduce(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    const INDEX tile = get_global_id(0) % args->tiles, chunk = get_global_id(0) / args->tiles;
    const INDEX begin = chunk * args->chunk, end = min(begin + args->chunk, args->terms);
    const INDEX vectors_per_row = (args->shape[THEN_AXIS] + WIDTH - 1) / WIDTH;
    Carried nothing = {0};
    CPU_TILE(tile, args->shape[THEN_AXIS]);
    for (INDEX row = top; row < bottom; ++row) {
        LOCATE(at, 0, 0, THEN_AXIS, row);
        State totals[TILE_WIDTH / WIDTH];
        if (!args->second_pass)
            fold(PASS, &nothing, at, left, right, begin, end, totals);
        for (INDEX j = left; j < right; j += WIDTH) {
            const INDEX slot = (row * vectors_per_row + j / WIDTH) * args->chunks;
            State total;
            if (args->second_pass) {
                total = partial[slot];
                for (INDEX other = 1; other < args->chunks; ++other)
                    total = combine(total, partial[slot + other]);
            } else {
                total = totals[(j - left) / WIDTH];
                if (args->chunks > 1) {
                    partial[slot + chunk] = total;
                    continue;
                }
            }
            const int count = right - j < WIDTH ? right - j : WIDTH;
            const then_inputs in = then_read(PASS, at, j, 0, count);
            then_write(PASS, at, j, 0, count, then_compute(args, in, finish(total)));
        }
    }
}
