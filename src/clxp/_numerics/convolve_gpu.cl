/* A group takes a tile of outputs and `span` taps. Each work-item has RUN neighbouring sums, and
 * slides a window of samples through its registers, so one load feeds RUN products. RUN is odd,
 * which puts the work-items' samples in different banks. CHUNK is a multiple of it. */
#define TILE (RUN * GROUP_SIZE)
#define EACH_SUM _Pragma("unroll") for (int r = 0; r < RUN; ++r)

GPU_KERNEL void convolve_tiles(__global const T *signal, __global const T *taps,
                               __global const T *blocks, __global const REAL *peaks,
                               __global T *out, const Args given)
{
    __local T line[TILE + CHUNK], weights[CHUNK];
    const Args *args = &given;
    const uint tiles = (args->size + TILE - 1) / TILE, group = get_group_id(0);
    const long origin = (long)(group % tiles) * TILE, part = group / tiles;
    const long first = part * args->span, last = min(first + args->span, args->taps);
    const int item = get_local_id(0), outputs = min(args->size - origin, (long)TILE);
    out += part * args->size + origin;
#if COLLECTS
    __local int doubts;
    if (!item)
        doubts = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long row = origin / args->per_block, column = origin - row * args->per_block;
    int raised = 0;
    for (int m = item; m < outputs; m += GROUP_SIZE)
        raised += collect(blocks, peaks, out + m, args, row, column + m);
    if (raised)
        atomic_add(&doubts, raised);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (doubts <= MOST_DOUBTS)
        return;
#endif
    __local T *own = line + item * RUN;
    /* Taps beyond these meet no sample in any output of the tile. */
    const long from = args->start + origin, end = min(last, args->samples - from);
    T sums[RUN];
    EACH_SUM sums[r] = ZERO;
    const long begin = max(first, 1 - TILE - from);
    for (long done = begin, rows = args->rows; done < end;) {
        const int count = min(end - done, (long)CHUNK);
        const long at = from + done + item;
        T loaded[RUN];
        EACH_SUM {
            const long n = at + r * GROUP_SIZE;
            loaded[r] = (ulong)n < (ulong)args->samples ? SAMPLE(n) : ZERO;
        }
        for (int k = item; k < count; k += GROUP_SIZE) {
            const long n = from + done + TILE + k;
            line[TILE + k] = (ulong)n < (ulong)args->samples ? SAMPLE(n) : ZERO;
            weights[k] = TAP(done + k);
        }
        EACH_SUM line[item + r * GROUP_SIZE] = loaded[r];
        barrier(CLK_LOCAL_MEM_FENCE);

        T window[RUN];
        EACH_SUM window[r] = own[r];
        int k = 0;
        for (; k + RUN <= count; k += RUN) {
#pragma unroll
            for (int j = 0; j < RUN; ++j) {
                const T weight = weights[k + j];
                EACH_SUM sums[r] = multiply_add(window[(j + r) % RUN], weight, sums[r]);
                window[j] = own[k + j + RUN];
            }
        }
        for (; k < count; ++k) {
            const T weight = weights[k], next = own[k + RUN];
            EACH_SUM {
                sums[r] = multiply_add(window[r], weight, sums[r]);
                window[r] = r + 1 < RUN ? window[(r + 1) % RUN] : next;
            }
        }
        if ((done += CHUNK) >= end && --rows)
            done = begin, NEXT_ROW;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH_SUM own[r] = sums[r];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int m = item; m < outputs; m += GROUP_SIZE)
        out[m] = without_padding(line[m], signal, taps, args, origin + m, first, last);
    REJOIN;
}
