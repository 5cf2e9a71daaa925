/* The loops that fold terms. Every kernel that reduces uses these, so all add in one order. */

#if HELD

/* As `fold` below, for a whole row. Unrolled in full, it leaves the carried terms in registers. A
 * step past the end of the row takes the first term again, and drops it. */
INLINE State fold_held(BUFFERS, ARGS, Carried *carried, const INDEX *base, int lane)
{
    State total = identity(), state = total;
    each_inputs in[BATCH];
#pragma unroll
    for (int step = 0; step < HELD; ++step) {
        if (step % BATCH == 0) {
#pragma unroll
            for (int l = 0; l < BATCH; ++l) {
                LOCATE_TERM(HAS_TERM(step + l) ? TERM(step + l) : lane);
                in[l] = each_read(PASS, at, j, 0, 1);
            }
        }
        const each_outputs out = each_compute(args, in[step % BATCH]);
        if (HAS_TERM(step)) {
            LOCATE_TERM(TERM(step));
            each_write(PASS, at, j, 0, 1, out);
            state = accumulate(state, out.term, step % BLOCK);
        }
        const int first = step - step % BLOCK;
        if ((step == first + BLOCK - 1 || step == HELD - 1) && HAS_TERM(first)) {
            state = close_block(state, TERM(first), ROW_LANES);
            total = first ? combine(total, state) : state;
            state = identity();
        }
    }
    return total;
}

#else

/* Take in `count` terms of a block, from its `first` step on. Their loads overlap. */
INLINE State fold_steps(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX block, int pace,
                        State state, int first, int count)
{
#pragma unroll
    for (int l = 0; l < count; ++l) {
        LOCATE_TERM(block + (first + l) * pace);
        const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, 1));
        each_write(PASS, at, j, 0, 1, out);
        state = accumulate(state, out.term, first + l);
    }
    return state;
}

/* Fold every `pace`-th term from `begin` to before `end`, in one block out of every `chunks`. */
INLINE State fold(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX begin, INDEX end,
                  int pace, INDEX chunks)
{
    const int log_pace = 31 - clz(pace);
    State total = identity();
    for (INDEX block = begin; block < end; block += BLOCK * pace * chunks) {
        const int size = min((end - block + pace - 1) >> log_pace, (INDEX)BLOCK);
        State state = identity();
        UNROLL_BY(1)
        for (int step = 0; step + UNROLL <= size; step += UNROLL)
            state = fold_steps(PASS, carried, base, block, pace, state, step, UNROLL);
#pragma unroll
        for (int count = UNROLL / 2; count > 0; count /= 2) {
            if (size & count)
                state = fold_steps(PASS, carried, base, block, pace, state, size & -2 * count, count);
        }
        state = close_block(state, block, pace);
        total = block == begin ? state : combine(total, state);
    }
    return total;
}

#endif

/* NVIDIA's work-items pass small states within a warp of 32, without memory or barriers. */
#if ON_NVIDIA && GROUP_SIZE >= 32
#define WARP (sizeof(State) <= 64 ? 32 : 1)

/* Return the state of work-item `source` of the warp. All of the warp must call this. */
INLINE State shuffled(State own, int source)
{
    union { State state; uint words[(sizeof(State) + 3) / 4]; } both = {own};
#pragma unroll
    for (int k = 0; k < (sizeof(State) + 3) / 4; ++k)
        asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(both.words[k]) : "r"(source));
    return both.state;
}
#else
#define WARP 1
INLINE State shuffled(State own, int source) { return own; }
#endif

/* Combine the states of a result's lanes, which lie `1 << shift` work-items apart, in lane 0. */
INLINE State combine_lanes(__local State *shared, State total, int lane, int lanes, int shift)
{
    const int item = get_local_id(0);
    int half_way = lanes / 2;
    /* Each round writes slots that no earlier round read, so one barrier per round is enough. */
    for (; half_way << shift >= WARP; half_way /= 2) {
        if (lane >= half_way && lane < 2 * half_way)
            shared[item] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < half_way)
            total = combine(total, shared[item + (half_way << shift)]);
    }
    REJOIN;
    if (lane << shift < WARP) {
        for (; half_way > 0; half_way /= 2)
            total = combine(total, shuffled(total, item + (half_way << shift)));
    }
    return total;
}
