/* Output m is the sum over k of signal[start + m + k] * taps[k], for the samples that exist. */
#define SAMPLE(n) signal[args->signal_offset + (n) * args->signal_step]
#define TAP(k) taps[args->taps_offset + (k) * args->taps_step]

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
