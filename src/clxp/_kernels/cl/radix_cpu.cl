/* The counting and moving of radix.cl, with one work-item per span. */

CPU_KERNEL void radix_count(COUNT_PARAMETERS)
{
    OPEN_COUNT;
    /* With one table, a run of equal digits would make each increment wait for the last. */
    POSITION tables[4][DIGITS];
    EACH_DIGIT tables[0][digit] = tables[1][digit] = tables[2][digit] = tables[3][digit] = 0;
    const Key model = key_of(source[args.offset], flip);
    Key differing = 0;
    for (long i = begin; i < end; ++i) {
        differing |= key_of(in[i], flip) ^ model;
        ++tables[i & 3][DIGIT_OF(in[i])];
    }
    EACH_DIGIT counts[group * DIGITS + digit] =
        tables[0][digit] + tables[1][digit] + tables[2][digit] + tables[3][digit];
    if (!args.pass)
        note_varying(varying, differing);
}

CPU_KERNEL void radix_move(MOVE_PARAMETERS)
{
    OPEN_MOVE;
    POSITION next[DIGITS], lower = 0;
    EACH_DIGIT {
        next[digit] = lower + EARLIER(digit);
        lower += totals[row * DIGITS + digit];
    }
    for (long i = begin; i < end; ++i) {
        const Key bits = in[i];
        const POSITION place = next[DIGIT_OF(bits)]++;
        out[place] = bits;
#if WITH_POSITIONS
        moved_origins[row_start + place] = ORIGIN(i);
#endif
    }
}
