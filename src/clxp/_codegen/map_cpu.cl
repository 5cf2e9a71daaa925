/* Each work-item walks one tile, a vector at a time. The end of a row is a vector too, so an
 * element meets the same instructions wherever it lies. Part of a vector is slow to move, so with
 * OVERLAP that last one reaches back and is whole. It is read before the one before it is written,
 * since the result may replace an operand. */
INLINE void map_tile(BUFFERS, ARGS, INDEX tile)
{
    CPU_TILE(tile, args->shape[EACH_AXIS]);
    for (INDEX row = top; row < bottom; ++row) {
        LOCATE(at, 0, 0, EACH_AXIS, row);
#if OVERLAP
        const INDEX last = max(right - WIDTH, left);
        each_outputs done;
        INDEX j = left;
        int count = WIDTH;
        for (INDEX next = left; next < right; next += WIDTH) {
            const INDEX before = j;
            j = min(next, last);
            count = right - j < WIDTH ? right - j : WIDTH;
            const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, count));
            if (next > left)
                each_write(PASS, at, before, 0, WIDTH, done);
            done = out;
        }
        each_write(PASS, at, j, 0, count, done);
#else
        for (INDEX j = left; j < right; j += WIDTH) {
            const int count = right - j < WIDTH ? right - j : WIDTH;
            each_write(PASS, at, j, 0, count, each_compute(args, each_read(PASS, at, j, 0, count)));
        }
#endif
    }
}

#ifndef IN_PIECES
CPU_KERNEL void map(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    map_tile(PASS, get_global_id(0));
}
#endif
