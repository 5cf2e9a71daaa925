/* The index j along an axis, from `low` to `high`, with the least `squares[j]` plus the square of
 * its distance from `position`. Of equals it is the first. The search goes outwards, and ends when
 * the distance alone is too great. */
INLINE long OWN(search)(__global const S *squares, long position, long low, long high, long stride,
                        S spacing)
{
#define SQUARE(j) (((S)((j) - position) * spacing) * ((S)((j) - position) * spacing))
#define TRY(j)                                                  \
    {                                                           \
        const S sum = squares[(j) * stride] + SQUARE(j);        \
        const bool wins = sum < least || (sum == least && (j) < best); \
        least = wins ? sum : least, best = wins ? (j) : best;   \
    }
    long best = clamp(position, low, high), down = best, up = best;
    if (low == high)
        return low;
    S least = squares[best * stride] + SQUARE(best);
    while ((down > low && SQUARE(down - 1) <= least) || (up < high && SQUARE(up + 1) < least)) {
        /* Several loads at once hide each other's wait. */
        UNROLL_BY(STEPS_AT_ONCE) for (int k = 0; k < STEPS_AT_ONCE; ++k) {
            down = max(down - 1, low), up = min(up + 1, high);
            TRY(down) TRY(up)
        }
    }
    return best;
#undef TRY
#undef SQUARE
}

INLINE VECTOR(long) OWN(nearest)(NAME(window) w, VECTOR(long) position, VECTOR(long) low,
                                 VECTOR(long) high, long stride, S spacing)
{
#if WIDTH == 1
    return OWN(search)(w.data + w.at, position, low, high, stride, spacing);
#else
    if (all(low == high))
        return low;
    long positions[WIDTH], lows[WIDTH], highs[WIDTH];
    vstore16(position, 0, positions), vstore16(low, 0, lows), vstore16(high, 0, highs);
    for (int l = w.first; l < w.first + w.count; ++l) {
        __global const S *line = w.data + (w.at + l * w.stride);
        lows[l] = OWN(search)(line, positions[l], lows[l], highs[l], stride, spacing);
    }
    return vload16(0, lows);
#endif
}
