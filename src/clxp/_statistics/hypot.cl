/* The root of a sum of squares, in the form that sum.cl describes.
 *
 * `peak` is the greatest magnitude that is not NaN. Terms are measured in a power of two near it,
 * so no square overflows, none that matters underflows, and a change of unit is exact. */

#define FIELDS(X) X(REAL, SIGNED, peak) X(REAL, SIGNED, squares) X(REAL, SIGNED, error)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(0), N(0), N(0)}; }

/* Both a unit and its inverse are normal numbers. */
INLINE R unit_of(R peak)
{
    const R within = peak < N(REAL_MIN) ? N(REAL_MIN) : peak > N(1 / REAL_MIN) ? N(1 / REAL_MIN) : peak;
    return JOIN(as_, R)(SIGNED_BITS(within) & SIGNED_BITS(N(INFINITY)));
}

INLINE R inverse_of(R unit)
{
    return JOIN(as_, R)(SIGNED_BITS(N(1)) - SIGNED_BITS(unit) + SIGNED_BITS(N(1)));
}

INLINE State raised_to(State s, R peak)
{
    const R ratio = unit_of(s.peak) * inverse_of(unit_of(peak)), factor = ratio * ratio;
    return (State){peak, s.squares * factor, s.error * factor};
}

INLINE State accumulate(State s, T x, int step)
{
    /* A block starts in the unit of its first term, since a CPU is slow to underflow. */
    if (step == 0)
        s.peak = isnan(x) ? N(0) : fabs(x);
    s = raised_to(s, fabs(x) > s.peak ? fabs(x) : s.peak);
    const R measured = x * inverse_of(unit_of(s.peak));
    s.squares += measured * measured;
    return s;
}

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }

INLINE State combine(State a, State b)
{
    const R peak = a.peak > b.peak ? a.peak : b.peak;
    a = raised_to(a, peak), b = raised_to(b, peak);
    a.error += b.error;
    ADD_EXACTLY(a.squares, a.error, b.squares)
    return a;
}

/* As for hypot, an infinity beats a NaN. */
INLINE T finish(State s)
{
    return isinf(s.peak) ? s.peak : sqrt(CORRECTED(s.squares, s.error)) * unit_of(s.peak);
}
