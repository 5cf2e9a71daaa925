/* Fold one whole row, and give each of its lanes what follows from the results. */
INLINE void run_pass(BUFFERS, ARGS, Carried *carried, __local ulong *scratch, const INDEX *at,
                     int lane, bool active)
{
    __local State *shared = (__local State *)scratch;
    const int item = get_local_id(0), lanes = ROW_LANES;
#if HELD
    State total = active ? fold_held(PASS, carried, at, lane) : identity();
#else
    State total = fold(PASS, carried, at, lane, active ? args->terms : 0, lanes, 1);
#endif
    total = combine_lanes(shared, total, lane, lanes, 0);
    if (lanes <= WARP) {
        total = shuffled(total, item - lane);
    } else {
        if (lane == 0)
            shared[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        total = shared[item - lane];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    REJOIN;
    const then_outputs out = then_compute(args, then_read(PASS, at, 0, 0, 1), finish(total));
    if (active && lane == 0)
        then_write(PASS, at, 0, 0, 1, out);
}
