/* Sums by place in fixed point, on a GPU. Integers add to the same bits in any order, so atomics
 * give one result at every run. Places outside the `bins` are dropped.
 *
 * A cell is one column of one bin. `memory` starts as zeros: `copies` tables of sums, so that the
 * terms of a crowded cell do not all queue up, and then each cell's exponent and carries. A float
 * counts in units of 2**-FRACTION of the binade of its cell's largest term. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define CELLS (args.bins * args.width)
#define EXPONENTS ((__global int *)(memory + args.copies * CELLS))
#define CARRIES (EXPONENTS + CELLS)

/* A work-item's SPAN terms cannot overflow their sum. */
#define FRACTION 57
#define DIGITS (BITS == 32 ? 23 : 52)
#define NOT_FINITE (BITS == 32 ? 255 : 2047)

/* A value that is out of date only costs an atomic. */
#ifndef PEEK
#define PEEK(p) (*(p))
#endif

/* Fill `cells` and `values` with a work-item's terms. One that is dropped has the cell -1. */
#define READ_TERMS                                                                       \
    int cells[SPAN];                                                                     \
    T values[SPAN];                                                                      \
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k) {                                     \
        const long at = (get_group_id(0) * SPAN + k) * GROUP_SIZE + get_local_id(0);     \
        const long row = ONE_COLUMN ? at : at / args.width;                              \
        const long column = ONE_COLUMN ? 0 : at - row * args.width;                      \
        const long place = row < args.size ? places[args.places_offset + row] : -1;      \
        const long term = row * args.row_stride + column * args.column_stride;           \
        cells[k] = place >= 0 && place < args.bins ? place * args.width + column : -1;   \
        values[k] = row < args.size ? terms[args.terms_offset + term] : 0;               \
    }

#if KIND == KIND_FLOAT

INLINE int exponent_of(T x) { return SIGNED_BITS(x) >> DIGITS & NOT_FINITE; }

INLINE long in_units(T x, int largest)
{
    const int exponent = exponent_of(x), shift = max(largest, 1) - max(exponent, 1);
    const long digits = (SIGNED_BITS(x) & ((1L << DIGITS) - 1)) | (long)(exponent != 0) << DIGITS;
    const long units = ((digits << (FRACTION + 1 - DIGITS) >> min(shift, 63)) + 1) >> 1;
    return SIGNED_BITS(x) < 0 ? -units : units;
}

/* Return 1 or -1 if adding `units` to `sum` wraps upward or downward. */
INLINE int carry_of(long sum, long units)
{
    const long wrapped = as_long(as_ulong(sum) + as_ulong(units));
    return ((sum ^ wrapped) & (units ^ wrapped)) >= 0 ? 0 : units > 0 ? 1 : -1;
}

GPU_KERNEL void find_exponents(__global const PLACE *places, __global const S *terms,
                               __global long *memory, const Args args)
{
    READ_TERMS
    int seen[SPAN];
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k)
        seen[k] = cells[k] < 0 ? NOT_FINITE : PEEK(EXPONENTS + cells[k]);
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k) {
        if (exponent_of(values[k]) > seen[k])
            atomic_max(EXPONENTS + cells[k], exponent_of(values[k]));
    }
}

#endif

GPU_KERNEL void add_units(__global const PLACE *places, __global const S *terms,
                          __global long *memory, const Args args)
{
    __global long *sums = memory + (uint)get_group_id(0) % (uint)args.copies * CELLS;
    READ_TERMS
    long units[SPAN], before[SPAN];
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k) {
#if KIND == KIND_FLOAT
        const int largest = cells[k] < 0 ? NOT_FINITE : EXPONENTS[cells[k]];
        units[k] = largest == NOT_FINITE ? 0 : in_units(values[k], largest);
        /* Such a cell has no sum, and its carries tell which infinities it has met. NaN is both. */
        if (cells[k] >= 0 && exponent_of(values[k]) == NOT_FINITE)
            atomic_or(CARRIES + cells[k], values[k] > 0 ? 1 : values[k] < 0 ? 2 : 3);
#else
        units[k] = cells[k] < 0 ? 0 : values[k];
#endif
        if (k && cells[k] == cells[k - 1])
            units[k] = as_long(as_ulong(units[k]) + as_ulong(units[k - 1])), units[k - 1] = 0;
    }
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k)
        before[k] = units[k] ? atom_add(sums + cells[k], units[k]) : 0;
#if KIND == KIND_FLOAT
    UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k) {
        if (carry_of(before[k], units[k]))
            atomic_add(CARRIES + cells[k], carry_of(before[k], units[k]));
    }
#endif
}

GPU_KERNEL void round_units(__global long *memory, __global S *totals, const Args args)
{
    const long cell = get_global_id(0);
    if (cell >= CELLS)
        return;
    long sum = 0, carries = CARRIES[cell];
    for (int copy = 0; copy < args.copies; ++copy) {
        const long units = memory[copy * CELLS + cell];
#if KIND == KIND_FLOAT
        carries += carry_of(sum, units);
#endif
        sum = as_long(as_ulong(sum) + as_ulong(units));
    }
#if KIND == KIND_FLOAT
    const int largest = EXPONENTS[cell];
    const T binade = JOIN(as_, S)((SIGNED)max(largest, 1) << DIGITS);
    const T count = (T)carries * N(0x1p64f) + (T)sum;
    const T infinite = carries == 1 ? N(INFINITY) : carries == 2 ? N(-INFINITY) : N(NAN);
    totals[cell] = largest == NOT_FINITE ? infinite : count * N(1.0f / (1L << FRACTION)) * binade;
#else
    totals[cell] = (S)sum;
#endif
}
