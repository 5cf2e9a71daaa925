/* Sorts move an element's bits unchanged, and order it by an unsigned key made from them. `flip`
 * has the bits to invert: the sign of a signed integer, or all for a descending order. */
#define Key JOIN(u, SIGNED)
#define LAST_KEY ((Key)~(Key)0)

INLINE Key key_of(Key bits, Key flip)
{
#if KIND == KIND_FLOAT
    /* Both zeros get one key, and all NaNs the last, in either direction. */
    const Key sign = (Key)1 << (BITS - 1), magnitude = bits & ~sign;
    const Key key = bits & sign ? sign - magnitude : sign + magnitude;
    return magnitude > JOIN(as_, Key)((REAL)INFINITY) ? LAST_KEY : key ^ flip;
#else
    return bits ^ flip;
#endif
}
