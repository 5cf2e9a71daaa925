/* Sorts move an element's bits unchanged, and order it by an unsigned key made from them. `flip`
 * has the bits to invert: the sign of a signed integer, or all for a descending order. */
#define Key JOIN(u, SIGNED)
#define LAST_KEY ((Key)~(Key)0)

#if KIND == KIND_FLOAT
/* Both zeros get one key, and all NaNs the last, in either direction. */
#define SIGN ((Key)1 << (BITS - 1))
#define IS_NAN(bits) ((bits & ~SIGN) > JOIN(as_, Key)((REAL)INFINITY))
#define KEY_OF(type, bits, flip) \
    (IS_NAN(bits) ? (type)LAST_KEY : (bits >= SIGN ? -bits : bits + SIGN) ^ flip)
#else
#define KEY_OF(type, bits, flip) (bits ^ flip)
#endif

INLINE Key key_of(Key bits, Key flip) { return KEY_OF(Key, bits, flip); }

#define Keys JOIN(Key, 16)
INLINE Keys keys_of(Keys bits, Key flip) { return KEY_OF(Keys, bits, flip); }
