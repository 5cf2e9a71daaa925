/* Each group scans one chunk of the terms of one tile of rows, with `lanes` work-items per row,
 * arranged as in reduce_gpu.cl. With several chunks, a first pass leaves the total of each but the
 * last in `partial`, so no group waits for another. Every step is a `combine`, so sums of floats are
 * compensated throughout.
 *
 * A CHAINED scan reads its terms only once. A group has one row, takes its whole chunk in one step,
 * and waits for the totals of earlier chunks. Its first pass only clears `partial`. */

#define WORDS ((int)(sizeof(State) + 3) / 4)
#define EACH_WORD _Pragma("unroll") for (int w = 0; w < WORDS; ++w)
typedef union { State state; uint words[WORDS]; } Words;

#if ON_NVIDIA
INLINE State from_lower_in_warp(State own, int distance)
{
    Words moved = {own};
    EACH_WORD asm volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(moved.words[w]) : "r"(distance));
    return moved.state;
}

/* As `scan_lanes`, for a row whose lanes fill whole warps. */
INLINE State scan_warps(__local State *shared, State own, int lane, int lanes, State *whole)
{
    const int item = get_local_id(0);
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        const State lower = from_lower_in_warp(own, distance);
        if (item % 32 >= distance)
            own = combine(lower, own);
    }
    const State in_warp = from_lower_in_warp(own, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item % 32 == 31)
        shared[item / 32] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    State before = identity();
    *whole = identity();
    for (int warp = 0; warp < lanes / 32; ++warp) {
        if (warp == lane / 32)
            before = *whole;
        *whole = combine(*whole, shared[(item - lane) / 32 + warp]);
    }
    return item % 32 ? combine(before, in_warp) : before;
}
#endif

/* Return the total of the earlier lanes of this work-item's row, and put that of all in `whole`. */
INLINE State scan_lanes(__local State *shared, State own, int lane, int lanes, int shift,
                        State *whole)
{
#if ON_NVIDIA
    if (!shift && lanes >= 32)
        return scan_warps(shared, own, lane, lanes, whole);
#endif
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

/* A chunk posts each word of a total beside its complement. In cleared memory, a pair that agrees
 * has the right value, in whichever order its halves arrive. */
#if ON_NVIDIA
#define POST(pair, value) *(volatile __global ulong *)(pair) = as_ulong(value)
#define PEEK(pair) as_uint2(*(volatile __global ulong *)(pair))
#else
#define POST(pair, value) atomic_xchg(pair, (value).x), atomic_xchg(pair + 1, (value).y)
#define PEEK(pair) (uint2)(atomic_or(pair, 0), atomic_or(pair + 1, 0))
#endif
#define POSTED(posts, chunk) (posts + 2 * (WORDS * (chunk) + w))

INLINE void post(__global uint *posts, INDEX chunk, State total)
{
    const Words own = {total};
    EACH_WORD POST(POSTED(posts, chunk), ((uint2)(own.words[w], ~own.words[w])));
}

INLINE State await(__global uint *posts, INDEX chunk)
{
    Words found;
    for (bool missing = true; missing;) {
        missing = false;
        EACH_WORD {
            const uint2 pair = PEEK(POSTED(posts, chunk));
            found.words[w] = pair.x;
            missing |= pair.x != ~pair.y;
        }
    }
    return found.state;
}

/* Return the total of the chunks before this one. Each posts its own total, but the last of every
 * LINK posts that of the row so far. So the order of the terms does not depend on timing. */
INLINE State look_back(__local State *shared, __global uint *posts, INDEX chunk, State whole)
{
    const int lane = get_local_id(0);
    const bool closes = chunk % LINK == LINK - 1;
    if (lane == 0 && !closes)
        post(posts, chunk, whole);
    State own = identity(), carry;
    for (INDEX other = max(chunk / LINK * LINK - 1, (INDEX)0) + lane; other < chunk; other += GROUP_SIZE)
        own = combine(own, await(posts, other));
    scan_lanes(shared, own, lane, GROUP_SIZE, 0, &carry);
    if (lane == 0 && closes)
        post(posts, chunk, combine(carry, whole));
    return carry;
}

/* Memory is fastest if neighbouring lanes move neighbouring terms, but a lane scans ITEMS terms in
 * a run. They change hands in `staged`, where a gap after each run spreads them over the banks. */
#define NTH_TERM(k) ((k) * lanes + lane)
#define STAGED(k) staged[(lane_zero + ((uint)NTH_TERM(k) / ITEMS << shift)) * (ITEMS + 1) + (uint)NTH_TERM(k) % ITEMS]

/* Run `statement` for each term of this lane, with the inputs of BATCH terms read ahead of it. Past
 * the end the last term repeats, which changes no result before it. */
#define IN_BATCHES(phase, full, statement)                                    \
    UNROLL_BY(UNROLL)                                                         \
    for (int done = 0; done < ITEMS; done += BATCH) {                         \
        phase##_inputs in[BATCH];                                             \
        UNROLL_BY(BATCH)                                                      \
        for (int b = 0; b < BATCH; ++b) {                                     \
            const INDEX j = start + NTH_TERM(done + b);                       \
            in[b] = phase##_read(PASS, at, full ? j : min(j, end - 1), 0, 1); \
        }                                                                     \
        UNROLL_BY(BATCH)                                                      \
        for (int b = 0; b < BATCH; ++b) {                                     \
            const INDEX j = start + NTH_TERM(done + b);                       \
            const bool real = full || (active && j < end);                    \
            statement                                                         \
        }                                                                     \
    }
#define EACH_TERM(phase, statement)                              \
    if (CHAINED && UNROLL > 1 && start + lanes * ITEMS <= end) { \
        IN_BATCHES(phase, true, statement)                       \
    } else {                                                     \
        IN_BATCHES(phase, false, statement)                      \
    }

GPU_KERNEL void scan(BUFFERS, __global State *restrict partial, KERNEL_ARGS)
{
    BIND_ARGS;
    __local State shared[GROUP_SIZE];
    __local Term staged[GROUP_SIZE * (ITEMS + 1)];
    const int item = get_local_id(0);
    const int lanes = CHAINED ? GROUP_SIZE : args->lanes, shift = CHAINED ? 0 : args->lane_shift;
    const int log_lanes = 31 - clz(lanes), slots = GROUP_SIZE >> log_lanes;
    const int lane = (item >> shift) & (lanes - 1), lane_zero = item - (lane << shift);
    const int slot = CHAINED ? 0 : shift ? item & (slots - 1) : item >> log_lanes;
    JOIN(u, INDEX) group = get_group_id(0);
#if CHAINED
    __global uint *posts = (__global uint *)partial;
    const INDEX all_posts = args->results * args->chunks;
    if (args->totals_only) {
        if (get_global_id(0) <= all_posts)
            EACH_WORD vstore2((uint2)0, 0, POSTED(posts, get_global_id(0)));
        return;
    }
    /* Groups are numbered as they start, so each waits only for groups that are running. */
    __local uint ticket;
    if (item == 0)
        ticket = atomic_inc(posts + 2 * WORDS * all_posts);
    barrier(CLK_LOCAL_MEM_FENCE);
    group = ticket;
#endif
    const INDEX chunk = group / args->tiles, row = (group - chunk * args->tiles) * slots + slot;
    const bool active = row < args->results;
    const INDEX begin = chunk * args->chunk, end = min(begin + args->chunk, args->shape[KEPT]);
    LOCATE(at, 0, 0, KEPT, active ? row : 0);

    State own = identity(), carry;
#if CHAINED
    const INDEX start = begin;
#else
    __global State *totals = partial + (active ? row : 0) * args->chunks;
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

    for (INDEX start = args->totals_only ? end : begin; start < end; start += lanes * ITEMS)
#endif
    {
        EACH_TERM(each,
            const each_outputs out = each_compute(args, in[b]);
            if (real)
                each_write(PASS, at, j, 0, 1, out);
            STAGED(done + b) = out.term;)
        barrier(CLK_LOCAL_MEM_FENCE);
        __local Term *run = staged + item * (ITEMS + 1);
        own = state_of(run[0]);
        for (int k = 1; k < ITEMS; ++k)
            own = combine(own, state_of(run[k]));
        State whole;
        own = scan_lanes(shared, own, lane, lanes, shift, &whole);
#if CHAINED
        carry = look_back(shared, posts + 2 * WORDS * row * args->chunks, chunk, whole);
#endif
        own = combine(carry, own);
        carry = combine(carry, whole);
        for (int k = 0; k < ITEMS; ++k) {
            own = combine(own, state_of(run[k]));
            run[k] = finish(own);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_TERM(then,
            if (real)
                then_write(PASS, at, j, 0, 1, then_compute(args, in[b], STAGED(done + b)));)
        REJOIN;
    }
}
