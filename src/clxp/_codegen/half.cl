/* Between float and the bits of a float16, which a device need not know. AS_WIDE adds the number
 * of lanes to a name. No step makes or reads a subnormal float, since those are optional. */
#define F AS_WIDE(float)
#define U AS_WIDE(uint)
#define TO_BITS AS_WIDE(as_uint)
#define FROM_BITS AS_WIDE(as_float)
/* The difference of the exponents' biases, in its place in a float. */
#define REBIAS (112u << 23)

INLINE F AS_WIDE(from_half)(AS_WIDE(ushort) given)
{
    const U bits = AS_WIDE(convert_uint)(given), size = bits & 0x7fffu;
    const U tiny = TO_BITS(AS_WIDE(convert_float)(size) * 0x1p-24f);
    const U normal = (size << 13) + (size < 0x7c00u ? (U)REBIAS : (U)(2 * REBIAS));
    return FROM_BITS((size < 0x400u ? tiny : normal) | (bits & 0x8000u) << 16);
}

INLINE AS_WIDE(ushort) AS_WIDE(to_half)(F x)
{
    const U size = TO_BITS(fabs(x));
    /* The last place of 0.5 is that of a subnormal float16, so the addition does the rounding. */
    const U tiny = TO_BITS(fabs(x) + 0.5f) - as_uint(0.5f);
    const U normal = min((size - REBIAS + 0xfffu + (size >> 13 & 1u)) >> 13, (U)0x7c00u);
    const U rounded = fabs(x) < 0x1p-14f ? tiny : size > 0x7f800000u ? (U)0x7e00u : normal;
    return AS_WIDE(convert_ushort)(rounded | (TO_BITS(x) >> 16 & 0x8000u));
}

#if HAS_FLOAT64
/* The odd one of the floats beside x, unless it is one. Rounding that again is not rounding twice. */
INLINE F AS_WIDE(rounded_to_odd)(AS_WIDE(double) x)
{
    const F near = AS_WIDE(convert_float)(x);
    const AS_WIDE(double) back = AS_WIDE(convert_double)(near);
    const U beyond = AS_WIDE(convert_uint)(fabs(back) > fabs(x)) & 1u;
    return FROM_BITS((TO_BITS(near) - beyond) | (AS_WIDE(convert_uint)(back != x) & 1u));
}
#endif

#undef F
#undef U
#undef TO_BITS
#undef FROM_BITS
#undef REBIAS
