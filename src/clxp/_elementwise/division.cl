/* Scalar division of floats that rounds down, and its remainder. */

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
