/* Division of floats that rounds down, and its remainder. */

#if WIDTH == 1
#define NEVER(mask) (!(mask))
/* Inlined at each use, its loop would take most of the time of a compile. */
static NEVER_INLINE T NAME(slow_rest)(T a, T b) { return fmod(a, b); }
#else
#define NEVER(mask) (!any(mask))
OPAQUE T NAME(slow_rest)(T a, T b) { EACH_LANE_2(fmod); }
#endif

/* Return `fmod(a, b)`, which drivers find in a loop. A small quotient is off by one at most, and
 * a fused multiply-add then leaves exactly what remains. */
INLINE T NAME(rest)(T a, T b)
{
    const T x = fabs(a), y = fabs(b), quotient = trunc(x / y), over = fma(-quotient, y, x);
    const T rest = over < N(0) ? over + y : over;
    if (NEVER(!(quotient < N(0x1p20f) && rest >= N(0) && rest < y)))
        return copysign(rest, a);
    return isinf(b) && isfinite(a) ? a : NAME(slow_rest)(a, b);
}
#undef NEVER

INLINE T NAME(floor_quotient)(T a, T b)
{
    /* a / b may round up to an integer, so the exact remainder is taken off first. */
    const T rest = NAME(rest)(a, b), whole = (a - rest) / b;
    const T quotient = rest != N(0) && (rest < N(0)) != (b < N(0)) ? whole - N(1) : whole;
    const T below = floor(quotient), nearest = quotient - below > N(0.5f) ? below + N(1) : below;
    const T usual = quotient == N(0) ? copysign(N(0), a / b) : nearest;
    /* The standard's special cases are those of floor(a / b). */
    return isfinite(a) && isfinite(b) && b != N(0) ? usual : floor(a / b);
}

INLINE T NAME(floor_remainder)(T a, T b)
{
    const T rest = NAME(rest)(a, b), moved = (rest < N(0)) != (b < N(0)) ? rest + b : rest;
    return rest == N(0) ? copysign(N(0), b) : moved;
}
