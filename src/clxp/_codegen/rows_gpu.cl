/* A group makes all passes over a few rows, with `lanes` work-items each, and then takes the next.
 * A work-item meets the same terms in every pass, so it may overwrite them in the last, and
 * with HELD it keeps them in registers meanwhile. */

#if WRITES_TERMS
/* The compiler moves no load past a store, so several are issued here before the first. */
INLINE void write_batch(BUFFERS, ARGS, Carried *carried, const INDEX *base, int lane, INDEX first)
{
    each_inputs in[BATCH];
#pragma unroll
    for (int l = 0; l < BATCH; ++l) {
        LOCATE_TERM(TERM(HAS_TERM(first + l) ? first + l : first));
        in[l] = each_read(PASS, at, j, 0, 1);
    }
#pragma unroll
    for (int l = 0; l < BATCH; ++l) {
        const INDEX step = first + l;
        LOCATE_TERM(TERM(step));
        if (HAS_TERM(step))
            each_write(PASS, at, j, 0, 1, each_compute(args, in[l]));
    }
}

INLINE void write_terms(BUFFERS, ARGS, Carried *carried, const INDEX *base, int lane)
{
#if HELD
#pragma unroll
    for (int first = 0; first < HELD; first += BATCH) {
        if (HAS_TERM(first))
            write_batch(PASS, carried, base, lane, first);
    }
#else
    for (INDEX first = 0; HAS_TERM(first); first += BATCH)
        write_batch(PASS, carried, base, lane, first);
#endif
}
#endif

GPU_KERNEL void rows(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    __local ulong scratch[GROUP_SIZE * STATE_WORDS];
    const int item = get_local_id(0), log_lanes = 31 - clz((int)ROW_LANES);
    const int lane = item & (ROW_LANES - 1);
#if HELD
    /* Each tile has a group, and what a loop would hoist takes registers. PoCL also miscompiles a
     * loop with barriers that ends in a `break`. */
    const INDEX tile = get_group_id(0);
#else
    for (INDEX tile = get_group_id(0); tile < args->tiles; tile += get_num_groups(0))
#endif
    {
        const INDEX row = tile * (GROUP_SIZE >> log_lanes) + (item >> log_lanes);
        const bool active = (HELD && ROW_LANES == GROUP_SIZE) || row < args->results;
        LOCATE(at, 0, 0, KEPT, active ? row : 0);
        Carried carried = {0};
        EACH_PASS((PASS, &carried, scratch, at, lane, active));
#if WRITES_TERMS
        if (active)
            write_terms(PASS, &carried, at, lane);
#endif
        REJOIN;
    }
}
