/* Scalar division that rounds down, its remainder, and integer powers. */

#if KIND == KIND_FLOAT

static S NAME(floor_quotient)(S a, S b)
{
    /* The standard's special cases are those of floor(a / b). */
    if (!isfinite(a) || !isfinite(b) || b == 0)
        return floor(a / b);
    /* Otherwise a / b may round up to an integer, so the exact remainder is taken off first. */
    const S rest = fmod(a, b);
    S quotient = (a - rest) / b;
    if (rest != 0 && (rest < 0) != (b < 0))
        quotient -= 1;
    if (quotient == 0)
        return copysign((S)0, a / b);
    const S below = floor(quotient);
    return quotient - below > CONSTANT(0.5) ? below + 1 : below;
}

static S NAME(floor_remainder)(S a, S b)
{
    const S rest = isinf(b) && isfinite(a) ? a : fmod(a, b);
    if (rest == 0)
        return copysign((S)0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

#else

/* Dividing by 0, or the least value by -1, traps on a CPU. */
INLINE S NAME(floor_quotient)(S a, S b)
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

INLINE S NAME(floor_remainder)(S a, S b)
{
#if KIND == KIND_SIGNED
    if (b == 0 || b == -1)
        return 0;
    const S rest = a % b;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
#else
    return b == 0 ? 0 : a % b;
#endif
}

INLINE S NAME(integer_power)(S a, S b)
{
#if KIND == KIND_SIGNED
    if (b < 0)
        return a == 1 ? 1 : a != -1 ? 0 : b & 1 ? -1 : 1;
#endif
    ulong power = 1;
    for (ulong factor = a; b != 0; b >>= 1, factor *= factor) {
        if (b & 1)
            power *= factor;
    }
    return (S)power;
}

#endif
