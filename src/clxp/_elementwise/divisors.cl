/* The greatest common divisor and the least common multiple of two magnitudes. */

#define MAGNITUDE(x) (x < 0 ? 0 - (ulong)x : (ulong)x)

INLINE ulong NAME(divisor_of)(S a, S b)
{
    ulong p = MAGNITUDE(a), q = MAGNITUDE(b);
    while (q != 0) {
        const ulong left = p % q;
        p = q, q = left;
    }
    return p;
}

INLINE S NAME(common_divisor)(S a, S b) { return (S)NAME(divisor_of)(a, b); }

INLINE S NAME(common_multiple)(S a, S b)
{
    const ulong divisor = NAME(divisor_of)(a, b);
    return divisor == 0 ? 0 : (S)(MAGNITUDE(a) / divisor * MAGNITUDE(b));
}

#undef MAGNITUDE
