/* LU factors of matrices that fit in local memory, and substitution with them. */

#if SPECIALISED
#define ORDER LONGEST
#else
#define ORDER ((int)args.order)
#endif

/* Unrolled in full, the unknowns stay in registers. But a CPU's compiler would take minutes, and
 * complex numbers make the code four times as long. */
#if SPECIALISED && !ON_CPU && (KIND != KIND_COMPLEX || LONGEST <= 16)
#define EACH(i, from, to) UNROLLED for (int i = 0; i < LONGEST; ++i) if (i >= (from) && i < (to))
#else
#define EACH(i, from, to) UNROLL_BY(1) for (int i = from; i < (to); ++i)
#endif

/* A group factors a matrix, with a work-item per row. Row i of the factors, which are in C order,
 * comes from row origins[i], and step i swaps row i with row swaps[i]. */
__kernel __attribute__((reqd_work_group_size(LONGEST, 1, 1))) void lu_small(
    __global const T *source, __global T *factors, __global int *origins, __global int *swaps,
    __global int *failed, const Args args)
{
    __local T a[LONGEST][LONGEST | 1];
    const int n = args.order, own = get_local_id(0);
    const long matrix = get_group_id(0);
    /* Spare work-items repeat the last column: PoCL miscompiles a test for them between barriers. */
    source += args.a_offset + matrix * args.a_matrix + min(own, n - 1) * args.a_column;
    for (int i = 0; i < n; ++i)
        a[i][own] = source[i * args.a_row];
    barrier(CLK_LOCAL_MEM_FENCE);

    int place = own, partner = own; /* where row `own` of the source is now; swaps[own] */
    for (int j = 0; j < n; ++j) {
        int best = j;
        REAL largest = pivot_size(a[j][j]);
        for (int i = j + 1; i < n; ++i) {
            const REAL size = pivot_size(a[i][j]);
            best = size > largest ? i : best;
            largest = size > largest ? size : largest;
        }
        place = place == j ? best : place == best ? j : place;
        partner = own == j ? best : partner;
        barrier(CLK_LOCAL_MEM_FENCE);
        const T old = a[j][own];
        a[j][own] = a[best][own];
        a[best][own] = old;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own > j && own < n) {
            const T times = a[own][j] = multiplier(a[own][j], a[j][j]);
            for (int c = j + 1; c < n; ++c)
                a[own][c] = eliminated(a[own][c], times, a[j][c]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    REJOIN;

    if (own < n) {
        for (int i = 0; i < n; ++i)
            factors[(matrix * n + i) * n + own] = a[i][own];
        origins[matrix * n + place] = own;
        swaps[matrix * n + own] = partner;
        if (failed && is_zero(a[own][own]))
            *failed = 1;
    }
}

/* A work-item solves for one column of `b`, or of the identity if there is no `b`. A group takes
 * 2^log_width columns of each of its matrices. */
GPU_KERNEL void lu_substitute(
    __global const T *restrict factors, __global const int *restrict origins,
    __global const T *restrict b, __global T *restrict target, const Args args)
{
    const uint group = get_group_id(0), across = args.across, shift = args.log_width;
    const int own = get_local_id(0);
    const long matrix = (long)(group / across) * (GROUP_SIZE >> shift) + (WIDE ? 0 : own >> shift);
    const long column = (long)(group % across) * GROUP_SIZE + (WIDE ? own : own % (1 << shift));
    if (matrix >= args.count || column >= args.columns)
        return;
    factors += matrix * ORDER * ORDER;
    origins += matrix * ORDER;
    target += matrix * ORDER * args.columns + column;

    T x[LONGEST];
    if (b) {
        b += args.b_offset + matrix * args.b_matrix + column * args.b_column;
        EACH(i, 0, ORDER) x[i] = b[origins[i] * args.b_row];
    } else {
        EACH(i, 0, ORDER) x[i] = origins[i] == column ? ONE : ZERO;
    }
    EACH(i, 0, ORDER) {
        T sum = x[i];
        EACH(j, 0, i) sum = multiply_add(-factors[i * ORDER + j], x[j], sum);
        x[i] = sum;
    }
    EACH(back, 0, ORDER) {
        const int i = ORDER - 1 - back;
        T sum = x[i];
        EACH(j, i + 1, ORDER) sum = multiply_add(-factors[i * ORDER + j], x[j], sum);
        target[i * args.columns] = x[i] = quotient(sum, factors[i * ORDER + i]);
    }
}
