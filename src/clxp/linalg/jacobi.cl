/* Two-sided Jacobi iteration on square matrices: the eigenvectors of a Hermitian one, from its lower
 * triangle, or else the SVD. Every vector is a product of rotations, so they are orthonormal at any
 * rank. A matrix that is not finite, or does not converge, gives NaN throughout.
 *
 * With TINY, a work-item holds a matrix of SIDE rows in registers. Otherwise a group shares one of
 * at most SIDE rows, in local memory or else in `scratch`, and turns disjoint pairs at once. */

#define MOST_SWEEPS 60
#define PAIRS ((SIDE + 1) / 2)
#define MATRICES (HERMITIAN ? 2 : 3)

#if TINY
#define JACOBI_KERNEL GPU_KERNEL
#define SHARED __private
#define UNROLLED _Pragma("unroll")
#define SHARE_OUT(i, count) UNROLLED for (int i = 0; i < (count); ++i)
#define SYNCHRONISE
#else
#define JACOBI_KERNEL GROUP_KERNEL
#define SHARED __local
#define UNROLLED
#define SHARE_OUT(i, count) for (int i = get_local_id(0); i < (count); i += GROUP_SIZE)
#define SYNCHRONISE barrier(IN_SCRATCH ? CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE)
#endif

#define A(i, j) memory[(i) * pitch + (j)]
/* Element i of vector j. */
#define RIGHT(j, i) A(n + (j), i)
#define LEFT(j, i) A(2 * n + (j), i)

/* [[c, s], [-conj(s), c]]. Keeping 1 - c stops many small rotations from stretching a vector. */
typedef struct {
    T s;
    REAL one_minus_c;
#if ON_OCLGRIND && KIND == KIND_COMPLEX
    REAL padding; /* Oclgrind takes the unnamed padding of a nested struct for an unset value. */
#endif
} Rotation;
/* The index that sits out a round is paired with itself. */
typedef struct { Rotation left, right; int p, q; bool turns; } Pair;

/* Multiply the row (x, y) by a rotation, or the column by its adjoint. */
#define TURN_BY(s, one_minus_c, x, y)                                      \
    {                                                                      \
        const T old_x = x, old_y = y;                                      \
        x = old_x - multiply_add(conjugate(s), old_y, one_minus_c * old_x); \
        y = old_y + multiply_add(s, old_x, -one_minus_c * old_y);          \
    }
#define TURN_ROW(rotation, x, y) TURN_BY(rotation.s, rotation.one_minus_c, x, y)
#define TURN_COLUMN(rotation, x, y) TURN_BY(conjugate(rotation.s), rotation.one_minus_c, x, y)

/* The tangent of the smaller angle that makes [[a, g], [conj(g), b]] diagonal. */
INLINE T tangent_for(REAL a, REAL b, T g)
{
    const REAL gap = (b - a) / 2, squares = fma(gap, gap, squared_modulus(g));
    return squares < REAL_MIN ? ZERO : g / (gap + copysign(sqrt(squares), gap));
}

INLINE Rotation with_tangent(T t)
{
    const REAL square = squared_modulus(t), secant = sqrt(1 + square);
    const REAL one_minus_c = square / (1 + square + secant);
    const Rotation rotation = {t - t * one_minus_c, one_minus_c};
    return rotation;
}

/* The rotation whose cosine and sine are as |pivot| to other * conj(phase(pivot)). */
INLINE Rotation towards(T pivot, T other)
{
    const REAL shrink = 1 / sqrt(squared_modulus(pivot) + squared_modulus(other));
    const T phase = conjugate(phase_of(pivot)), s = multiply(other, phase) * shrink;
    const REAL c = real_part(multiply(pivot, phase)) * shrink;
    const Rotation rotation = {s, squared_modulus(s) / (1 + c)};
    return rotation;
}

/* Choose the rotations that make [[*a, b], [c, *d]] diagonal, and leave that diagonal. */
INLINE void diagonalise(Pair *pair, T *a, T b, T c, T *d)
{
#if HERMITIAN
    const T t = tangent_for(real_part(*a), real_part(*d), b);
    const T shift = from_real(real_part(multiply(t, c)));
    pair->left = pair->right = with_tangent(t);
    *a -= shift, *d += shift;
#else
    /* Once the columns are orthogonal, the longer one gives the left rotation accurately. */
    const REAL first = squared_modulus(*a) + squared_modulus(c);
    const REAL second = squared_modulus(b) + squared_modulus(*d), shrink = 1 / (first + second);
    const T inner = multiply_add(conjugate(*a), b, multiply(conjugate(c), *d));
    const Rotation right = with_tangent(tangent_for(first * shrink, second * shrink, inner * shrink));
    TURN_ROW(right, *a, b)
    TURN_ROW(right, c, *d)
    const bool by_first = first > second;
    const Rotation left = towards(by_first ? conjugate(*a) : *d, by_first ? -conjugate(c) : b);
    TURN_COLUMN(left, *a, c)
    TURN_COLUMN(left, b, *d)
    pair->left = left, pair->right = right;
#endif
}

/* Pair k of a round-robin tournament. */
INLINE Pair pair_in(int round, int k, int rounds, int n)
{
    const int p = round + k - (round + k >= rounds ? rounds : 0);
    const int q = k == 0 && rounds < n ? rounds : round - k + (round < k ? rounds : 0);
    const Pair pair = {{ZERO, 0}, {ZERO, 0}, p, q, false};
    return pair;
}

/* Eigenvalues ascend, and their vectors are the columns of `right`. Singular values descend, and
 * `left` and `right` are U and V^H. Without `right`, no vectors are computed. */
JACOBI_KERNEL void jacobi(
    __global const T *input, __global REAL *values, __global T *left, __global T *right,
    __global T *scratch, const Args args)
{
    SHARED Pair pairs[PAIRS];
    SHARED REAL keys[SIDE];
    SHARED int ranks[SIDE], last_busy_sweep;
#if TINY
    const long matrix = get_global_id(0);
    if (matrix >= args.count)
        return;
    const int n = SIDE, pitch = SIDE;
    T memory[MATRICES * SIDE * SIDE];
#else
    const long matrix = args.first + get_group_id(0);
    const int n = args.side, pitch = n | 1;
#if IN_SCRATCH
    __global T *memory = scratch + get_group_id(0) * MATRICES * n * pitch;
#else
    __local T memory[MATRICES * SIDE * (SIDE + 1)];
#endif
#endif
    const int count = (n + 1) / 2, rounds = 2 * count - 1;

    SHARE_OUT(e, n * n) {
        const int i = e / n, j = e % n;
#if HERMITIAN
        const T x = input[STRIDED(matrix, max(i, j), min(i, j))];
        A(i, j) = i == j ? from_real(real_part(x)) : i < j ? conjugate(x) : x;
#else
        A(i, j) = input[STRIDED(matrix, i, j)];
        LEFT(i, j) = from_real(i == j);
#endif
        RIGHT(i, j) = from_real(i == j);
    }
    SYNCHRONISE;
    SHARE_OUT(j, n) {
        REAL size = 0;
        UNROLLED for (int i = 0; i < n; ++i)
            size = is_finite(A(i, j)) ? fmax(size, largest_part(A(i, j))) : INFINITY;
        keys[j] = size;
        if (j == 0)
            last_busy_sweep = -1;
    }
    SYNCHRONISE;
    REAL size = 0;
    UNROLLED for (int j = 0; j < n; ++j)
        size = fmax(size, keys[j]);
    const REAL unit = unit_near(size), shrink = 1 / unit;
    SHARE_OUT(e, n * n)
        A(e / n, e % n) = isfinite(size) ? A(e / n, e % n) * shrink : ZERO;
    SYNCHRONISE;

    bool busy = true;
    for (int sweep = 0; busy && sweep < MOST_SWEEPS; ++sweep) {
        UNROLLED for (int round = 0; round < rounds; ++round) {
            SHARE_OUT(k, count) {
                Pair pair = pair_in(round, k, rounds, n);
                const int p = pair.p, q = pair.q;
                T a = A(p, p), d = A(q, q);
                const T b = A(p, q), c = HERMITIAN ? conjugate(b) : A(q, p);
                const REAL noise = REAL_EPSILON * REAL_EPSILON / 4 * largest_part(a) * largest_part(d);
                if (p != q && squared_modulus(b) + squared_modulus(c) > noise + NEGLIGIBLE) {
                    diagonalise(&pair, &a, b, c, &d);
                    A(p, p) = a, A(q, q) = d, A(p, q) = A(q, p) = ZERO;
                    pair.turns = true;
                    last_busy_sweep = sweep;
                }
                pairs[k] = pair;
            }
            SYNCHRONISE;
            SHARE_OUT(e, count * PAIRS) {
                const int k = e / PAIRS, l = e % PAIRS;
                if ((HERMITIAN ? l < k : l != k && l < count) && (pairs[k].turns || pairs[l].turns)) {
                    const Pair rows = pairs[k], columns = pairs[l];
                    T a = A(rows.p, columns.p), b = A(rows.p, columns.q);
                    T c = A(rows.q, columns.p), d = A(rows.q, columns.q);
                    if (columns.p != columns.q) {
                        TURN_ROW(columns.right, a, b)
                        TURN_ROW(columns.right, c, d)
                    }
                    if (rows.p != rows.q) {
                        TURN_COLUMN(rows.left, a, c)
                        TURN_COLUMN(rows.left, b, d)
                    }
                    A(rows.p, columns.p) = a, A(rows.p, columns.q) = b;
                    A(rows.q, columns.p) = c, A(rows.q, columns.q) = d;
#if HERMITIAN
                    A(columns.p, rows.p) = conjugate(a), A(columns.q, rows.p) = conjugate(b);
                    A(columns.p, rows.q) = conjugate(c), A(columns.q, rows.q) = conjugate(d);
#endif
                }
            }
            SHARE_OUT(e, count * SIDE) {
                const int k = e / SIDE, i = e % SIDE;
                if (right && i < n && pairs[k].turns) {
                    const Pair pair = pairs[k];
                    TURN_ROW(pair.right, RIGHT(pair.p, i), RIGHT(pair.q, i))
#if !HERMITIAN
                    TURN_ROW(pair.left, LEFT(pair.p, i), LEFT(pair.q, i))
#endif
                }
            }
            SYNCHRONISE;
        }
        busy = last_busy_sweep == sweep;
        SYNCHRONISE;
    }

    const REAL validity = busy || !isfinite(size) ? NAN : 1;
    SHARE_OUT(j, n)
        keys[j] = HERMITIAN ? real_part(A(j, j)) : -modulus_of(A(j, j));
    SYNCHRONISE;
    SHARE_OUT(j, n) {
        int rank = 0;
        UNROLLED for (int i = 0; i < n; ++i)
            rank += i < j ? keys[i] <= keys[j] : keys[i] < keys[j];
        ranks[j] = rank;
        values[matrix * n + rank] = (HERMITIAN ? keys[j] : fabs(keys[j])) * unit * validity;
#if !HERMITIAN
        A(j, j) = phase_of(A(j, j));
#endif
    }
    SYNCHRONISE;
    SHARE_OUT(e, n * n) {
        const int i = e / n, j = e % n;
        if (right) {
#if HERMITIAN
            right[(matrix * n + i) * n + ranks[j]] = RIGHT(j, i) * validity;
#else
            left[(matrix * n + i) * n + ranks[j]] = multiply(LEFT(j, i), A(j, j)) * validity;
            right[(matrix * n + ranks[i]) * n + j] = conjugate(RIGHT(i, j)) * validity;
#endif
        }
    }
}
