/* Moving the lanes of a reduction's state, whatever its fields. */
#if WIDTH > 1

INLINE State choose_lanes(int first, int count, State chosen, State other)
{
    const VECTOR(int) lane = CONVERT(int, LANE_NUMBERS);
    const VECTOR(int) mask = (lane >= first) & (lane < first + count);
#define CHOOSE(type, mask_type, name) other.name = CONVERT(mask_type, mask) ? chosen.name : other.name;
    FIELDS(CHOOSE)
    return other;
}

/* Combine each lane with its neighbour: a's into the low half of the result, b's into the high. */
INLINE State combine_neighbours(State a, State b)
{
    State even, odd;
#define SPLIT(type, mask_type, name)                       \
    even.name = (VECTOR(type))(a.name.even, b.name.even); \
    odd.name = (VECTOR(type))(a.name.odd, b.name.odd);
    FIELDS(SPLIT)
    return combine(even, odd);
}

#endif
