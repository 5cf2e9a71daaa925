/* Division of integers that rounds down, its remainder, and powers. */

/* Dividing by 0, or the least value by -1, traps on a CPU. */
INLINE S NAME(one_quotient)(S a, S b)
{
    if (b == 0)
        return 0;
#if KIND == KIND_SIGNED
    if (b == -1)
        return (S)(0 - (ulong)a);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
#else
    return a / b;
#endif
}

#if WIDTH == 1

#define IN_ANY_LANE(truth) (truth)
INLINE T NAME(floor_quotient)(T a, T b) { return NAME(one_quotient)(a, b); }

#else

#define IN_ANY_LANE any
OPAQUE T NAME(floor_quotient)(T a, T b)
{
#if HAS_FLOAT64
    /* Vector units divide only floats. Below 2^51 a quotient cannot round to a whole number that it
     * is not, and beside `shift` a whole number lies in the low bits of a double. */
    const ulong least = KIND == KIND_SIGNED ? -(1UL << 50) : 0;
    const ulong16 p = convert_ulong16(a), q = convert_ulong16(b == N(0) ? N(1) : b);
    if (BITS < 64 || all(((p - least) | (q - least)) >> 51 == (ulong16)0)) {
        const double shift = 0x1.8p52;
        const ulong bits = as_ulong(shift);
        const double16 ratio = (as_double16(p + bits) - shift) / (as_double16(q + bits) - shift);
        const ulong16 whole = as_ulong16(floor(ratio) + shift) - bits;
        return b == N(0) ? N(0) : WRAP(CONVERT(JOIN(u, SIGNED), whole));
    }
#endif
    EACH_LANE_2(NAME(one_quotient));
}

#endif

INLINE T NAME(floor_remainder)(T a, T b)
{
    const T quotient = NAME(floor_quotient)(a, b);
    return b == N(0) ? N(0) : WRAP(UNSIGNED(a) - UNSIGNED(quotient) * UNSIGNED(b));
}

INLINE T NAME(integer_power)(T a, T b)
{
    /* Only 1 and -1 have a whole reciprocal, which is themselves. */
    const T unit = a == N(1) || a == N(-1) ? N(1) : N(0);
    T power = b < N(0) ? unit : N(1);
    for (T left = b < N(0) ? b & N(1) : b; IN_ANY_LANE(left != N(0)); left >>= 1) {
        power = (left & N(1)) != N(0) ? WRAP(UNSIGNED(power) * UNSIGNED(a)) : power;
        a = WRAP(UNSIGNED(a) * UNSIGNED(a));
    }
    return power;
}

#undef IN_ANY_LANE
