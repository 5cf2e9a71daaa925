/* Each work-item takes one tile of rows, and makes all passes over a few of them at a time. */

#if WRITES_TERMS && ALONG_ROWS
INLINE void write_row(BUFFERS, ARGS, Carried *carried, const INDEX *base)
{
    const INDEX length = args->shape[EACH_AXIS];
    for (INDEX outer = 0; outer * length < args->terms; ++outer) {
        LOCATE(at, base[k], KEPT, EACH_AXIS, outer);
        for (INDEX j = 0; j < length; j += WIDTH) {
            const int count = length - j < WIDTH ? length - j : WIDTH;
            each_write(PASS, at, j, 0, count, each_compute(args, each_read(PASS, at, j, 0, count)));
        }
    }
}

INLINE void write_terms(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX j, int count)
{
    for (int l = 0; l < count; ++l) {
        INDEX at[ACCESSES];
        EACH_ACCESS at[k] = base[k] + (j + l) * args->stride[THEN_AXIS].of[k];
        Carried own = of_lane(*carried, l);
        write_row(PASS, &own, at);
    }
}
#elif WRITES_TERMS
INLINE void write_terms(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX j, int count)
{
    for (INDEX term = 0; term < args->terms; ++term) {
        LOCATE(at, base[k], KEPT, RANK, term);
        each_write(PASS, at, j, 0, count, each_compute(args, each_read(PASS, at, j, 0, count)));
    }
}
#endif

CPU_KERNEL void rows(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    const INDEX tile = get_global_id(0);
    CPU_TILE(tile, args->shape[THEN_AXIS]);
    for (INDEX row = top; row < bottom; ++row) {
        LOCATE(at, 0, 0, THEN_AXIS, row);
        for (INDEX j = left; j < right; j += args->at_once) {
            const int count = min(right - j, args->at_once);
            Carried carried = {0};
            EACH_PASS((PASS, &carried, at, j, count));
#if WRITES_TERMS
            write_terms(PASS, &carried, at, j, count);
#endif
        }
    }
}
