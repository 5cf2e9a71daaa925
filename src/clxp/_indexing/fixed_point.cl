/* Sums by place in fixed point, on a GPU. Integers add to the same bits in any order, so atomics
 * give one result at every run. Places outside the `bins` are dropped.
 *
 * A cell is one column of one bin, and has two sums. Floats that are whole numbers of a COMMON unit,
 * which a sample chooses, go to the first at once. The rest are rounded to the cell's OWN unit,
 * which the largest of them decides, and so need a second pass. A unit is 2**-FRACTION of a binade.
 *
 * `memory` starts as zeros. It has `copies` of each sum, so that the terms of a crowded cell do not
 * all queue up, and then the integers below. */
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define COMMON 0
#define OWN 1
#define CELLS (args.bins * args.width)
#define SUMS(kind, copy) (memory + ((kind) * args.copies + (copy)) * CELLS)
#define CARRIES(kind) ((__global int *)SUMS(2, 0) + (kind) * CELLS)
#define EXPONENTS CARRIES(2)
#define COMMON_EXPONENT CARRIES(3)
#define HAS_REST (COMMON_EXPONENT + 1)

/* The SPAN terms of a work-item cannot overflow their sum. */
#define SPAN 4
#define FRACTION 59
#define DIGITS (BITS == 32 ? 23 : 52)
#define NOT_FINITE (BITS == 32 ? 255 : 2047)

/* A value that is out of date only costs an atomic. */
#ifndef PEEK
#define PEEK(p) (*(p))
#endif

#define EACH_TERM UNROLL_BY(SPAN) for (int k = 0; k < SPAN; ++k)
#define NUMBER(k) (long)((get_group_id(0) * SPAN + (k)) * GROUP_SIZE + get_local_id(0))
#define ROW(number) (ONE_COLUMN ? (number) : (number) / args.width)
#define COLUMN(number) (ONE_COLUMN ? 0 : (number) % args.width)

INLINE T term_at(__global const S *terms, long number, const Args args)
{
    const long at = ROW(number) * args.row_stride + COLUMN(number) * args.column_stride;
    return ROW(number) < args.size ? terms[args.terms_offset + at] : 0;
}

/* A term that is dropped has the cell -1. */
INLINE int cell_at(__global const PLACE *places, long number, const Args args)
{
    const long place = ROW(number) < args.size ? places[args.places_offset + ROW(number)] : -1;
    return place >= 0 && place < args.bins ? place * args.width + COLUMN(number) : -1;
}

INLINE long wrapped_sum(long a, long b) { return as_long(as_ulong(a) + as_ulong(b)); }

/* Return 1 or -1 if adding `units` to `sum` wraps upward or downward. Integers are meant to wrap. */
INLINE int carry_of(long sum, long units)
{
    const long wrapped = wrapped_sum(sum, units);
    return KIND != KIND_FLOAT || ((sum ^ wrapped) & (units ^ wrapped)) >= 0 ? 0 : units > 0 ? 1 : -1;
}

INLINE void add_units(__global long *memory, int kind, const int *cells, long *units, const Args args)
{
    __global long *sums = SUMS(kind, (uint)get_group_id(0) % (uint)args.copies);
    long before[SPAN];
    EACH_TERM {
        if (k && cells[k] == cells[k - 1])
            units[k] = wrapped_sum(units[k], units[k - 1]), units[k - 1] = 0;
    }
    EACH_TERM before[k] = cells[k] >= 0 && units[k] ? atom_add(sums + cells[k], units[k]) : 0;
    EACH_TERM {
        if (carry_of(before[k], units[k]))
            atomic_add(CARRIES(kind) + cells[k], carry_of(before[k], units[k]));
    }
}

#if KIND == KIND_FLOAT

/* Subnormals count as the least normal binade, whose spacing they have. */
INLINE int exponent_of(T x) { return max((int)(SIGNED_BITS(x) >> DIGITS & NOT_FINITE), 1); }

/* Return the magnitude in halves of the unit of its own binade. */
INLINE long halves_of(T x)
{
    const long bits = convert_long(SIGNED_BITS(fabs(x))), one = 1L << DIGITS;
    return (bits < one ? bits : (bits & (one - 1)) | one) << (FRACTION + 1 - DIGITS);
}

INLINE bool is_whole(T x, int exponent)
{
    const int shift = exponent - exponent_of(x) + 1;
    return shift > 0 && !(halves_of(x) & (LONG_MAX >> (63 - clamp(shift, 1, 63))));
}

INLINE long in_units(T x, int exponent)
{
    const long units = ((halves_of(x) >> clamp(exponent - exponent_of(x), 0, 63)) + 1) >> 1;
    return SIGNED_BITS(x) < 0 ? -units : units;
}

/* One group reads the sample. Terms of twice its largest still fit. */
GPU_KERNEL void choose_unit(__global const PLACE *places, __global const S *terms,
                            __global long *memory, const Args args)
{
    int largest = 1;
    EACH_TERM {
        const long number = NUMBER(k) * (args.size * args.width) / (SPAN * GROUP_SIZE);
        const int exponent = exponent_of(term_at(terms, number, args));
        largest = exponent == NOT_FINITE ? largest : max(largest, exponent + 1);
    }
    atomic_max(COMMON_EXPONENT, min(largest, NOT_FINITE - 1));
}

GPU_KERNEL void add_the_rest(__global const PLACE *places, __global const S *terms,
                             __global long *memory, const Args args)
{
    if (!*HAS_REST)
        return;
    T values[SPAN];
    int cells[SPAN];
    long units[SPAN];
    EACH_TERM values[k] = term_at(terms, NUMBER(k), args);
    EACH_TERM cells[k] = is_whole(values[k], *COMMON_EXPONENT) ? -1 : cell_at(places, NUMBER(k), args);
    EACH_TERM {
        const int largest = cells[k] < 0 ? NOT_FINITE : EXPONENTS[cells[k]];
        units[k] = largest == NOT_FINITE ? 0 : in_units(values[k], largest);
        /* Such a cell has no sum, and its carries tell which infinities it has met. NaN is both. */
        if (cells[k] >= 0 && exponent_of(values[k]) == NOT_FINITE)
            atomic_or(CARRIES(OWN) + cells[k], values[k] > 0 ? 1 : values[k] < 0 ? 2 : 3);
    }
    add_units(memory, OWN, cells, units, args);
}

#endif

GPU_KERNEL void add_whole_units(__global const PLACE *places, __global const S *terms,
                                __global long *memory, const Args args)
{
    T values[SPAN];
    int cells[SPAN];
    long units[SPAN];
    EACH_TERM values[k] = term_at(terms, NUMBER(k), args), cells[k] = cell_at(places, NUMBER(k), args);
#if KIND == KIND_FLOAT
    const int common = *COMMON_EXPONENT;
    EACH_TERM units[k] = is_whole(values[k], common) ? in_units(values[k], common) : 0;
    EACH_TERM {
        const int exponent = exponent_of(values[k]);
        if (cells[k] >= 0 && !is_whole(values[k], common) && exponent > PEEK(EXPONENTS + cells[k])) {
            atomic_max(EXPONENTS + cells[k], exponent);
            if (!PEEK(HAS_REST))
                atomic_or(HAS_REST, 1);
        }
    }
#else
    EACH_TERM units[k] = values[k];
#endif
    add_units(memory, COMMON, cells, units, args);
}

INLINE T total_of(__global long *memory, int kind, long cell, int exponent, const Args args)
{
    long sum = 0, carries = CARRIES(kind)[cell];
    for (int copy = 0; copy < args.copies; ++copy) {
        const long units = SUMS(kind, copy)[cell];
        carries += carry_of(sum, units);
        sum = wrapped_sum(sum, units);
    }
#if KIND == KIND_FLOAT
    if (exponent == NOT_FINITE)
        return carries == 1 ? N(INFINITY) : carries == 2 ? N(-INFINITY) : N(NAN);
    const T binade = JOIN(as_, S)((SIGNED)exponent << DIGITS);
    return ((T)carries * N(0x1p64f) + (T)sum) * N(1.0f / (1L << FRACTION)) * binade;
#else
    return (T)sum;
#endif
}

GPU_KERNEL void round_units(__global long *memory, __global S *totals, const Args args)
{
    const long cell = get_global_id(0);
    if (cell >= CELLS)
        return;
    const T common = total_of(memory, COMMON, cell, *COMMON_EXPONENT, args);
    const int own = EXPONENTS[cell];
    totals[cell] = own ? common + total_of(memory, OWN, cell, own, args) : common;
}
