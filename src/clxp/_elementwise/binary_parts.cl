/* Floats taken apart and put together, and the remainder of a division that rounds toward zero. */

#if KIND == KIND_FLOAT

INLINE S NAME(truncated_remainder)(S a, S b) { return isinf(b) && isfinite(a) ? a : fmod(a, b); }

/* The drivers' frexp and ldexp disagree on subnormals and infinities, so these work on the bits. */
#define DIGITS (BITS == 32 ? 23 : 52)
#define BIAS (BITS == 32 ? 127 : 1023)
#define WHOLE(x) ((VECTOR(SIGNED))(SIGNED)(x))

/* The power must be that of a normal number. */
INLINE T NAME(two_to)(VECTOR(SIGNED) power) { return JOIN(as_, R)((power + WHOLE(BIAS)) << DIGITS); }

INLINE T NAME(made_normal)(T a) { return fabs(a) < N(REAL_MIN) ? a * N(1 / REAL_EPSILON) : a; }

INLINE T NAME(mantissa_of)(T a)
{
    const VECTOR(SIGNED) rest = SIGNED_BITS(NAME(made_normal)(a)) & ~SIGNED_BITS(N(INFINITY));
    return isfinite(a) & (a != N(0)) ? JOIN(as_, R)(rest | SIGNED_BITS(N(0.5f))) : a;
}

INLINE T NAME(exponent_of)(T a)
{
    const T biased = CONVERT(REAL, SIGNED_BITS(fabs(NAME(made_normal)(a))) >> DIGITS);
    const T exponent = biased - (fabs(a) < N(REAL_MIN) ? N(BIAS - 1 + DIGITS) : N(BIAS - 1));
    return isfinite(a) & (a != N(0)) ? exponent : N(0);
}

/* The first product is normal and so exact; only the second rounds. */
INLINE T NAME(times_two_to)(T a, T power)
{
    const T total = clamp(NAME(exponent_of)(a) + power, N(4 - 2 * BIAS), N(2 * BIAS));
    const VECTOR(SIGNED) whole = CONVERT(SIGNED, total), first = whole >> 1;
    return NAME(mantissa_of)(a) * NAME(two_to)(first) * NAME(two_to)(whole - first);
}

#undef DIGITS
#undef BIAS
#undef WHOLE

#else

/* Dividing by 0, or the least value by -1, traps on a CPU. */
INLINE S NAME(truncated_remainder)(S a, S b)
{
#if KIND == KIND_SIGNED
    if (b == -1)
        return 0;
#endif
    return b == 0 ? 0 : a % b;
}

#endif
