/* Each group folds one chunk of terms for one tile of results, with `lanes` work-items per result.
 * Work-items that follow each other share a result if `lane_shift` is 0, and a lane otherwise:
 * whichever makes their loads neighbours. With several chunks the states go to `partial`, and a
 * second pass of the same kernel combines them. */

/* Fold every `pace`-th term from `begin` to before `end`. */
INLINE State fold(BUFFERS, ARGS, const INDEX *base, INDEX begin, INDEX end, int pace)
{
    const int log_pace = 31 - clz(pace);
    State total = identity();
    for (INDEX block = begin; block < end; block += BLOCK * pace) {
        const int size = min((end - block + pace - 1) >> log_pace, (INDEX)BLOCK);
        State state = identity();
        UNROLL_BY(UNROLL)
        for (int step = 0; step < size; ++step) {
            const INDEX term = block + step * pace;
            const INDEX outer = RANK - KEPT > 1 ? term / args->shape[EACH_AXIS] : 0;
            const INDEX j = term - outer * args->shape[EACH_AXIS];
            LOCATE(at, base[k], KEPT, EACH_AXIS, outer);
            const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, 1));
            each_write(PASS, at, j, 0, 1, out);
            state = accumulate(state, out.term, step);
        }
        state = close_block(state, block, pace);
        total = block == begin ? state : combine(total, state);
    }
    return total;
}

GPU_KERNEL void reduce(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    __local State shared[GROUP_SIZE];
    const int item = get_local_id(0), lanes = args->lanes, shift = args->lane_shift;
    const int log_lanes = 31 - clz(lanes), slots = GROUP_SIZE >> log_lanes;
    const int lane = (item >> shift) & (lanes - 1);
    const int slot = shift ? item & (slots - 1) : item >> log_lanes;
    const JOIN(u, INDEX) group = get_group_id(0), chunk = group / args->tiles;
    const INDEX result = (group - chunk * args->tiles) * slots + slot;
    const bool active = result < args->results;
    LOCATE(at, 0, 0, KEPT, active ? result : 0);

    State total = identity();
    if (active && args->second_pass) {
        for (INDEX other = lane; other < args->chunks; other += lanes)
            total = combine(total, partial[result * args->chunks + other]);
    } else if (active) {
        const INDEX begin = chunk * args->chunk;
        total = fold(PASS, at, begin + lane, min(begin + args->chunk, args->terms), lanes);
    }

    /* Each round writes slots that no earlier round read, so one barrier per round is enough. */
    for (int half_way = lanes / 2; half_way > 0; half_way /= 2) {
        if (lane >= half_way && lane < 2 * half_way)
            shared[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < half_way)
            total = combine(total, shared[item + (half_way << shift)]);
    }

    if (active && lane == 0) {
        if (args->chunks > 1 && !args->second_pass) {
            partial[result * args->chunks + chunk] = total;
        } else {
            const then_inputs in = then_read(PASS, at, 0, 0, 1);
            then_write(PASS, at, 0, 0, 1, then_compute(args, in, finish(total)));
        }
    }
}
