/* Counts per bin. `places` holds a bin for each term, counted from `lowest`. Terms outside the bins
 * are dropped. */
#define Bin JOIN(u, PLACE)
#define BIN_OF(i) ((Bin)places[args.places_offset + (i)] - (Bin)args.lowest)
#define IS_BIN(place) ((place) < (Bin)args.bins)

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
