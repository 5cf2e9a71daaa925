/* Each group takes one tile, and each work-item LANES elements of one of its rows. They are
 * neighbours if they can be moved at once; otherwise neighbouring work-items take neighbouring
 * elements. Either way all loads are issued before the first is needed. */
INLINE void map_tile(BUFFERS, ARGS, INDEX group)
{
    const INDEX length = args->shape[EACH_AXIS];
    const int item = get_local_id(0);
#if RANK == 1
    const int across = GROUP_SIZE;
    const INDEX tile = group, row = 0;
#else
    const int across = 1 << args->log_across;
    const INDEX down = DIVIDE(group, tiles_across);
    const INDEX tile = group - down * args->tiles_across;
    const INDEX row = down * (GROUP_SIZE >> args->log_across) + (item >> args->log_across);
#endif
    const int column = item & (across - 1);
    const INDEX left = tile * across * LANES, j = left + column;
    if (row >= args->rows || j >= length)
        return;
    LOCATE(at, 0, 0, EACH_AXIS, row);

#if LANES == 1
    each_write(PASS, at, j, 0, 1, each_compute(args, each_read(PASS, at, j, 0, 1)));
#else
    each_inputs in[LANES];
    each_outputs out[LANES];
    const bool packed = left + across * LANES <= length && can_pack(PASS, at, left);
    if (packed) {
        read_packed(PASS, at, left + column * LANES, in);
    } else {
        EACH_PACKED(in[l] = each_read(PASS, at, j + l * across < length ? j + l * across : j, 0, 1))
    }
    EACH_PACKED(out[l] = each_compute(args, in[l]))
    if (packed) {
        write_packed(PASS, at, left + column * LANES, out);
    } else {
        EACH_PACKED(if (j + l * across < length) each_write(PASS, at, j + l * across, 0, 1, out[l]))
    }
#endif
}

#ifndef IN_PIECES
GPU_KERNEL void map(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    map_tile(PASS, get_group_id(0));
}
#endif
