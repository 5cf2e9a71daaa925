/* Small products, and those of little depth, straight from memory. */

INLINE void one_element(__global const T *a, __global const T *b, __global T *c, const Args *args,
                        Offsets at, long row, long column)
{
    a += at.a + row * args->a_row;
    b += at.b + column * args->b_column;
    T sum = ZERO;
    for (long k = 0; k < args->depth; ++k, a += args->a_column, b += args->b_row) {
        sum = multiply_add(conjugate_if(*a, args->a_conjugate), conjugate_if(*b, args->b_conjugate),
                           sum);
    }
    deliver(c + (at.c + row * args->c_row + column * args->c_column), sum, args->subtract);
}

#if BY_ROWS

/* Each work-item takes `span` rows of the stacked results. */
CPU_KERNEL void matmul_direct(__global const T *a, __global const T *b, __global T *c,
                              KERNEL_ARGS)
{
    BIND_ARGS;
    const long first = get_global_id(0) * args->span;
    long number = first / args->rows, row = first % args->rows;
    for (long left = min(args->span, args->products * args->rows - first); left; ++number, row = 0) {
        const Offsets at = offsets_of(args, number);
        for (; row < args->rows && left; ++row, --left) {
            for (long column = 0; column < args->columns; ++column)
                one_element(a, b, c, args, at, row, column);
        }
    }
}

#else

/* Each work-item takes one element. */
GPU_KERNEL void matmul_direct(__global const T *a, __global const T *b, __global T *c,
                              KERNEL_ARGS)
{
    BIND_ARGS;
    const long item = get_global_id(0), line = item / args->columns, number = line / args->rows;
    if (number < args->products) {
        one_element(a, b, c, args, offsets_of(args, number), line - number * args->rows,
                    item - line * args->columns);
    }
}

#endif
