/* Mends for the real functions of PoCL 3.1 and 7.1, reached through MENDED. */

#if BITS == 32 && WIDTH > 1
/* If one lane is large, all go through the reduction for large arguments, which is off by 0.01
 * for small ones. So each kind of lane meets only its own kind. */
#define APART(function)                                      \
    INLINE T NAME(mended_##function)(T a)                    \
    {                                                        \
        const VECTOR(int) small = fabs(a) < N(0x1p23f);      \
        const T result = function(small ? a : N(0));         \
        if (all(small))                                      \
            return result;                                   \
        return small ? result : function(small ? N(0x1p23f) : a); \
    }
#else
#define APART(function) INLINE T NAME(mended_##function)(T a) { return function(a); }
#endif
APART(sin)
APART(cos)
APART(tan)
#undef APART

/* The float32 tanh never reaches 1. */
INLINE T NAME(mended_tanh)(T a) { return fabs(a) > N(20) ? copysign(N(1), a) : tanh(a); }

/* In 3.1 the float64 vector pow is wrong for subnormal bases, and lets lanes affect each other. */
INLINE T NAME(mended_pow)(T a, T b)
{
#if BITS == 64 && WIDTH > 1
    EACH_LANE_2(pow);
#else
    return pow(a, b);
#endif
}
