/* Filters over `count` taps at listed distances, in an image that has been extended to hold them. */
#define V VECTOR(TOTAL)
#define TAP(number) NAME(moved_by)(w, distances[number])

#if defined(WEIGHTED)

/* SciPy leaves out the taps of tiny weights, and so any NaN that they have. */
INLINE V OWN(over)(NAME(window) w, __global const DISTANCE *distances,
                   __global const TOTAL *weights, int count)
{
    V total = 0;
    for (int k = 0; k < count; ++k) {
        const V sum = total + CONVERT(TOTAL, TAP(k)) * weights[k];
        total = fabs(weights[k]) > 0x1p-52f ? sum : total;
    }
    return total;
}

#elif defined(EXTREME)

INLINE T OWN(over)(NAME(window) w, __global const DISTANCE *distances, int count)
{
    T best = TAP(0);
    for (int k = 1; k < count; ++k)
        best = JOIN(JOIN(CHOICE, _), TAG)(best, TAP(k));
    return best;
}

#elif defined(HEIGHTS)

/* The extreme of the taps plus their heights. SciPy adds the first in floating point, and the
 * others in the image's dtype, where they wrap. */
INLINE V OWN(over)(NAME(window) w, __global const DISTANCE *distances,
                   __global const TOTAL *heights, int count)
{
    V best = CONVERT(TOTAL, TAP(0)) + heights[0];
    for (int k = 1; k < count; ++k) {
#if KIND == KIND_FLOAT
        const V value = CONVERT(TOTAL, TAP(k) + (S)heights[k]);
#else
        const T height = (S)convert_long_sat(heights[k]);
        const V value = CONVERT(TOTAL, WRAP(UNSIGNED(TAP(k)) + UNSIGNED(height)));
#endif
        const V low = IS_LOWER ? value : best, high = IS_LOWER ? best : value;
        best = (low < high) | (high != high) ? value : best;
    }
    return best;
}

#elif defined(NETWORK)

/* The integer of RANK_WANTED among COUNT taps, which stay in registers. */
INLINE T OWN(over)(NAME(window) w, __global const DISTANCE *distances)
{
    T keys[COUNT], least;
    UNROLL_BY(COUNT) for (int k = 0; k < COUNT; ++k)
        keys[k] = TAP(k);
#define ORDER_PAIR(i, j) least = min(keys[i], keys[j]), keys[j] = max(keys[i], keys[j]), keys[i] = least;
    PAIRS
#undef ORDER_PAIR
    return keys[RANK_WANTED];
}

#elif defined(RANKED)

/* The integer of a rank. Each round halves a range that holds it, and draws the new end in to the
 * nearest tap. So it takes about log2(count) rounds, and never more than a tap has bits. A rank
 * within FEW of an end is found sooner by dropping one value in each round. */
#define FEW 6
INLINE T OWN(over)(NAME(window) w, __global const DISTANCE *distances, int count, int rank)
{
    T low = TAP(0), high = low;
    for (int k = 1; k < count; ++k) {
        const T value = TAP(k);
        low = min(low, value), high = max(high, value);
    }
    while (IN_ANY_LANE(low < high)) {
        T middle = rank < FEW ? low : hadd(low, high), under = low, over = high;
        middle = rank >= count - FEW ? max(low, sub_sat(high, (T)1)) : middle;
        VECTOR(int) below = 0;
        for (int k = 0; k < count; ++k) {
            const T value = TAP(k);
            under = value <= middle ? max(under, value) : under;
            over = value <= middle ? over : min(over, value);
            below += CONVERT(int, value <= middle) & 1;
        }
        const VECTOR(SIGNED) is_below = CONVERT(SIGNED, below > rank);
        low = is_below ? low : over, high = is_below ? under : high;
    }
    return low;
}

#endif
#undef TAP
#undef V
