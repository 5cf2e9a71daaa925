/* LU with partial pivoting, a strip of STRIP columns per launch. `work` holds each matrix by
 * columns, with its right-hand sides as further columns, so they are eliminated along with it. */

#define FENCES (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define EACH_IN_STRIP(c) GPU_UNROLLED for (int c = 0; c < STRIP; ++c)
#define EACH_IN_SQUARE(e) for (int e = get_local_id(0); e < STRIP * STRIP; e += GROUP_SIZE)
#define ROW_MASK 0xffffff

typedef struct {
    T upper[STRIP][STRIP], lower[STRIP][STRIP], moved[STRIP][STRIP], pivot_row[STRIP];
    ulong bids[GROUP_SIZE];
    int swaps[STRIP];
} Shared;

/* Fill `work` from `a` and `b`, or from the identity if there is no `b`. A group moves a tile that
 * is 16 rows high, so both sides use whole cache lines. */
BLOCKED_KERNEL void lu_gather(
    __global const T *a, __global const T *b, __global T *work, const Args args)
{
    const uint down = (args.order + 15) / 16, group = get_group_id(0), across = args.strips;
    const long n = args.order, matrix = group / down / across;
    const long row = group % down * 16 + get_local_id(0) % 16;
    const long column = (long)(group / down % across) * (GROUP_SIZE / 16) + get_local_id(0) / 16;
    if (row >= n || column >= args.columns)
        return;
    T value = row == column - n ? ONE : ZERO;
    if (column < n)
        value = a[args.a_offset + matrix * args.a_matrix + row * args.a_row
                  + column * args.a_column];
    else if (b)
        value = b[args.b_offset + matrix * args.b_matrix + row * args.b_row
                  + (column - n) * args.b_column];
    work[(matrix * args.columns + column) * n + row] = value;
}

/* A row's bid to be the pivot: its size, rounded up to 29 bits, and then its number, so that the
 * first of equals wins. As in LAPACK, NaN wins only in the first row. */
INLINE ulong bid_of(T value, int row, bool first)
{
    REAL size = pivot_size(value);
    size = isnan(size) ? (first ? INFINITY : 0) : size;
#if BITS == 64
    const ulong rank = (as_ulong(size) + (1 << 23) - 1) >> 23;
#else
    const ulong rank = as_uint(size);
#endif
    return rank << 24 | (ROW_MASK - row);
}

/* Give the first STRIP work-items the group's highest bid. This is also a barrier. */
#if ON_NVIDIA
INLINE ulong highest_in_warp(ulong bid)
{
    GPU_UNROLLED for (int distance = 16; distance; distance /= 2) {
        uint low = bid, high = bid >> 32;
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(low) : "r"(distance));
        asm volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(high) : "r"(distance));
        bid = max(bid, upsample(high, low));
    }
    return bid;
}

INLINE ulong highest_bid(ulong bid, __local ulong *bids)
{
    const int own = get_local_id(0);
    bid = highest_in_warp(bid);
    if (own % 32 == 0)
        bids[own / 32] = bid;
    barrier(FENCES);
    return own < 32 ? highest_in_warp(own < GROUP_SIZE / 32 ? bids[own] : 0) : 0;
}
#else
INLINE ulong highest_bid(ulong bid, __local ulong *bids)
{
    const int own = get_local_id(0);
    bids[own] = bid;
    barrier(FENCES);
    if (own < STRIP) {
        for (int other = own + STRIP; other < GROUP_SIZE; other += STRIP)
            bid = max(bid, bids[other]);
        bids[own] = bid;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (own < STRIP)
        EACH_IN_STRIP(other) bid = max(bid, bids[other]);
    return bid;
}
#endif

/* Return the row that the swaps of the panel at `top` bring to `row`. */
INLINE int origin_of(int row, int top, __local const int *swaps)
{
    GPU_UNROLLED for (int j = STRIP - 1; j >= 0; --j)
        row = row == top + j ? swaps[j] : row == swaps[j] ? top + j : row;
    return row;
}

/* Apply the factored `panel`, whose diagonal starts in row `top`, to `width` columns. */
INLINE void update_strip(
    __global T *strip, int width, __global const T *panel, __global const int *swaps, int top,
    int n, __local Shared *s)
{
    const int own = get_local_id(0), height = clamp(n - top, 0, STRIP);
    if (own < STRIP)
        s->swaps[own] = own < height ? swaps[top + own] : top + own;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_SQUARE(e) {
        const int i = e % STRIP, c = e / STRIP;
        const bool inside = i < height && c < width;
        const T upper = inside ? strip[c * n + origin_of(top + i, top, s->swaps)] : ZERO;
        const T moved = inside ? strip[c * n + origin_of(s->swaps[i], top, s->swaps)] : ZERO;
        s->lower[c][i] = i < height && c < i ? panel[c * n + top + i] : ZERO;
        s->upper[i][c] = upper;
        s->moved[c][i] = moved;
    }
    barrier(FENCES);
    if (own < STRIP) {
        T x[STRIP];
        EACH_IN_STRIP(i) x[i] = s->upper[i][own];
        EACH_IN_STRIP(j) EACH_IN_STRIP(i) if (i > j)
            x[i] = multiply_add(-s->lower[j][i], x[j], x[i]);
        EACH_IN_STRIP(i) s->upper[i][own] = x[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_IN_SQUARE(e) {
        const int i = e % STRIP, c = e / STRIP;
        if (i < height && c < width) {
            strip[c * n + top + i] = s->upper[i][c];
            if (s->swaps[i] >= top + STRIP)
                strip[c * n + s->swaps[i]] = s->moved[c][i];
        }
    }
    barrier(FENCES);
    for (int row = top + STRIP + own; row < n; row += GROUP_SIZE) {
        T x[STRIP];
        EACH_IN_STRIP(c) x[c] = c < width ? strip[c * n + row] : ZERO;
        UNROLL_BY(4)
        for (int j = 0; j < STRIP; ++j) {
            const T times = -panel[j * n + row];
            EACH_IN_STRIP(c) x[c] = multiply_add(times, s->upper[j][c], x[c]);
        }
        EACH_IN_STRIP(c) if (c < width) strip[c * n + row] = x[c];
    }
    barrier(FENCES);
}

/* Factor a strip whose diagonal starts in row `top`, in Crout's order: a pass over the rows writes
 * only its own column, and the one before, which it divides by its pivot. */
INLINE void factor_strip(
    __global T *strip, int width, __global int *swaps, __global int *failed, int top, int n,
    int steps, __local Shared *s)
{
    const int own = get_local_id(0);
    for (int j = 0; j < steps; ++j) {
        ulong bid = 0;
        for (int row = top + j + own; row < n; row += GROUP_SIZE) {
            T x = strip[j * n + row];
            if (j) {
                const T last = strip[(j - 1) * n + row];
                UNROLL_BY(4)
                for (int p = 0; p < j - 1; ++p)
                    x = multiply_add(-strip[p * n + row], s->upper[p][j], x);
                const T times = multiplier(last, s->upper[j - 1][j - 1]);
                x = multiply_add(-times, s->upper[j - 1][j], x);
                strip[(j - 1) * n + row] = times;
                strip[j * n + row] = x;
            }
            bid = max(bid, bid_of(x, row, row == top + j));
        }
        bid = highest_bid(bid, s->bids);
        if (own < width) {
            const int best = ROW_MASK - (bid & ROW_MASK);
            const T old = strip[own * n + top + j], chosen = strip[own * n + best];
            strip[own * n + best] = old;
            s->pivot_row[own] = chosen;
            if (own == j) {
                swaps[top + j] = best;
                if (failed && is_zero(chosen))
                    *failed = 1;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < width) {
            T x = s->pivot_row[own];
            if (own > j)
                EACH_IN_STRIP(p) if (p < j)
                    x = multiply_add(-s->pivot_row[p], s->upper[p][own], x);
            strip[own * n + top + j] = s->upper[j][own] = x;
        }
        barrier(FENCES);
    }
    REJOIN;
    if (steps)
        for (int row = top + steps + own; row < n; row += GROUP_SIZE) {
            __global T *const last = strip + (steps - 1) * n + row;
            *last = multiplier(*last, s->upper[steps - 1][steps - 1]);
        }
}

/* One step in the block of columns from `begin` to `end`. The strip before column `first` is
 * factored, unless the block starts there. The first `strips` groups of each matrix apply it to a
 * strip each, and the very first goes on to factor its own. The other groups only repeat its swaps,
 * in the block's earlier columns and beyond the block. */
BLOCKED_KERNEL void lu_step(
    __global T *work, __global int *swaps, __global int *failed, const Args args)
{
    __local Shared shared;
    const uint groups = args.per_matrix, group = (uint)get_group_id(0) % groups;
    const long matrix = (uint)get_group_id(0) / groups;
    const int n = args.order, top = args.first - STRIP;
    work += matrix * args.columns * n;
    swaps += matrix * n;

    if (group < args.strips) {
        const long column = args.first + (long)group * STRIP;
        const int width = min(args.end - column, (long)STRIP);
        const int steps = group ? 0 : clamp(n - (int)args.first, 0, STRIP);
        __global T *const strip = work + column * n;
        if (args.first > args.begin)
            update_strip(strip, width, work + (long)top * n, swaps, top, n, &shared);
        factor_strip(strip, width, swaps, failed, args.first, n, steps, &shared);
        REJOIN;
    } else {
        long column = args.begin + (group - args.strips) * GROUP_SIZE + get_local_id(0);
        column += column < top ? 0 : args.end - top;
        if (column < args.columns)
            for (int row = top; row < top + STRIP; ++row) {
                __global T *const x = work + column * n;
                const T old = x[row];
                x[row] = x[swaps[row]];
                x[swaps[row]] = old;
            }
    }
}
