/* Turns the Q R of a panel, `rows` by `columns`, into one block reflector I - Y T Y^H, which matrix
 * products can apply (Ballard and others, "Reconstructing Householder vectors from tall-skinny QR").
 *
 * With signs S that keep every pivot at 1 or more, Q - [S; 0] = Y U, and T = -U S Y1^-H, where Y1 is
 * the top of Y. Y takes the panel's place in `work`, which begins in row and column `left`. The same
 * columns of `results`, the whole R of `order` columns, get what lies above the panel, then S R, then
 * zeros. Each of a matrix's `chunks` groups factors the top for itself, then solves its rows. */

#define LU(i, j) lu[(i) * (WIDEST + 1) + (j)]
#define EACH_COLUMN(j) IN_REGISTERS for (int j = 0; j < WIDEST; ++j) if (j < n)

GROUP_KERNEL void qr_panel(
    __global const T *bases, __global const T *triangles, __global T *work, __global T *couplings,
    __global T *results, const Args args)
{
    __local T lu[WIDEST * (WIDEST + 1)], inverses[WIDEST];
    __local REAL signs[WIDEST];
    const long matrix = get_group_id(0) / args.chunks, chunk = get_group_id(0) % args.chunks;
    const int id = get_local_id(0), n = args.columns;
    __global const T *q = bases + matrix * args.rows * n;

    for (int e = id; e < n * n; e += GROUP_SIZE)
        LU(e / n, e % n) = q[e];
    barrier(CLK_LOCAL_MEM_FENCE);
    /* The diagonal is left without its sign, and the columns of Y1 without their division. */
    for (int j = 0; j < n; ++j) {
        const REAL sign = real_part(LU(j, j)) < 0 ? 1 : -1;
        const T inverse = inverse_of(LU(j, j) - from_real(sign));
        if (id == 0)
            signs[j] = sign, inverses[j] = inverse;
        for (int e = (j + 1) * WIDEST + id; e < n * WIDEST; e += GROUP_SIZE) {
            const int i = e / WIDEST, c = e % WIDEST;
            if (c > j && c < n)
                LU(i, c) = multiply_add(-multiply(LU(i, j), inverse), LU(j, c), LU(i, c));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    REJOIN;

    const long row = chunk * GROUP_SIZE + id;
    results += matrix * args.order * args.order + args.left;
    for (long e = row; e < args.order * WIDEST; e += args.chunks * GROUP_SIZE) {
        const long i = e / WIDEST - args.left;
        const int j = e % WIDEST;
        if (j < n) {
            results[e / WIDEST * args.order + j] = i < 0 ? work[STRIDED(matrix, i, j)]
                : i <= j ? triangles[(matrix * n + i) * n + j] * signs[i] : ZERO;
        }
    }

    T y[WIDEST];
    if (row < n) {
        for (int j = 0; j < n; ++j) {
            work[STRIDED(matrix, row, j)] =
                j < id ? multiply(LU(id, j), inverses[j]) : j == id ? ONE : ZERO;
        }
        EACH_COLUMN(j) {
            T t = j < id ? ZERO : from_real(j == id) - LU(id, j) * signs[j];
            IN_REGISTERS for (int i = 0; i < j; ++i)
                t = multiply_add(-y[i], conjugate(LU(j, i)), t);
            couplings[(matrix * n + id) * n + j] = t;
            y[j] = multiply(t, conjugate(inverses[j]));
        }
    } else if (row < args.rows) {
        EACH_COLUMN(j) {
            T rest = q[row * n + j];
            IN_REGISTERS for (int i = 0; i < j; ++i)
                rest = multiply_add(-y[i], LU(i, j), rest);
            work[STRIDED(matrix, row, j)] = y[j] = multiply(rest, inverses[j]);
        }
    }
}

/* Adds up the `chunks` parts of each of `rows` products, which have `columns` elements each. */
GROUP_KERNEL void qr_add_parts(__global const T *parts, __global T *totals, const Args args)
{
    const long at = get_global_id(0), matrix = at / args.columns;
    if (matrix >= args.rows)
        return;
    parts += matrix * args.chunks * args.columns + at % args.columns;
    T total = ZERO;
    for (long chunk = 0; chunk < args.chunks; ++chunk)
        total += parts[chunk * args.columns];
    totals[at] = total;
}
