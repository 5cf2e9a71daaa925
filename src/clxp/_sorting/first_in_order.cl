/* The float that sorting puts first: the least or, with GREATEST, the greatest, and NaN only if
 * there is nothing else. The form is the one that sum.cl describes. */

#define FIELDS(X) X(REAL, SIGNED, value)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(NAN)}; }

INLINE State accumulate(State s, T x, int step)
{
#ifdef GREATEST
    return (State){(x > s.value) | isnan(s.value) ? x : s.value};
#else
    return (State){(x < s.value) | isnan(s.value) ? x : s.value};
#endif
}

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }
INLINE State combine(State a, State b) { return accumulate(a, b.value, 0); }
INLINE T finish(State s) { return s.value; }
