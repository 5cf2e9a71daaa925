/* Each work-item walks one tile, a vector at a time. The end of a row is a vector too, so an
 * element meets the same instructions wherever it lies. */
INLINE void map_tile(BUFFERS, ARGS, INDEX tile)
{
    CPU_TILE(tile, args->shape[EACH_AXIS]);
    for (INDEX row = top; row < bottom; ++row) {
        LOCATE(at, 0, 0, EACH_AXIS, row);
        for (INDEX j = left; j < right; j += WIDTH) {
            const int count = right - j < WIDTH ? right - j : WIDTH;
            const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, count));
            each_write(PASS, at, j, 0, count, out);
        }
    }
}

#ifndef IN_PIECES
CPU_KERNEL void map(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    map_tile(PASS, get_global_id(0));
}
#endif
