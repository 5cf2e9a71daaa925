/* Each group sorts some rows in local memory with a bitonic network, each padded to a power of two.
 * Positions break ties, so the sort is stable and padding ends up last. Either output may be null. */
GPU_KERNEL void sort_short(__global const Key *source, __global Key *values,
                           __global uint *positions, const Args args)
{
    __local Key keys[LONGEST];
    __local ushort origins[LONGEST];
    const int item = get_local_id(0), length = args.length;
    const int log_width = args.log_width, width = 1 << log_width;
    const long top = get_group_id(0) * args.rows_each, start = top * length;
    const int size = min(args.rows_each, args.rows - top) << log_width;
    __global const Key *in = source + args.offset + start;

    for (int i = item; i < size; i += GROUP_SIZE) {
        const int column = i & (width - 1), row = (i >> log_width) * length;
        keys[i] = column < length ? key_of(in[row + column], args.flip) : LAST_KEY;
        origins[i] = column;
    }
    for (int run = 2; run <= width; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int pair = item; pair < size / 2; pair += GROUP_SIZE) {
                /* A merge begins by mirroring its second half, so that every run ascends. */
                const int a = 2 * pair - (pair & (gap - 1)), b = 2 * gap == run ? a ^ (run - 1) : a + gap;
                const Key first = keys[a], second = keys[b];
                const ushort first_origin = origins[a], second_origin = origins[b];
                if (second < first || (second == first && second_origin < first_origin)) {
                    keys[a] = second, origins[a] = second_origin;
                    keys[b] = first, origins[b] = first_origin;
                }
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < size; i += GROUP_SIZE) {
        const int column = i & (width - 1), row = (i >> log_width) * length;
        if (column < length && values)
            values[start + row + column] = in[row + origins[i]];
        if (column < length && positions)
            positions[start + row + column] = origins[i];
    }
}
