/* A short reduction in one work-item. It has a state for each of the lanes that fold_gpu.cl would
 * use, and merges them as they would, so the result has the same bits. */
INLINE Results fold_alone(BUFFERS, ARGS, const INDEX *at, bool packed)
{
    State states[NESTED_LANES];
    each_inputs in[PACK];
#pragma unroll
    for (int term = 0; term < NESTED_TERMS; ++term) {
        if (!packed)
            in[term % PACK] = each_read(PASS, at, term, 0, 1);
        else if (term % PACK == 0)
            read_packed(PASS, at, term, in);
        const int lane = term % NESTED_LANES, step = term / NESTED_LANES;
        const each_outputs out = each_compute(args, in[term % PACK]);
        states[lane] = accumulate(step ? states[lane] : identity(), out.term, step);
        if (term + NESTED_LANES >= NESTED_TERMS)
            states[lane] = close_block(states[lane], lane, NESTED_LANES);
    }
#pragma unroll
    for (int half_way = NESTED_LANES / 2; half_way > 0; half_way /= 2) {
#pragma unroll
        for (int lane = 0; lane < NESTED_LANES / 2; ++lane) {
            if (lane < half_way)
                states[lane] = combine(states[lane], states[lane + half_way]);
        }
    }
    return finish(states[0]);
}

INLINE Results nested(BUFFERS, ARGS, const INDEX *at)
{
    if (NESTED_TERMS % PACK == 0 && can_pack(PASS, at, 0))
        return fold_alone(PASS, at, true);
    return fold_alone(PASS, at, false);
}
