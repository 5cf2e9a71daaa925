/* Two to a scalar complex power. It needs complex_math.cl. */

static S NAME(complex_exp2)(S z)
{
    const REAL ln2 = CONSTANT(0.693147180559945309417), size = exp2(z.x);
    /* Within range the modulus comes from exp2, which is exact for whole numbers. */
    if (!isfinite(size) || !isfinite(z.y))
        return NAME(complex_exp)(z * ln2);
    return size * NAME(cis)(z.y * ln2);
}
