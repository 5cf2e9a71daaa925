/* What the two FFT kernels share: where a line lies, and how its points are read and written.
 *
 * A transform of N points takes one pass or several, in Stockham's order. A pass cuts it into
 * `pieces` lines of `length` points, and `span` is the product of the lengths of earlier passes.
 * Every pass is a forward transform: an inverse conjugates what goes in and what comes out. */

#if SPECIALISED
#define THE(field) FIXED_##field
#else
#define THE(field) ((int)args->field)
#endif
#define UINDEX JOIN(u, INDEX)
#define UNROLLED _Pragma("unroll")

/* With IN_PLACE the source may be the target, and each line is written where it was read. */
#if IN_PLACE
#define APART
#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#define APART restrict
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define BUFFERS                                                                         \
    __global const T *APART source, __global T *APART target,                           \
    __global const T *restrict roots, __global const T *restrict pass_roots,            \
    __global const T *restrict real_roots, __global const T *restrict before,           \
    __global const T *restrict after
#define CONTEXT BUFFERS, const Args *args
#define PASS source, target, roots, pass_roots, real_roots, before, after, args

BUTTERFLIES

/* A long table has two levels: 2^shift fine steps, each less one, and then the coarse steps. */
INLINE T root(__global const T *restrict table, int shift, UINDEX power)
{
    if (shift == 0)
        return table[power];
    const T coarse = table[(1 << shift) + (power >> shift)];
    return coarse + multiply(coarse, table[power & ((1 << shift) - 1)]);
}

typedef struct {
    INDEX from, to;  /* where the whole transform starts in the source and in the target */
    INDEX piece;     /* the first point that the line reads */
    INDEX phase;     /* its place among the `span` lines that differ in their twiddles */
    INDEX first_out; /* the first point that it writes */
    int exists;
} Line;

/* Lines are numbered by inner position first, then by piece, then by outer position. */
INLINE Line locate(const Args *args, UINDEX number)
{
    Line line;
    line.exists = number < (UINDEX)args->lines;
    number = min(number, (UINDEX)args->lines - 1);
    const UINDEX width = THE(has_inner) ? args->inner : 1;
    const UINDEX rest = number / width, outer = rest / THE(pieces);
    const INDEX inner = number - rest * width;
    line.piece = rest - outer * THE(pieces);
    line.phase = (UINDEX)line.piece % THE(span);
    line.first_out = (line.piece - line.phase) * THE(length) + line.phase;
    line.from = (INDEX)args->offset + (INDEX)outer * (INDEX)args->outer_stride
        + inner * (INDEX)args->inner_stride;
    line.to = outer * (INDEX)args->out_length * width + inner;
    return line;
}

INLINE INDEX source_place(const Args *args, Line line, INDEX i)
{
    return line.from + i * (THE(unit_step) ? 1 : (INDEX)args->step);
}

INLINE INDEX target_place(const Args *args, Line line, INDEX i)
{
    return line.to + i * (THE(has_inner) ? (INDEX)args->inner : 1);
}

INLINE REAL real_input(CONTEXT, Line line, INDEX i)
{
    if (THE(padded) && i >= (INDEX)args->available)
        return 0;
    return ((__global const REAL *)source)[source_place(args, line, i)];
}

INLINE T complex_input(CONTEXT, Line line, INDEX i)
{
    T x = ZERO;
    if (!THE(padded) || i < (INDEX)args->available)
        x = source[source_place(args, line, i)];
    return (T)(x.x, args->conjugate_in ? -x.y : x.y);
}

/* Return point `i` of the signal that the input stands for. */
INLINE T signal_point(CONTEXT, Line line, INDEX i)
{
    const INDEX mirror = (INDEX)args->signal - i;
    if (THE(reads) == COMPLEX_POINTS)
        return complex_input(PASS, line, i);
    if (THE(reads) == REAL_POINTS)
        return (T)(real_input(PASS, line, i), 0);
    if (THE(reads) == REAL_PAIRS)
        return (T)(real_input(PASS, line, 2 * i), real_input(PASS, line, 2 * i + 1));
    T a = complex_input(PASS, line, THE(reads) == HALF_SPECTRUM ? min(i, mirror) : i);
    if (THE(reads) == HALF_SPECTRUM)
        return (T)(a.x, i == 0 ? 0 : i > mirror ? -a.y : a.y);
    T b = conjugate(complex_input(PASS, line, mirror));
    if (i == 0)
        a.y = b.y = 0;
    const T odd = multiply(a - b, root(real_roots, THE(real_shift), i));
    return a + b + (T)(-odd.y, odd.x);
}

INLINE T read_point(CONTEXT, Line line, int point)
{
    const INDEX i = line.piece + (INDEX)point * THE(pieces);
    if (!THE(weighs_input))
        return signal_point(PASS, line, i);
    /* Reading a point that exists keeps the loads free of branches, so that they overlap. */
    const INDEX within = min(i, (INDEX)args->signal - 1);
    const T x = multiply(signal_point(PASS, line, within), before[within]);
    return i == within ? x : ZERO;
}

INLINE T pass_twiddle(CONTEXT, Line line, int point)
{
    return root(pass_roots, THE(pass_shift), line.phase * point);
}

/* Adding zero keeps a conjugation from leaving -0, which has another angle. */
INLINE T scaled(const Args *args, T x)
{
    const REAL scale = JOIN(as_, REAL)((SIGNED)args->scale);
    return (T)(x.x * scale, fma(x.y, args->conjugate_out ? -scale : scale, (REAL)0));
}

INLINE void write_point(CONTEXT, Line line, int point, T x)
{
    const INDEX i = line.first_out + (INDEX)point * THE(span);
    if (!line.exists || (THE(trimmed) && i >= (INDEX)args->kept))
        return;
    if (THE(weighs_output))
        x = multiply(conjugate(x), after[i]);
    x = scaled(args, x);
    __global REAL *reals = (__global REAL *)target;
    if (THE(writes) == REAL_POINTS) {
        reals[target_place(args, line, i)] = x.x;
    } else if (THE(writes) == REAL_PAIRS) {
        reals[target_place(args, line, 2 * i)] = x.x;
        reals[target_place(args, line, 2 * i + 1)] = x.y;
    } else {
        if (THE(writes) == HALF_SPECTRUM && i == 0)
            x.y = 0;
        target[target_place(args, line, i)] = x;
    }
}

/* Write bins `k` and `n - k` of a real signal, from those of its `n` pairs taken as complex. */
INLINE void write_unfolded(CONTEXT, Line line, INDEX n, INDEX k, T low, T high)
{
    if (!line.exists)
        return;
    const T a = low * (REAL)0.5f, b = conjugate(high) * (REAL)0.5f;
    const T turned = multiply(a - b, root(real_roots, THE(real_shift), k));
    const T even = a + b, odd = (T)(turned.y, -turned.x);
    const T first = k ? even + odd : (T)(low.x + low.y, 0);
    const T second = k ? conjugate(even - odd) : (T)(low.x - low.y, 0);
    target[target_place(args, line, k)] = scaled(args, first);
    if (2 * k != n)
        target[target_place(args, line, n - k)] = scaled(args, second);
}

/* Visit `count` points of each of a tile's `lines`, with neighbouring work-items on neighbouring
 * lines if `across`, else on neighbouring points. The statement sees `row`, `point` and `line`. */
#define VISIT(cell, lines, count, across, statement)                                \
    {                                                                               \
        const int row = (across) ? (cell) % (lines) : (cell) / (count);             \
        const int point = (across) ? (cell) / (lines) : (cell) % (count);           \
        const Line line = locate(args, (UINDEX)get_group_id(0) * (lines) + row);    \
        statement;                                                                  \
    }
#define READS_ACROSS (THE(has_inner) || THE(pieces) > 1)
#define WRITES_ACROSS (THE(has_inner) || THE(span) > 1)
