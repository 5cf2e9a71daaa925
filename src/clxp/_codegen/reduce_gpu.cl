/* Each group folds one chunk of terms for one tile of results, with `lanes` work-items per result.
 * Work-items that follow each other share a result if `lane_shift` is 0, and a lane otherwise:
 * whichever makes their loads neighbours. Several chunks take the blocks of terms in turn, so that
 * the groups share what the cache holds. Their states go to `partial`, and a second pass of the
 * same kernel combines them. */
GPU_KERNEL void reduce(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    __local State shared[GROUP_SIZE];
    const int item = get_local_id(0), lanes = args->lanes, shift = args->lane_shift;
    const int log_lanes = 31 - clz(lanes), slots = GROUP_SIZE >> log_lanes;
    const int lane = (item >> shift) & (lanes - 1);
    const int slot = shift ? item & (slots - 1) : item >> log_lanes;
    const INDEX group = get_group_id(0), chunk = DIVIDE(group, tiles);
    const INDEX result = (group - chunk * args->tiles) * slots + slot;
    const bool active = result < args->results;
    LOCATE(at, 0, 0, KEPT, active ? result : 0);

    State total = identity();
    if (active && args->second_pass) {
        UNROLL_BY(4)
        for (INDEX other = lane; other < args->chunks; other += lanes)
            total = combine(total, partial[result * args->chunks + other]);
    } else if (active) {
        total = fold(PASS, 0, at, chunk * BLOCK * lanes + lane, args->terms, lanes, args->chunks);
    }
    total = combine_lanes(shared, total, lane, lanes, shift);

    if (active && lane == 0) {
        if (args->chunks > 1 && !args->second_pass) {
            partial[result * args->chunks + chunk] = total;
        } else {
            const then_inputs in = then_read(PASS, at, 0, 0, 1);
            then_write(PASS, at, 0, 0, 1, then_compute(args, in, finish(total)));
        }
    }
}
