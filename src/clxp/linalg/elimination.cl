/* What Gaussian elimination and substitution need of a scalar, and the product of the pivots. */

#define UNROLLED _Pragma("unroll")
/* A CPU runs the blocked kernels only to stand in for a GPU, and is slow to compile them unrolled
 * or vectorised. */
#if ON_CPU
#define GPU_UNROLLED UNROLL_BY(1)
#define BLOCKED_KERNEL GPU_KERNEL __attribute__((vec_type_hint(float16)))
#else
#define GPU_UNROLLED UNROLLED
#define BLOCKED_KERNEL GPU_KERNEL
#endif

#if KIND == KIND_COMPLEX
INLINE bool is_zero(T a) { return a.x == 0 && a.y == 0; }
INLINE REAL pivot_size(T a) { return fabs(a.x) + fabs(a.y); }
/* Oclgrind's ldexp is wrong for a vector with one exponent. */
INLINE T times_power_of_two(T a, int k) { return (T)(ldexp(a.x, k), ldexp(a.y, k)); }

/* Smith's quotient, which squares neither part of the divisor, arranged so that a / a is exactly 1:
 * equal rows then cancel. */
INLINE T quotient(T a, T b)
{
    const bool turn = fabs(b.x) < fabs(b.y);
    a = turn ? (T)(a.y, -a.x) : a;
    b = turn ? (T)(b.y, -b.x) : b;
    const REAL ratio = b.y / b.x, scale = fma(b.y, ratio, b.x);
    return (T)(fma(a.y, ratio, a.x) / scale, fma(-b.y, a.x / b.x, a.y) / scale);
}
#else
INLINE bool is_zero(T a) { return a == 0; }
INLINE REAL pivot_size(T a) { return fabs(a); }
INLINE T times_power_of_two(T a, int k) { return ldexp(a, k); }
INLINE T quotient(T a, T b) { return a / b; }
#endif

/* The multiple of the pivot's row that clears `a`. Below a zero pivot there is nothing to clear. */
INLINE T multiplier(T a, T pivot) { return is_zero(pivot) ? a : quotient(a, pivot); }

/* The product is rounded first: fused, 2 - (1 / 3) * 6 would not cancel, and a matrix of
 * proportional rows would pass for regular. */
INLINE T eliminated(T a, T times, T above) { return a - multiply(times, above); }

/* sign * fraction * 2^exponent, so that no partial product overflows. */
typedef struct { T sign; REAL fraction; int exponent; bool zero; } Determinant;

INLINE Determinant empty_product(void) { return (Determinant){ONE, 1, 0, false}; }

INLINE Determinant times_pivot(Determinant d, T pivot, bool swapped)
{
#if KIND == KIND_COMPLEX
    const REAL size = hypot(pivot.x, pivot.y);
    d.sign = multiply(d.sign, (swapped ? -pivot : pivot) / size);
#else
    const REAL size = fabs(pivot);
    d.sign = (pivot < 0) != swapped ? -d.sign : d.sign;
#endif
    int own, carried;
    d.fraction = frexp(d.fraction * frexp(size, &own), &carried);
    d.exponent += isfinite(d.fraction) ? own + carried : 0;
    d.zero |= size == 0;
    return d;
}

/* Write the determinant to `values`; or, given `logarithms`, its sign and its logarithm. */
INLINE void write_determinant(Determinant d, __global T *values, __global REAL *logarithms, long at)
{
#if KIND == KIND_COMPLEX
    d.sign /= hypot(d.sign.x, d.sign.y);
#endif
    if (logarithms) {
        const REAL ln2 = CONSTANT(0.693147180559945309417);
        values[at] = d.zero ? ZERO : d.sign;
        logarithms[at] = d.zero ? -INFINITY : log(2 * d.fraction) + (d.exponent - 1) * ln2;
    } else {
        values[at] = d.zero ? ZERO : times_power_of_two(d.sign * d.fraction, d.exponent);
    }
}
