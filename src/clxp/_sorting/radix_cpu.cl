/* The counting and moving of radix.cl, with one work-item per span. Digits are worked out with
 * vectors, a batch at a time, so that little is left to do for each element. */
#define BATCH 256

/* Return the bits in which the batch's keys differ from `model`. */
INLINE Key find_digits(__global const Key *in, int size, Key flip, int shift, Key model,
                       uchar *digits)
{
    Keys differing = 0;
    int i = 0;
    for (; i + 16 <= size; i += 16) {
        const Keys keys = keys_of(vload16(0, in + i), flip);
        differing |= keys ^ model;
        vstore16(convert_uchar16(keys >> (Key)shift), 0, digits + i);
    }
    for (; i < size; ++i) {
        differing.s0 |= key_of(in[i], flip) ^ model;
        digits[i] = DIGIT_OF(in[i]);
    }
    differing.lo |= differing.hi;
    differing.s0123 |= differing.s4567;
    return differing.s0 | differing.s1 | differing.s2 | differing.s3;
}

CPU_KERNEL void radix_count(COUNT_PARAMETERS)
{
    OPEN_COUNT;
    /* With one table, a run of equal digits would make each increment wait for the last. */
    POSITION tables[4][DIGITS + 16];
    EACH_DIGIT tables[0][digit] = tables[1][digit] = tables[2][digit] = tables[3][digit] = 0;
    const Key model = key_of(source[args.offset], flip);
    Key differing = 0;
    for (long start = begin; start < end; start += BATCH) {
        const int size = min(end - start, (long)BATCH);
        uchar digits[BATCH];
        differing |= find_digits(in + start, size, flip, shift, model, digits);
        int i = 0;
        for (; i + 4 <= size; i += 4) {
            ++tables[0][digits[i]], ++tables[1][digits[i + 1]];
            ++tables[2][digits[i + 2]], ++tables[3][digits[i + 3]];
        }
        for (; i < size; ++i)
            ++tables[0][digits[i]];
    }
    EACH_DIGIT counts[group * DIGITS + digit] =
        tables[0][digit] + tables[1][digit] + tables[2][digit] + tables[3][digit];
    if (!args.pass)
        note_varying(varying, differing);
}

CPU_KERNEL void radix_move(MOVE_PARAMETERS)
{
    OPEN_MOVE(get_group_id(0));
    POSITION next[DIGITS], lower = 0;
    EACH_DIGIT {
        next[digit] = lower + EARLIER(digit);
        lower += totals[row * DIGITS + digit];
    }
    for (long start = begin; start < end; start += BATCH) {
        const int size = min(end - start, (long)BATCH);
        uchar digits[BATCH];
        find_digits(in + start, size, flip, shift, 0, digits);
        for (int i = 0; i < size; ++i) {
            const POSITION place = next[digits[i]]++;
            if (moves_keys)
                out[place] = in[start + i];
#if WITH_POSITIONS
            moved_origins[row_start + place] = ORIGIN(start + i);
#endif
        }
    }
}
