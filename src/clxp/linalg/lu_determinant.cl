/* A work-item multiplies the pivots of one factored matrix. */
BLOCKED_KERNEL void lu_determinant(
    __global const T *factors, __global const int *swaps, __global T *values,
    __global REAL *logarithms, const Args args)
{
    const long matrix = get_global_id(0), n = args.order;
    if (matrix >= args.count)
        return;
    Determinant d = empty_product();
    UNROLL_BY(4)
    for (long i = 0; i < n; ++i)
        d = times_pivot(d, factors[(matrix * n + i) * n + i], swaps[matrix * n + i] != i);
    write_determinant(d, values, logarithms, matrix);
}
