/* From the states in which chunks end if they start at rest, to those in which they really start.
 *
 * Over one chunk, the STATES real states s become M s + v, where v is that end from rest. A work-
 * item takes FAN neighbouring chunks of a line, which are one chunk of the level above. On the way
 * up it writes their v to `above`. On the way down it `spreads`: it starts from `above`, or at rest
 * unless it `has_above`, and replaces each v by the start of its chunk. A line's last v is never
 * read.
 *
 * In a narrow-band filter the terms of M s are many times their sum, and the filter amplifies an
 * error of that sum as many times again. So M comes as pairs of a high and a low part, and the sums
 * have twice the working precision. A state then has one rounding, as after any other sample. */
#if STATES <= 8 && !ON_CPU
#define ROWS_AT_ONCE STATES
#else
#define ROWS_AT_ONCE 1
#endif
#define EACH_STATE(j) _Pragma("unroll") for (int j = 0; j < STATES; ++j)

INLINE REAL carried(__global const REAL *row, int reach, const REAL *s, REAL v)
{
    REAL total = v, error = 0, unbounded = 0;
    EACH_STATE(j) {
        const REAL high = row[2 * j], own = isfinite(s[j]) ? s[j] : 0, product = high * own;
        error += fma(row[2 * j + 1], own, fma(high, own, -product));
        ADD_EXACTLY(total, error, product)
        /* Infinities and NaN never fade, even where M has underflowed. */
        unbounded += j < reach && !isfinite(s[j]) ? copysign((REAL)1, high) * s[j] : 0;
    }
    return CORRECTED(total, error) + unbounded;
}

SPAN_KERNEL void carry(__global const REAL *table, __global REAL *states, __global REAL *above,
                       const Args args)
{
    const long groups = (args.chunks + FAN - 1) / FAN;
    EACH_OF_SPAN(number) {
        const long row = number / args.inner, outer = row / groups;
        const long first = (row - outer * groups) * FAN;
        const int count = min(args.chunks - first, (long)FAN);
        if (!args.spreads && first + count == args.chunks)
            continue;
        __global REAL *v =
            states + ((outer * args.chunks + first - row) * args.inner + number) * STATES;
        const long own = args.above_offset * PARTS + number * STATES;
        REAL s[STATES], next[STATES];
        EACH_STATE(j) next[j] = s[j] = args.spreads && args.has_above ? above[own + j] : 0;
        for (int chunk = 0; chunk < count; ++chunk, v += args.inner * STATES) {
            if (chunk < count - args.spreads) {
                EACH_STATE(j) next[j] = v[j];
                /* A section depends on no later one. */
                UNROLL_BY(ROWS_AT_ONCE) for (int i = 0; i < STATES; ++i)
                    next[i] = carried(table + args.table_offset + 2 * STATES * i,
                                      (i / PER_SECTION + 1) * PER_SECTION, s, next[i]);
            }
            EACH_STATE(j) {
                if (args.spreads)
                    v[j] = s[j];
                s[j] = next[j];
            }
        }
        if (!args.spreads)
            EACH_STATE(j) above[own + j] = s[j];
    }
}
