/* Complex numbers in users' C. They are structs because `*` on a float2 would compile, and
 * multiply part by part. Division scales by the divisor's larger part, so as not to overflow. */
#define _COMPLEX(C, F)                                                                      \
    typedef struct { F real, imag; } C;                                                     \
    _OVERLOADED C _unpaired(F##2 a) { return (C){a.x, a.y}; }                               \
    _OVERLOADED F##2 _paired(C a) { return (F##2)(a.real, a.imag); }                        \
    _OVERLOADED C cadd(C a, C b) { return (C){a.real + b.real, a.imag + b.imag}; }          \
    _OVERLOADED C csub(C a, C b) { return (C){a.real - b.real, a.imag - b.imag}; }          \
    _OVERLOADED C conj(C a) { return (C){a.real, -a.imag}; }                                \
    _OVERLOADED F cabs(C a) { return hypot(a.real, a.imag); }                               \
    _OVERLOADED F carg(C a) { return atan2(a.imag, a.real); }                               \
    _OVERLOADED C cmul(C a, C b)                                                            \
    {                                                                                       \
        return (C){a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};   \
    }                                                                                       \
    _OVERLOADED C cdiv(C a, C b)                                                            \
    {                                                                                       \
        const F scale = fmax(fabs(b.real), fabs(b.imag));                                   \
        const C unit = {b.real / scale, b.imag / scale};                                    \
        const C top = cmul((C){a.real / scale, a.imag / scale}, conj(unit));                \
        const F bottom = unit.real * unit.real + unit.imag * unit.imag;                     \
        return (C){top.real / bottom, top.imag / bottom};                                   \
    }                                                                                       \
    _OVERLOADED C cexp(C a)                                                                 \
    {                                                                                       \
        const F size = exp(a.real);                                                         \
        return (C){size * cos(a.imag), a.imag == 0 ? a.imag : size * sin(a.imag)};          \
    }
_COMPLEX(cfloat_t, float)
#ifdef cl_khr_fp64
_COMPLEX(cdouble_t, double)
#endif
