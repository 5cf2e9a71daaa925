/* Filtering at `up` times the rate of a signal, of which only every `down`-th output is made.
 * Output m lies `(skipped + m) * down` steps of that rate after sample `start`. The whole samples
 * in that give the first of `taps` samples to add up, and the remainder gives the row of weights.
 * Samples that do not exist are left out. The signal has the axes (outer, length, inner). */

INLINE T one_sum(__global const T *line, __global const T *row, const Args *args, long at)
{
    const long first = max(-at, 0L);
    const int count = clamp(args->length - at, 0L, args->taps) - min(first, args->taps);
    line += (at + first) * args->step, row += first * args->weights_step;
#if GROUP_SIZE == 1 && KIND == KIND_FLOAT
    /* On a CPU both are contiguous. The last vector overlaps the one before it. */
    if (count >= 8) {
        typedef JOIN(REAL, 8) Lanes;
        const JOIN(SIGNED, 8) lanes = (JOIN(SIGNED, 8))(7, 6, 5, 4, 3, 2, 1, 0);
        const Lanes tail = vload8(0, line + count - 8) * vload8(0, row + count - 8);
        Lanes sums = select((Lanes)0, tail, lanes < (SIGNED)(count % 8));
        for (int k = 0; k < count / 8; ++k)
            sums = fma(vload8(k, line), vload8(k, row), sums);
        const JOIN(REAL, 4) four = sums.lo + sums.hi;
        return (four.x + four.z) + (four.y + four.w);
    }
#endif
    T sum = ZERO;
    UNROLL_BY(4) for (int k = 0; k < count; ++k, line += args->step, row += args->weights_step)
        sum = multiply_add(*line, *row, sum);
    return sum;
}

SPAN_KERNEL void polyphase(__global const T *signal, __global const T *weights, __global T *out,
                           const Args args)
{
    const INDEX inner = args.inner, outputs = args.outputs, up = args.up, down = args.down;
    signal += args.offset, weights += args.weights_offset;
    long at = 0, left = 0;
    INDEX phase = 0;
    __global const T *line = signal;
    EACH_OF_SPAN(number) {
        /* A CPU goes along its line without dividing. */
        if (GROUP_SIZE == 1 && left) {
            at += args.whole_steps, phase += args.phase_step;
            if (phase >= up)
                phase -= up, ++at;
        } else {
            const INDEX row = inner == 1 ? number : (INDEX)number / inner;
            const INDEX outer = row < outputs ? 0 : row / outputs, m = row - outer * outputs;
            const INDEX rounds = (m + (INDEX)args.skipped) / up;
            const INDEX rest = (m + (INDEX)args.skipped - rounds * up) * down, whole = rest / up;
            line = signal + outer * args.outer_step + (number - row * inner) * args.inner_step;
            at = args.start + rounds * args.down + whole, phase = rest - whole * up;
            left = outputs - m;
        }
        --left;
        out[number] = one_sum(line, weights + phase * args.weights_row, &args, at);
    }
}
