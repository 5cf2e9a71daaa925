/* A reduction whose state is one value of any type, in the form that sum.cl describes. IDENTITY
 * and COMBINE name the user's functions. It stands in for state.cl too. */
typedef struct { T value; } State;

INLINE State identity(void) { return (State){IDENTITY(0, WIDTH).r0}; }
INLINE State combine(State a, State b) { return (State){COMBINE(a.value, b.value, 0, WIDTH).r0}; }
INLINE State accumulate(State s, T x, int step) { return combine(s, (State){x}); }
INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }
INLINE T finish(State s) { return s.value; }

#if WIDTH > 1

OPAQUE State choose_lanes(int first, int count, State chosen, State other)
{
    S some[WIDTH], lanes[WIDTH];
    NAME(to_lanes)(chosen.value, some);
    NAME(to_lanes)(other.value, lanes);
    for (int l = first; l < first + count; ++l)
        lanes[l] = some[l];
    return (State){NAME(from_lanes)(lanes)};
}

INLINE State combine_neighbours(State a, State b)
{
    S both[2 * WIDTH], even[WIDTH], odd[WIDTH];
    NAME(to_lanes)(a.value, both);
    NAME(to_lanes)(b.value, both + WIDTH);
#pragma unroll
    for (int l = 0; l < WIDTH; ++l) {
        even[l] = both[2 * l];
        odd[l] = both[2 * l + 1];
    }
    return combine((State){NAME(from_lanes)(even)}, (State){NAME(from_lanes)(odd)});
}

#endif
