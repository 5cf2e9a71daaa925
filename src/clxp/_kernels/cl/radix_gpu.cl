/* The counting and moving of radix.cl, with one group per span. */
#define TILE (GROUP_SIZE * ITEMS)
#define EACH_ITEM _Pragma("unroll") for (int k = 0; k < ITEMS; ++k)

GPU_KERNEL void radix_count(COUNT_PARAMETERS)
{
    __local uint table[DIGITS], noted[2];
    OPEN_COUNT;
    const int item = get_local_id(0);
    EACH_DIGIT table[digit] = 0;
    if (item == 0)
        noted[0] = noted[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    const Key model = key_of(source[args.offset], flip);
    ulong differing = 0;
    for (long start = begin; start < end; start += TILE) {
        const int size = min(end - start, (long)TILE);
        Key bits[ITEMS];
        EACH_ITEM bits[k] = (in + start)[min(k * GROUP_SIZE + item, size - 1)];
        EACH_ITEM {
            differing |= (Key)(key_of(bits[k], flip) ^ model);
            if (k * GROUP_SIZE + item < size)
                atomic_inc(table + DIGIT_OF(bits[k]));
        }
    }
    if (!args.pass) {
        atomic_or(noted, (uint)differing);
        atomic_or(noted + 1, (uint)(differing >> 32));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH_DIGIT counts[group * DIGITS + digit] = table[digit];
    if (!args.pass && item == 0)
        note_varying(varying, upsample(noted[1], noted[0]));
}

/* A team of work-items ranks a run of consecutive keys, with one bit each in a mask. */
#define TEAM (GROUP_SIZE < 32 ? GROUP_SIZE : 32)
#define TEAMS (GROUP_SIZE / TEAM)
#if ON_NVIDIA && GROUP_SIZE >= 32
/* Here a team is a warp, which can meet without the rest of its group. */
#define TEAM_BARRIER asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define TEAM_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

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

/* Each tile is first ordered in local memory, so that neighbours write to neighbouring places. */
GPU_KERNEL void radix_move(MOVE_PARAMETERS)
{
    __local union {
        uint masks[TEAMS][DIGITS];
        Key bits[TILE];
#if WITH_POSITIONS
        POSITION origins[TILE];
#endif
    } staged;
    __local uint seen[TEAMS][DIGITS];
    __local POSITION next[DIGITS], base[DIGITS], amounts[DIGITS], sixteens[DIGITS / 16];
    OPEN_MOVE;
    const int item = get_local_id(0), team = item / TEAM, member = item % TEAM;
    const int own = team * TEAM * ITEMS + member;

    EACH_DIGIT amounts[digit] = totals[row * DIGITS + digit];
    sum_sixteens(amounts, sixteens);
    EACH_DIGIT next[digit] = sum_below(amounts, sixteens, digit) + EARLIER(digit);

    for (long start = begin; start < end; start += TILE) {
        const int size = min(end - start, (long)TILE);
        Key bits[ITEMS];
        EACH_ITEM bits[k] = (in + start)[min(own + k * TEAM, size - 1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int digit = member; digit < DIGITS; digit += TEAM)
            staged.masks[team][digit] = seen[team][digit] = 0;
        TEAM_BARRIER;

        /* Rank each key among its team's keys of the same digit. Padding ranks after all keys. */
#define PADDED_DIGIT(k) (own + k * TEAM < size ? DIGIT_OF(bits[k]) : DIGITS - 1)
        uint ranks[ITEMS];
        EACH_ITEM {
            const int digit = PADDED_DIGIT(k);
            atomic_or(&staged.masks[team][digit], 1u << member);
            TEAM_BARRIER;
            const uint peers = staged.masks[team][digit];
            ranks[k] = seen[team][digit] + popcount(peers & ((1u << member) - 1));
            TEAM_BARRIER;
            if (peers >> member == 1) {
                seen[team][digit] = ranks[k] + 1;
                staged.masks[team][digit] = 0;
            }
            TEAM_BARRIER;
        }

        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_DIGIT {
            uint total = 0;
            for (int other = 0; other < TEAMS; ++other)
                total += seen[other][digit];
            amounts[digit] = total;
        }
        sum_sixteens(amounts, sixteens);
        EACH_DIGIT {
            uint place = sum_below(amounts, sixteens, digit);
            base[digit] = next[digit] - place;
            next[digit] += amounts[digit];
            for (int other = 0; other < TEAMS; ++other) {
                const uint count = seen[other][digit];
                seen[other][digit] = place;
                place += count;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ITEM {
            ranks[k] += seen[team][PADDED_DIGIT(k)];
            staged.bits[ranks[k]] = bits[k];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        POSITION places[ITEMS];
        EACH_ITEM {
            const int i = k * GROUP_SIZE + item;
            const Key moved = staged.bits[i];
            places[k] = base[DIGIT_OF(moved)] + i;
            if (i < size)
                out[places[k]] = moved;
        }
#if WITH_POSITIONS
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ITEM staged.origins[ranks[k]] = ORIGIN(start + min(own + k * TEAM, size - 1));
        barrier(CLK_LOCAL_MEM_FENCE);
        EACH_ITEM {
            if (k * GROUP_SIZE + item < size)
                (moved_origins + row_start)[places[k]] = staged.origins[k * GROUP_SIZE + item];
        }
#endif
    }
}
