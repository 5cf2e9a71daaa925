/* Totals per bin. `places` holds a bin for each term, and terms outside the bins are dropped. */
#define KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#define IS_BIN(place) ((ulong)(long)(place) < (ulong)args.bins)

#if KIND == KIND_FLOAT
#define PLUS(a, b) ((a) + (b))
#else
#define PLUS(a, b) WRAP(UNSIGNED(a) + UNSIGNED(b))
#endif
#define COMPENSATED (KIND == KIND_FLOAT && BITS == 32)

/* Each work-item adds `span` terms, `step` apart, to a table of its own, so the order is fixed.
 * Without weights, each term is one. Only float32 has `errors`, which is laid out as `tables`. */
KERNEL void add_privately(__global const PLACE *places, __global const T *weights,
                          __global T *tables, __global T *errors, const Args args)
{
    const long item = get_global_id(0), table = item * args.table_stride;
    if (item >= args.tables)
        return;
    for (long bin = 0; bin < args.bins; ++bin) {
        tables[table + bin * args.bin_stride] = 0;
#if COMPENSATED
        errors[table + bin * args.bin_stride] = 0;
#endif
    }
    const long first = args.step == 1 ? item * args.span : item;
    const long end = min(args.size, first + args.span * args.step);
    for (long i = first; i < end; i += args.step) {
        const PLACE place = places[args.places_offset + i];
        if (!IS_BIN(place))
            continue;
        const long at = table + place * args.bin_stride;
        const T term = weights ? weights[args.weights_offset + i] : 1;
#if COMPENSATED
        ADD_EXACTLY(tables[at], errors[at], term)
#else
        tables[at] = PLUS(tables[at], term);
#endif
    }
#if COMPENSATED
    for (long bin = 0; bin < args.bins; ++bin) {
        const long at = table + bin * args.bin_stride;
        tables[at] = CORRECTED(tables[at], errors[at]);
    }
#endif
}

#if KIND != KIND_FLOAT
/* Each group counts a span in local memory. Neighbours use different `copies` of a counter, a power
 * of two of them, so that they seldom wait for each other. */
KERNEL void count_locally(__global const PLACE *places, __global uint *tables, const Args args)
{
    __local uint counters[COUNTERS];
    const int item = get_local_id(0), bins = args.bins, copies = args.copies;
    for (int i = item; i < bins * copies; i += GROUP_SIZE)
        counters[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const long first = get_group_id(0) * args.span, end = min(args.size, first + args.span);
    for (long i = first + item; i < end; i += GROUP_SIZE) {
        const PLACE place = places[args.places_offset + i];
        if (IS_BIN(place))
            atomic_inc(counters + (int)place * copies + (item & (copies - 1)));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = item; bin < bins; bin += GROUP_SIZE) {
        uint count = 0;
        for (int copy = 0; copy < copies; ++copy)
            count += counters[bin * copies + copy];
        tables[get_group_id(0) * args.bins + bin] = count;
    }
}

/* The tables start at zero. Each takes 2**LOG_TERMS_PER_TABLE terms, so no counter overflows. */
KERNEL void count_globally(__global const PLACE *places, __global uint *tables, const Args args)
{
    for (long i = get_global_id(0); i < args.size; i += get_global_size(0)) {
        const PLACE place = places[args.places_offset + i];
        if (IS_BIN(place))
            atomic_inc(tables + (i >> LOG_TERMS_PER_TABLE) * args.bins + place);
    }
}
#endif

/* The terms are sorted by bin, and a bin's run lies between two `starts`. Each element of `level`
 * is the sum of `span` terms. Add those of a run's elements that no whole BLOCK of them covers: the
 * next level has the rest. */
KERNEL void add_runs(__global const long *starts, __global const T *level, __global T *totals,
                     const Args args)
{
    const long bin = get_global_id(0);
    if (bin >= args.bins)
        return;
    const long low = (starts[bin] + args.span - 1) / args.span, high = starts[bin + 1] / args.span;
    const long head_end = min(high, (low + BLOCK - 1) / BLOCK * BLOCK);
    T total = args.span == 1 ? 0 : totals[bin];
    for (long i = low; i < head_end; ++i)
        total = PLUS(total, level[i]);
    for (long i = max(head_end, high / BLOCK * BLOCK); i < high; ++i)
        total = PLUS(total, level[i]);
    totals[bin] = total;
}
