/* Oclgrind's check for uninitialised values gives up at a built-in that writes through a pointer. */
#define STAND_INS(type)                                                        \
    static __attribute__((overloadable)) type own_sincos(type x, type *cosine) \
    {                                                                          \
        *cosine = cos(x);                                                      \
        return sin(x);                                                         \
    }                                                                          \
    static __attribute__((overloadable)) type own_frexp(type x, int *exponent) \
    {                                                                          \
        *exponent = x != 0 && isfinite(x) ? ilogb(x) + 1 : 0;                  \
        return ldexp(x, -*exponent);                                           \
    }
STAND_INS(float)
#ifdef double /* The weak device makes this word an error. */
#undef cl_khr_fp64
#else
STAND_INS(double)
#endif
#define sincos own_sincos
#define frexp own_frexp

/* A plain read beside atomics counts as a race, also where any value that it may see will do. */
#define PEEK(p) atomic_or(p, 0)
