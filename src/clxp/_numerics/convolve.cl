/* Output m is the sum over k of signal[start + m + k] * taps[k], for the samples that exist.
 * If both have several rows, the sum is over those too, and all of its samples exist. */
#define SAMPLE(n) signal[args->signal_offset + (n) * args->signal_step]
#define TAP(k) taps[args->taps_offset + (k) * args->taps_step]
#define NEXT_ROW signal += args->signal_row, taps += args->taps_row

#if KIND == KIND_COMPLEX
#define IS_FINITE(z) (isfinite(z.x) && isfinite(z.y))
#define IS_LOST(z) (z.x != z.x && z.y != z.y)
#elif KIND == KIND_FLOAT
#define IS_FINITE(x) isfinite(x)
#define IS_LOST(x) ((x) != (x))
#else
#define IS_FINITE(x) true
#define IS_LOST(x) false
#endif

/* Add the terms of output m from tap `first` to before `last`, one by one. */
OPAQUE T one_output(__global const T *signal, __global const T *taps, const Args *args, long m,
                    long first, long last)
{
    const long at = args->start + m, end = min(last, args->samples - at);
    T sum = ZERO;
    for (long k = max(first, -at); k < end && !IS_LOST(sum); ++k)
        sum = multiply_add(SAMPLE(at + k), TAP(k), sum);
    return sum;
}

/* Tiles take a missing sample for zero, which an infinite tap turns into NaN. */
INLINE T without_padding(T sum, __global const T *signal, __global const T *taps, const Args *args,
                         long m, long first, long last)
{
    const long at = args->start + m;
    if (IS_FINITE(sum) || (at + first >= 0 && at + last <= args->samples))
        return sum;
    return one_output(signal, taps, args, m, first, last);
}

#if COLLECTS
/* Transforms have made the outputs already: `per_block` in each row of `blocks`. Their rounding
 * errors are a few units in the last place of the row's peak, so a faint output is in doubt, and a
 * tile with several such is added up directly. A lone one is a sum that cancels, in any method. */
#define NOISE (8 * REAL_EPSILON)
#define FAINT (BITS == 64 ? 0x1p-26f : 0x1p-16f)
#define MOST_DOUBTS 7

/* Store the output at `column`, which may lie beyond `row`, and return the doubts that it raises. */
INLINE int collect(__global const T *blocks, __global const REAL *peaks, __global T *out,
                   const Args *args, long row, long column)
{
    for (; column >= args->per_block; column -= args->per_block)
        ++row;
    const T sum = blocks[args->blocks_offset + row * args->block + column];
#if KIND == KIND_COMPLEX
    const REAL size = fmax(fabs(sum.x), fabs(sum.y));
#else
    const REAL size = fabs(sum);
#endif
    const REAL peak = peaks[args->peaks_offset + row];
    *out = size <= NOISE * peak ? ZERO : sum;
    return isfinite(peak) ? size < FAINT * peak : MOST_DOUBTS + 1;
}
#endif
