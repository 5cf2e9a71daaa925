/* Each group scans one chunk of the terms of one tile of rows, with `lanes` work-items per row,
 * arranged as in reduce_gpu.cl. With several chunks, a first pass leaves the total of each but the
 * last in `partial`, so no group waits for another. Every step is a `combine`, so sums of floats are
 * compensated throughout. */

/* Return the total of the earlier lanes of this work-item's row, and put that of all in `whole`. */
INLINE State scan_lanes(__local State *shared, State own, int lane, int lanes, int shift,
                        State *whole)
{
    const int item = get_local_id(0);
    for (int distance = 1;; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[item] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (distance >= lanes)
            break;
        if (lane >= distance)
            own = combine(shared[item - (distance << shift)], own);
    }
    *whole = shared[item + ((lanes - 1 - lane) << shift)];
    State before = identity();
    if (lane)
        before = shared[item - (1 << shift)];
    return before;
}

/* Memory is fastest if neighbouring lanes move neighbouring terms, but a lane scans ITEMS terms in
 * a run. They change hands in `staged`, where a gap after each run spreads them over the banks. */
#define STAGED(term) staged[(lane_zero + ((term) / ITEMS << shift)) * (ITEMS + 1) + (term) % ITEMS]

GPU_KERNEL void scan(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    __local State shared[GROUP_SIZE];
    __local Term staged[GROUP_SIZE * (ITEMS + 1)];
    const int item = get_local_id(0), lanes = args->lanes, shift = args->lane_shift;
    const int log_lanes = 31 - clz(lanes), slots = GROUP_SIZE >> log_lanes;
    const int lane = (item >> shift) & (lanes - 1), lane_zero = item - (lane << shift);
    const int slot = shift ? item & (slots - 1) : item >> log_lanes;
    const JOIN(u, INDEX) group = get_group_id(0), chunk = group / args->tiles;
    const INDEX row = (group - chunk * args->tiles) * slots + slot;
    const bool active = row < args->results;
    const INDEX begin = chunk * args->chunk, end = min(begin + args->chunk, args->shape[KEPT]);
    __global State *totals = partial + (active ? row : 0) * args->chunks;
    LOCATE(at, 0, 0, KEPT, active ? row : 0);

    State own = identity(), carry;
    if (args->totals_only) {
        UNROLL_BY(UNROLL)
        for (INDEX j = begin + lane; j < end; j += lanes)
            own = combine(own, state_of(each_compute(args, each_read(PASS, at, j, 0, 1)).term));
    } else {
        for (INDEX other = lane; other < chunk; other += lanes)
            own = combine(own, totals[other]);
    }
    scan_lanes(shared, own, lane, lanes, shift, &carry);
    if (args->totals_only && active && lane == 0)
        totals[chunk] = carry;

    __local Term *run = staged + item * (ITEMS + 1);
    for (INDEX start = args->totals_only ? end : begin; start < end; start += lanes * ITEMS) {
        /* Past the end the last term repeats, which changes no result before it. */
        UNROLL_BY(UNROLL)
        for (int k = 0; k < ITEMS; ++k) {
            const uint term = k * lanes + lane;
            const INDEX j = start + term;
            const each_outputs out = each_compute(args, each_read(PASS, at, min(j, end - 1), 0, 1));
            if (active && j < end)
                each_write(PASS, at, j, 0, 1, out);
            STAGED(term) = out.term;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        own = state_of(run[0]);
        for (int k = 1; k < ITEMS; ++k)
            own = combine(own, state_of(run[k]));
        State whole;
        own = combine(carry, scan_lanes(shared, own, lane, lanes, shift, &whole));
        carry = combine(carry, whole);
        for (int k = 0; k < ITEMS; ++k) {
            own = combine(own, state_of(run[k]));
            run[k] = finish(own);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(UNROLL)
        for (int k = 0; k < ITEMS; ++k) {
            const uint term = k * lanes + lane;
            const INDEX j = start + term;
            const then_inputs in = then_read(PASS, at, min(j, end - 1), 0, 1);
            if (active && j < end)
                then_write(PASS, at, j, 0, 1, then_compute(args, in, STAGED(term)));
        }
    }
}
