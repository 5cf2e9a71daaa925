/* Take the outputs from circular convolutions: `per_block` from each, which lie `block` apart.
 * One value that is not finite spoils a whole transform, so such outputs are added up directly. */
SPAN_KERNEL void convolve_collect(__global const T *signal, __global const T *taps,
                                  __global const T *blocks, __global T *out, const Args args)
{
    long start = SPAN_START / args.per_block, shift = args.blocks_offset;
    shift += start * (args.block - args.per_block), start *= args.per_block;
    EACH_OF_SPAN(m) {
        for (; m - start >= args.per_block; start += args.per_block)
            shift += args.block - args.per_block;
        T sum = blocks[m + shift];
        if (!IS_FINITE(sum)) {
            const Args own = args;
            sum = one_output(signal, taps, &own, m, 0, args.taps);
        }
        out[m] = sum;
    }
}
