/* The counting and moving of radix.cl, with one group per span. It moves at most TILE keys. */
#define TILE (GROUP_SIZE * ITEMS)
#define EACH_ITEM _Pragma("unroll") for (int k = 0; k < ITEMS; ++k)
/* The padding has the last key: a NaN, or the greatest integer. */
#define PADDED(start, i) ((i) < size ? (in + start)[i] : KIND == KIND_FLOAT ? LAST_KEY : (Key)~flip)

/* A chained sort counts the digits of all passes at once, in spans of any length, and adds them up
 * for each row. */
#define COUNTED (CHAINED ? BITS / 8 : 1)

GPU_KERNEL void radix_count(COUNT_PARAMETERS)
{
    __local uint tables[COUNTED][DIGITS], noted[2];
    OPEN_COUNT;
    const int item = get_local_id(0);
    EACH_DIGIT for (int byte = 0; byte < COUNTED; ++byte) tables[byte][digit] = 0;
    if (item == 0)
        noted[0] = noted[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const Key model = key_of(source[args.offset], flip);
    Key differing = 0;
    for (long start = begin; start < end; start += TILE) {
        const int size = min(end - start, (long)TILE);
        Key bits[ITEMS];
        EACH_ITEM bits[k] = PADDED(start, k * GROUP_SIZE + item);
        EACH_ITEM {
            const Key key = key_of(bits[k], flip);
            if (k * GROUP_SIZE + item < size) {
                differing |= key ^ model;
#pragma unroll
                for (int byte = 0; byte < COUNTED; ++byte)
                    atomic_inc(&tables[byte][key >> (CHAINED ? 8 * byte : shift) & (DIGITS - 1)]);
            }
        }
    }
    if (!args.pass) {
        atomic_or(noted, (uint)differing);
        atomic_or(noted + 1, (uint)((ulong)differing >> 32));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#if CHAINED
    EACH_DIGIT for (int byte = 0; byte < COUNTED; ++byte)
        atomic_add(counts + (row * COUNTED + byte) * DIGITS + digit, tables[byte][digit]);
#else
    EACH_DIGIT counts[group * DIGITS + digit] = tables[0][digit];
#endif
    if (!args.pass && item == 0)
        note_varying(varying, upsample(noted[1], noted[0]));
    REJOIN;
}

/* A team of work-items ranks a run of consecutive keys, TEAM at a time. `rank_in_team` returns how
 * many earlier keys of the run have this digit. It counts them in the upper halves of `seen`. */
#if ON_NVIDIA && GROUP_SIZE >= 32
/* Here a team is a warp, which votes on each bit of the digit. */
#define TEAM 32
#define WARP_BARRIER asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
INLINE uint rank_in_team(__local uint *seen, int digit, int member)
{
    uint peers = ~0u;
#pragma unroll
    for (int bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        asm volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                     "vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                     : "=r"(alike) : "r"(digit), "r"(bit));
        peers &= alike;
    }
    const uint rank = (seen[digit] >> 16) + popcount(peers & ((1u << member) - 1));
    WARP_BARRIER;
    if (peers >> member == 1)
        seen[digit] = (rank + 1) << 16;
    WARP_BARRIER;
    return rank;
}
#else
/* The lower half of a word has a bit for each member that has its digit now. */
#define TEAM (GROUP_SIZE < 16 ? GROUP_SIZE : 16)
INLINE uint rank_in_team(__local uint *seen, int digit, int member)
{
    atomic_add(seen + digit, 0x10000 + (1 << member));
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint word = seen[digit], from_here = (word & 0xffff) >> member;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (from_here == 1)
        seen[digit] = word & 0xffff0000;
    barrier(CLK_LOCAL_MEM_FENCE);
    return (word >> 16) - popcount(from_here);
}
#endif
#define TEAMS (GROUP_SIZE / TEAM)

/* Prepare for `sum_below`, once each digit's amount is written. */
INLINE void sum_sixteens(__local const POSITION *amounts, __local POSITION *sixteens)
{
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int part = get_local_id(0); part < DIGITS / 16; part += GROUP_SIZE) {
        POSITION total = 0;
        for (int k = 0; k < 16; ++k)
            total += amounts[16 * part + (k + part) % 16];
        sixteens[part] = total;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE POSITION sum_below(__local const POSITION *amounts, __local const POSITION *sixteens, int digit)
{
    POSITION total = 0;
#pragma unroll
    for (int k = 0; k < 15; ++k)
        total += (k < digit / 16 ? sixteens[k] : 0) + (k < digit % 16 ? amounts[digit / 16 * 16 + k] : 0);
    return total;
}

/* As `radix_sum` over all blocks of a row, but give the place at which each digit starts. */
GPU_KERNEL void radix_total(__global POSITION *restrict sums, __global POSITION *restrict totals,
                            const Args args)
{
    __local POSITION amounts[DIGITS], sixteens[DIGITS / 16];
    EACH_DIGIT amounts[digit] = sum_block(sums, args, digit);
    sum_sixteens(amounts, sixteens);
    EACH_DIGIT totals[get_group_id(0) * DIGITS + digit] = sum_below(amounts, sixteens, digit);
}

#if CHAINED
/* In a chained sort, a span posts its count of each digit, and adds up those of earlier spans until
 * it meets a running total. Then it posts its own running total. A post has its kind in the two
 * lowest bits. Passes take turns on two tables of posts, and each clears that of the next. */
enum { MISSING, OWN, RUNNING };
#define POSTS(table) (counts + (2 * group + (table)) * DIGITS + digit)
#if ON_NVIDIA
#define POST(post, count, kind) *(volatile __global uint *)(post) = 4 * (count) + kind
#define PEEK(post) *(volatile __global uint *)(post)
#else
#define POST(post, count, kind) atomic_xchg(post, 4 * (count) + kind)
#define PEEK(post) atomic_or(post, 0)
#endif

/* Return how often the spans before this one have the digit of `post`. */
INLINE uint look_back(__global uint *post, int earlier)
{
    uint total = 0;
    for (int done = 0;;) {
        uint found[LOOKS];
#pragma unroll
        for (int k = 0; k < LOOKS; ++k)
            found[k] = done + k < earlier ? PEEK(post - 2 * DIGITS * (done + k + 1)) : RUNNING;
#pragma unroll
        for (int k = 0; k < LOOKS; ++k) {
            if (found[k] == MISSING)
                break;
            total += found[k] / 4, ++done;
            if (found[k] & RUNNING)
                return total;
        }
    }
}
#endif

/* The span is first ordered in local memory, so that neighbours write to neighbouring places. */
GPU_KERNEL void radix_move(MOVE_PARAMETERS)
{
    __local union {
        uint seen[TEAMS][DIGITS];
        Key bits[TILE];
#if WITH_POSITIONS
        POSITION origins[TILE];
#endif
    } staged;
    __local POSITION base[DIGITS], amounts[DIGITS], sixteens[DIGITS / 16];
    const int item = get_local_id(0), team = item / TEAM, member = item % TEAM;
#if CHAINED
    /* Groups are numbered as they start, so each waits only for groups that are running. */
    __local uint ticket;
    if (item == 0)
        ticket = atomic_inc(varying + 2 + args.pass);
    /* The route is read while the ticket is on its way. */
    OPEN_MOVE((barrier(CLK_LOCAL_MEM_FENCE), ticket));
#else
    OPEN_MOVE(get_group_id(0));
#endif
    const int own = team * TEAM * ITEMS + member, size = end - begin;
    Key bits[ITEMS];
    EACH_ITEM bits[k] = PADDED(begin, own + k * TEAM);
    EACH_DIGIT {
#if CHAINED
        base[digit] = totals[(row * COUNTED + args.pass) * DIGITS + digit];
        *POSTS(!route.to_spare) = MISSING;
#else
        base[digit] = args.spans > 1 ? totals[row * DIGITS + digit] + EARLIER(digit) : 0;
#endif
        for (int other = 0; other < TEAMS; ++other)
            staged.seen[other][digit] = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    /* To save registers, a rank has its digit beside it until it is final. */
    uint ranks[ITEMS];
    EACH_ITEM {
        const int digit = DIGIT_OF(bits[k]);
        ranks[k] = rank_in_team(staged.seen[team], digit, member) * DIGITS + digit;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_DIGIT {
        uint total = 0;
        for (int other = 0; other < TEAMS; ++other)
            total += staged.seen[other][digit] >> 16;
        amounts[digit] = total;
#if CHAINED
        POST(POSTS(route.to_spare), total, OWN);
#endif
    }
    sum_sixteens(amounts, sixteens);
    EACH_DIGIT {
        uint place = sum_below(amounts, sixteens, digit);
        if (args.spans > 1)
            base[digit] -= place;
        for (int other = 0; other < TEAMS; ++other) {
            const uint count = staged.seen[other][digit] >> 16;
            staged.seen[other][digit] = place;
            place += count;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM ranks[k] = ranks[k] / DIGITS + staged.seen[team][ranks[k] % DIGITS];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM staged.bits[ranks[k]] = bits[k];
#if WITH_POSITIONS
    POSITION carried[ITEMS];
    EACH_ITEM carried[k] = own + k * TEAM < size ? ORIGIN(begin + own + k * TEAM) : 0;
#endif
#if CHAINED
    EACH_DIGIT {
        const uint earlier = look_back(POSTS(route.to_spare), span);
        POST(POSTS(route.to_spare), earlier + amounts[digit], RUNNING);
        base[digit] += earlier;
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);

    POSITION places[ITEMS];
    EACH_ITEM {
        const int i = k * GROUP_SIZE + item;
        const Key moved = staged.bits[i];
        places[k] = base[DIGIT_OF(moved)] + i;
        if (moves_keys && i < size)
            out[places[k]] = moved;
    }
#if WITH_POSITIONS
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM staged.origins[ranks[k]] = carried[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_ITEM {
        if (k * GROUP_SIZE + item < size)
            (moved_origins + row_start)[places[k]] = staged.origins[k * GROUP_SIZE + item];
    }
#endif
    REJOIN;
}
