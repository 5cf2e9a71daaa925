/* What is done with a reduction's state, whatever its fields. */
typedef T Term;

INLINE State state_of(T term) { return close_block(accumulate(identity(), term, 0), 0, 0); }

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

/* Combine each lane with those before it. */
INLINE State scan_lanes(State s)
{
    const State none = identity();
    State moved;
#define BY_1(type, mask_type, name) \
    moved.name = (VECTOR(type))(none.name.s0, s.name.lo, s.name.s89ab, s.name.scde);
#define BY_2(type, mask_type, name) \
    moved.name = (VECTOR(type))(none.name.s01, s.name.lo, s.name.s89ab, s.name.scd);
#define BY_4(type, mask_type, name) \
    moved.name = (VECTOR(type))(none.name.s0123, s.name.lo, s.name.s89ab);
#define BY_8(type, mask_type, name) moved.name = (VECTOR(type))(none.name.lo, s.name.lo);
    FIELDS(BY_1) s = combine(moved, s);
    FIELDS(BY_2) s = combine(moved, s);
    FIELDS(BY_4) s = combine(moved, s);
    FIELDS(BY_8) return combine(moved, s);
}

INLINE State last_lane(State s)
{
#define SPREAD(type, mask_type, name) s.name = (VECTOR(type))s.name.sf;
    FIELDS(SPREAD)
    return s;
}

#endif
