/* The loops that fold terms. Every kernel that reduces uses these, so all add in one order. */

#if ALONG_ROWS

/* Fold terms `begin` to `end` of one result. Term r goes to lane r % WIDTH however the reduced
 * loops divide the terms, so a vector that crosses the end of a loop is taken in parts. */
INLINE State fold_row(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX begin, INDEX end)
{
    const INDEX length = args->shape[EACH_AXIS];
    const bool nested = RANK - KEPT > 1;
    INDEX outer = nested && begin ? begin / length : 0, j = begin - outer * length;
    LOCATE(at, base[k], KEPT, EACH_AXIS, outer);
    State total = identity();
    for (INDEX block = begin; block < end; block += BLOCK * WIDTH) {
        const int size = end - block < BLOCK * WIDTH ? end - block : BLOCK * WIDTH;
        State state = identity();
        for (int done = 0; done < size;) {
            const int first = nested ? done % WIDTH : 0;
            int count = size - done < WIDTH - first ? size - done : WIDTH - first;
            if (nested && length - j < count)
                count = length - j;
            const each_outputs out = each_compute(args, each_read(PASS, at, j - first, first, count));
            each_write(PASS, at, j - first, first, count, out);
            const State next = accumulate(state, out.term, (uint)done / WIDTH);
            if (EXPECT(count == WIDTH, 1))
                state = next;
            else
                state = choose_lanes(first, count, next, state);
            done += count;
            j += count;
            if (nested && j == length) {
                j = 0;
                EACH_ACCESS at[k] = base[k];
                advance(args, at, KEPT, EACH_AXIS, ++outer);
            }
        }
        state = close_block(state, block + LANE_NUMBERS, WIDTH);
        total = block == begin ? state : combine(total, state);
    }
    return total;
}

/* Fold the results from `left` to `right`, WIDTH at a time. Combining the lanes of two states at
 * once costs one `combine` per result, and leaves the results side by side in one vector. */
INLINE void fold(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX left, INDEX right,
                 INDEX begin, INDEX end, State *totals)
{
    for (INDEX j = left; j < right; j += WIDTH) {
        State states[WIDTH];
#pragma unroll 1
        for (int l = 0; l < WIDTH; ++l) {
            INDEX at[ACCESSES];
            EACH_ACCESS at[k] = base[k] + (j + l) * args->stride[THEN_AXIS].of[k];
            Carried own = of_lane(*carried, l);
            states[l] = j + l < right ? fold_row(PASS, &own, at, begin, end) : identity();
        }
        for (int pairs = WIDTH / 2; pairs > 0; pairs /= 2) {
#pragma unroll 1
            for (int l = 0; l < pairs; ++l)
                states[l] = combine_neighbours(states[2 * l], states[2 * l + 1]);
        }
        *totals++ = states[0];
    }
}

#else

/* Fold the results from `left` to `right`, one per lane, a block of terms at a time. */
INLINE void fold(BUFFERS, ARGS, Carried *carried, const INDEX *base, INDEX left, INDEX right,
                 INDEX begin, INDEX end, State *totals)
{
    for (INDEX block = begin; block < end; block += BLOCK) {
        const int size = end - block < BLOCK ? end - block : BLOCK;
        State *total = totals;
        for (INDEX j = left; j < right; j += WIDTH, ++total) {
            const int count = right - j < WIDTH ? right - j : WIDTH;
            State state = identity();
#pragma unroll 1
            for (int step = 0; step < size; ++step) {
                LOCATE(at, base[k], KEPT, RANK, block + step);
                const each_outputs out = each_compute(args, each_read(PASS, at, j, 0, count));
                each_write(PASS, at, j, 0, count, out);
                state = accumulate(state, out.term, step);
            }
            state = close_block(state, (VECTOR(long))block, 1);
            *total = block == begin ? state : combine(*total, state);
        }
    }
}

#endif
