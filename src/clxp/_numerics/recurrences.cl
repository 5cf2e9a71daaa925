/* Each step needs all of the one before, so one group takes those of a polynomial in turn. */
#define EACH_BELOW(k, end) for (long k = get_local_id(0); k < (end); k += GROUP_SIZE)

/* Multiply by one linear factor after the other. The two buffers take turns, and `out` is last. */
SPAN_KERNEL void from_roots(__global const T *roots, __global T *spare, __global T *out,
                            const Args args)
{
    for (long degree = 1; degree <= args.size; ++degree) {
        const bool to_out = (args.size - degree) % 2 == 0;
        __global T *old = to_out ? spare : out, *product = to_out ? out : spare;
        const T root = roots[args.a_offset + (degree - 1) * args.a_step];
        EACH_BELOW(k, degree + 1) {
            const T kept = !k ? ONE : k < degree ? old[k] : ZERO;
            product[k] = !k ? kept : kept - (k == 1 ? root : multiply(root, old[k - 1]));
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

/* Divide by a polynomial whose first coefficient is `1 / scale`. The first `steps` elements of
 * `out` become the quotient over `scale`, and the others the remainder. */
SPAN_KERNEL void long_division(__global const T *dividend, __global const T *divisor,
                               __global const T *scale, __global T *out, const Args args)
{
    dividend += (long)get_group_id(0) * args.a_row, out += get_group_id(0) * args.size;
    EACH_BELOW(k, args.size)
        out[k] = dividend[args.a_offset + k * args.a_step];
    for (long done = 0; done < args.steps; ++done) {
        barrier(CLK_GLOBAL_MEM_FENCE);
        const T digit = multiply(out[done], scale[args.scale_offset]);
        EACH_BELOW(k, args.size - args.steps)
            out[done + 1 + k] -= multiply(digit, divisor[args.b_offset + (k + 1) * args.b_step]);
    }
}
