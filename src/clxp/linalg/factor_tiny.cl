/* Stacks of tiny matrices in C order: a work-item holds one of ORDER x ORDER in its registers.
 * If STAGED, a group moves its matrices through local memory, so that accesses are coalesced. */

#define AREA (ORDER * ORDER)
#define EACH(i, from) UNROLLED for (int i = from; i < ORDER; ++i)
/* Loops with constant bounds unroll on every compiler. */
#define EACH_IF(i, condition) EACH(i, 0) if (condition)

#if STAGED

#define PITCH (AREA | 1)
#define EACH_STAGED(statement)                                                    \
    UNROLLED for (int step = 0; step < AREA; ++step) {                            \
        const int e = step * GROUP_SIZE + get_local_id(0);                        \
        __local T *const slot = stage + e / AREA * PITCH + e % AREA;              \
        if (e < present * AREA)                                                   \
            statement;                                                            \
    }
/* Declare `a`, this work-item's matrix. Work-items past the end repeat the group's last. */
#define READ_MATRIX                                                               \
    __local T stage[GROUP_SIZE * PITCH];                                          \
    const long matrix = get_global_id(0), first = get_group_id(0) * GROUP_SIZE;   \
    const int present = min(args.count - first, (long)GROUP_SIZE);                \
    EACH_STAGED(*slot = source[args.offset + first * AREA + e])                   \
    barrier(CLK_LOCAL_MEM_FENCE);                                                 \
    T a[ORDER][ORDER];                                                            \
    const int own = min((int)get_local_id(0), present - 1) * PITCH;               \
    EACH(i, 0) EACH(j, 0) a[i][j] = stage[own + i * ORDER + j];                   \
    barrier(CLK_LOCAL_MEM_FENCE)
#define RESULT(i, j) stage[get_local_id(0) * PITCH + (i) * ORDER + (j)]
#define WRITE_RESULTS             \
    barrier(CLK_LOCAL_MEM_FENCE); \
    EACH_STAGED(target[first * AREA + e] = *slot)

#else

#define READ_MATRIX                       \
    const long matrix = get_global_id(0); \
    if (matrix >= args.count)             \
        return;                           \
    T a[ORDER][ORDER];                    \
    EACH(i, 0) EACH(j, 0) a[i][j] = source[args.offset + matrix * AREA + i * ORDER + j]
#define RESULT(i, j) target[matrix * AREA + (i) * ORDER + (j)]
#define WRITE_RESULTS

#endif

#define EXCHANGE_IF(condition, type, x, y) \
    {                                      \
        const type old = x;                \
        x = condition ? y : old;           \
        y = condition ? old : y;           \
    }

/* Replace `a` by its LU factors, whose row i comes from row origin[i]. Step j changes the
 * determinant's sign if swapped[j]. */
INLINE void factor(T a[ORDER][ORDER], int origin[ORDER], bool swapped[ORDER])
{
    EACH(i, 0) origin[i] = i;
    EACH(j, 0) {
        /* Each larger row moves up in turn. Given one chosen row, NVIDIA's compiler would index the
         * matrix by it, and so keep it in memory. */
        swapped[j] = false;
        EACH_IF(i, i > j) {
            const bool larger = pivot_size(a[i][j]) > pivot_size(a[j][j]);
            EACH(c, 0) EXCHANGE_IF(larger, T, a[j][c], a[i][c])
            EXCHANGE_IF(larger, int, origin[j], origin[i])
            swapped[j] ^= larger;
        }
        EACH_IF(i, i > j) {
            a[i][j] = multiplier(a[i][j], a[j][j]);
            EACH_IF(c, c > j) a[i][c] = eliminated(a[i][c], a[i][j], a[j][c]);
        }
    }
}

INLINE void substitute(T a[ORDER][ORDER], T x[ORDER])
{
    EACH(i, 0) EACH_IF(j, j < i) x[i] = multiply_add(-a[i][j], x[j], x[i]);
    EACH(back, 0) {
        const int i = ORDER - 1 - back;
        EACH_IF(j, j > i) x[i] = multiply_add(-a[i][j], x[j], x[i]);
        x[i] = quotient(x[i], a[i][i]);
    }
}

#define FACTOR_MATRIX    \
    READ_MATRIX;         \
    int origin[ORDER];   \
    bool swapped[ORDER]; \
    factor(a, origin, swapped)

INLINE void report_singular(T a[ORDER][ORDER], __global int *failed)
{
    bool singular = false;
    EACH(i, 0) singular |= is_zero(a[i][i]);
    if (singular)
        *failed = 1;
}

/* A program holds only the kernel that is asked for, since unrolled code is slow to compile. */
#if defined(WITH_tiny_inverse)

GPU_KERNEL void tiny_inverse(
    __global const T *source, __global T *target, __global int *failed, const Args args)
{
    FACTOR_MATRIX;
    report_singular(a, failed);
    for (int c = 0; c < ORDER; ++c) {
        T x[ORDER];
        EACH(i, 0) x[i] = origin[i] == c ? ONE : ZERO;
        substitute(a, x);
        EACH(i, 0) RESULT(i, c) = x[i];
    }
    WRITE_RESULTS
}

#elif defined(WITH_tiny_solve)

GPU_KERNEL void tiny_solve(
    __global const T *source, __global const T *b, __global T *target, __global int *failed,
    const Args args)
{
    FACTOR_MATRIX;
    if (matrix >= args.count)
        return;
    report_singular(a, failed);
    b += args.b_offset + matrix * args.b_matrix;
    for (int c = 0; c < args.columns; ++c) {
        T x[ORDER];
        EACH(i, 0) x[i] = b[origin[i] * args.b_row + c * args.b_column];
        substitute(a, x);
        EACH(i, 0) target[(matrix * ORDER + i) * args.columns + c] = x[i];
    }
}

#elif defined(WITH_tiny_determinant)

GPU_KERNEL void tiny_determinant(
    __global const T *source, __global T *values, __global REAL *logarithms, const Args args)
{
    FACTOR_MATRIX;
    Determinant d = empty_product();
    EACH(i, 0) d = times_pivot(d, a[i][i], swapped[i]);
    if (matrix < args.count)
        write_determinant(d, values, logarithms, matrix);
}

#elif defined(WITH_tiny_cholesky)

GPU_KERNEL void tiny_cholesky(
    __global const T *source, __global T *target, __global int *failed, const Args args)
{
    READ_MATRIX;
    bool indefinite = false;
    EACH(j, 0) {
        const REAL square = real_part(a[j][j]), root = sqrt(square), scale = 1 / root;
        indefinite |= square <= 0;
        a[j][j] = from_real(root);
        EACH_IF(i, i > j) {
            a[i][j] *= scale;
            EACH_IF(c, c > j && c <= i)
                a[i][c] = multiply_add(-a[i][j], conjugate(a[c][j]), a[i][c]);
        }
    }
    if (indefinite)
        *failed = 1;
    EACH(i, 0) EACH(j, 0) RESULT(i, j) = j <= i ? a[i][j] : ZERO;
    WRITE_RESULTS
}

#endif
