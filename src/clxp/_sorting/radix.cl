/* A radix sort, lowest byte first. Each row is cut into spans, one per group. A pass counts the
 * digits of each span, sums the counts, and moves the elements: three steps, each a launch of its
 * own, so that no group waits for another. A CHAINED sort, on a GPU, has one step per pass.
 *
 * The first count also notes in `varying` the bits in which keys differ. A pass over a byte that all
 * keys share does nothing, and the others choose their buffers so that the last fills `values`. */
#define DIGITS 256
#define EACH_DIGIT for (int digit = get_local_id(0); digit < DIGITS; digit += GROUP_SIZE)
#define DIGIT_OF(bits) ((int)(key_of(bits, flip) >> shift) & (DIGITS - 1))

#define COUNT_PARAMETERS                                                               \
    __global const Key *source, __global const Key *values, __global const Key *spare, \
        __global uint *varying, __global POSITION *counts, const Args args
#define MOVE_PARAMETERS                                                    \
    __global const Key *source, __global Key *values, __global Key *spare, \
        __global POSITION *positions, __global POSITION *spare_positions,  \
        __global uint *varying, __global POSITION *counts,                 \
        __global const POSITION *sums, __global const POSITION *totals, const Args args

typedef struct { bool skipped, first, to_spare, last; } Route;

INLINE Route route_of(__global const uint *varying, int pass)
{
    uint moving = 0;
    for (int byte = 0; byte < BITS / 8; ++byte)
        moving |= (uint)((varying[byte / 4] >> byte % 4 * 8 & 255) != 0) << byte;
    moving = max(moving, 1u);
    const uint earlier = moving & ((1 << pass) - 1), later = moving >> pass >> 1;
    return (Route){!(moving >> pass & 1), !earlier, popcount(later) & 1, !later};
}

/* Declare the span with this `number`, from `begin` to `end` of the row at `in`. */
#define OPEN_SPAN(route, number)                                                    \
    if (route.skipped)                                                              \
        return;                                                                     \
    const long group = number, row = (uint)group / (uint)args.spans;                \
    const long span = group - row * args.spans;                                     \
    const long begin = span * args.span, end = min(begin + args.span, args.length); \
    const long row_start = row * args.length;                                       \
    const int shift = 8 * args.pass;                                                \
    const Key flip = args.flip;                                                     \
    __global const Key *restrict in =                                               \
        (route.first ? source + args.offset : route.to_spare ? values : spare) + row_start

#define OPEN_COUNT                            \
    Route route = {false, true};              \
    if (args.pass)                            \
        route = route_of(varying, args.pass); \
    OPEN_SPAN(route, get_group_id(0))

#define OPEN_MOVE(number)                                                                     \
    const Route route = route_of(varying, args.pass);                                         \
    OPEN_SPAN(route, number);                                                                 \
    __global Key *restrict out = (route.to_spare ? spare : values) + row_start;               \
    __global const POSITION *restrict origins = route.to_spare ? positions : spare_positions; \
    __global POSITION *restrict moved_origins = route.to_spare ? spare_positions : positions; \
    const bool moves_keys = !WITH_POSITIONS || args.with_values || !route.last;               \
    const long block = row * args.blocks + (uint)span / (uint)args.block

#define ORIGIN(i) (route.first ? (POSITION)(i) : origins[row_start + (i)])
/* How often earlier spans of the row have a digit. */
#define EARLIER(digit) \
    (args.spans > 1 ? counts[group * DIGITS + digit] + sums[block * DIGITS + digit] : 0)

INLINE void note_varying(__global uint *varying, ulong bits)
{
    if ((uint)bits)
        atomic_or(varying, (uint)bits);
    if (bits >> 32)
        atomic_or(varying + 1, (uint)(bits >> 32));
}

GPU_KERNEL void radix_clear(__global uint *words, const Args args)
{
    if (get_global_id(0) < args.length)
        words[get_global_id(0)] = 0;
}

/* Within this group's block of spans, replace every count of a digit by the sum of those before it.
 * Return the sum of all. */
INLINE POSITION sum_block(__global POSITION *restrict counts, const Args args, int digit)
{
    const long group = get_group_id(0), blocks = args.blocks;
    const long begin = group % blocks * args.block;
    const int size = min(args.block, args.spans - begin);
    __global POSITION *column = counts + (group / blocks * args.spans + begin) * DIGITS + digit;
    POSITION total = 0;
    /* Loads go in batches, since each would otherwise wait for the store before it. */
    for (int done = 0; done < size; done += 16) {
        POSITION batch[16];
#pragma unroll
        for (int k = 0; k < 16; ++k)
            batch[k] = column[min(done + k, size - 1) * DIGITS];
#pragma unroll
        for (int k = 0; k < 16; ++k) {
            if (done + k < size) {
                column[(done + k) * DIGITS] = total;
                total += batch[k];
            }
        }
    }
    return total;
}

GPU_KERNEL void radix_sum(__global POSITION *restrict counts, __global POSITION *restrict sums,
                          const Args args)
{
    EACH_DIGIT sums[get_group_id(0) * DIGITS + digit] = sum_block(counts, args, digit);
}
