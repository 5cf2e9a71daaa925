/* Totals per bin. `places` holds a bin for each term, counted from `lowest`. Terms outside the bins
 * are dropped. */
#define Bin JOIN(u, PLACE)
#define BIN_OF(i) ((Bin)places[args.places_offset + (i)] - (Bin)args.lowest)
#define IS_BIN(place) ((place) < (Bin)args.bins)

#if KIND == KIND_FLOAT
#define PLUS(a, b) ((a) + (b))
#else
#define PLUS(a, b) WRAP(UNSIGNED(a) + UNSIGNED(b))
#endif
#define COMPENSATED (KIND == KIND_FLOAT && BITS == 32)

/* Each work-item adds `span` terms, `step` apart, to a table of its own, so the order is fixed.
 * Without weights, each term is one. Only float32 has `errors`, which is laid out as `tables`. */
GPU_KERNEL void add_privately(__global const PLACE *places, __global const T *weights,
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
        const Bin place = BIN_OF(i);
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
/* Run `statement` for the `place` of each term in the span with this `number`, with several loads
 * in flight. */
#define AHEAD 8
#define EACH_PLACE(number, statement)                                                 \
    const long first = (number) * args.span, end = min(args.size, first + args.span); \
    for (long i = first + item; i < end; i += AHEAD * GROUP_SIZE) {                   \
        const int left = min(end - i, (long)AHEAD * GROUP_SIZE);                      \
        Bin ahead[AHEAD];                                                             \
        UNROLL_BY(AHEAD) for (int k = 0; k < AHEAD; ++k)                              \
            ahead[k] = k * GROUP_SIZE < left ? BIN_OF(i + k * GROUP_SIZE) : ~(Bin)0;  \
        UNROLL_BY(AHEAD) for (int k = 0; k < AHEAD; ++k) {                            \
            const Bin place = ahead[k];                                               \
            statement                                                                 \
        }                                                                             \
    }

/* Each group counts a span in local memory. Neighbours use different `copies` of a counter, a power
 * of two of them, so that they seldom wait for each other. Bins that do not fit are shared out in
 * `parts` among neighbouring groups, which then find the span in the cache. */
GPU_KERNEL void count_locally(__global const PLACE *places, __global uint *tables, const Args args)
{
    __local uint counters[COUNTERS];
    const uint number = (uint)get_group_id(0) / (uint)args.parts;
    const int low = (get_group_id(0) - number * args.parts) * COUNTERS;
    const int item = get_local_id(0), bins = min((int)args.bins - low, COUNTERS), copies = args.copies;
    for (int i = item; i < bins * copies; i += GROUP_SIZE)
        counters[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_PLACE(number,
        if (place - low < (Bin)bins)
            atomic_inc(counters + (int)(place - low) * copies + (item & (copies - 1)));)
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bin = item; bin < bins; bin += GROUP_SIZE) {
        uint count = 0;
        for (int copy = 0; copy < copies; ++copy)
            count += counters[bin * copies + copy];
        tables[number * args.bins + low + bin] = count;
    }
}

/* The tables start at zero. Each takes the spans that begin within 2**LOG_TERMS_PER_TABLE terms, so
 * no counter overflows.
 *
 * Increments of one global counter queue up. So the first bin to reach a slot in local memory is
 * counted there, and a frequent bin is likely to be the first. Each group hashes in its own way, so
 * that two such bins do not collide everywhere. */
#define SLOTS (COUNTERS / 2)
GPU_KERNEL void count_globally(__global const PLACE *places, __global uint *tables, const Args args)
{
    __local uint owners[SLOTS], counters[SLOTS];
    const int item = get_local_id(0);
    for (int slot = item; slot < SLOTS; slot += GROUP_SIZE)
        owners[slot] = UINT_MAX, counters[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    __global uint *table = tables + (get_group_id(0) * args.span >> LOG_TERMS_PER_TABLE) * args.bins;
    const uint factor = 0x9e3779b1u * (2 * (uint)get_group_id(0) + 1);
    EACH_PLACE(get_group_id(0),
        if (!IS_BIN(place))
            continue;
        const uint slot = mul_hi((uint)place * factor, (uint)SLOTS);
        const uint owner = place < UINT_MAX ? atomic_cmpxchg(owners + slot, UINT_MAX, (uint)place) : 0;
        if (owner == UINT_MAX || owner == place)
            atomic_inc(counters + slot);
        else
            atomic_inc(table + place);)
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int slot = item; slot < SLOTS; slot += GROUP_SIZE) {
        if (counters[slot])
            atomic_add(table + owners[slot], counters[slot]);
    }
}
#endif

/* The terms are sorted by bin, and a bin's run lies between two `starts`. Each element of `level`
 * is the sum of `span` terms. Add those of a run's elements that no whole BLOCK of them covers: the
 * next level has the rest. */
GPU_KERNEL void add_runs(__global const long *starts, __global const T *level, __global T *totals,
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
