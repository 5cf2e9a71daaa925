/* What reflections and rotations share. Both scale their input to about 1, by a power of two. */

/* After that, a sum of squares below this has lost bits to underflow, and is far below rounding. */
#define NEGLIGIBLE (REAL_MIN / REAL_EPSILON)

/* Unrolling keeps an array in a GPU's registers. A CPU has too few, and only compiles for longer,
 * as it does if it vectorises a group's kernel across work-items, which the hint prevents. */
#if ON_CPU
#define IN_REGISTERS _Pragma("nounroll")
#define GROUP_KERNEL GPU_KERNEL __attribute__((vec_type_hint(float4)))
#else
#define IN_REGISTERS _Pragma("unroll")
#define GROUP_KERNEL GPU_KERNEL
#endif

#if KIND == KIND_COMPLEX
INLINE REAL imaginary_part(T a) { return a.y; }
INLINE REAL squared_modulus(T a) { return fma(a.x, a.x, a.y * a.y); }
INLINE REAL largest_part(T a) { return fmax(fabs(a.x), fabs(a.y)); }
INLINE bool is_finite(T a) { return isfinite(a.x) && isfinite(a.y); }
INLINE REAL modulus_of(T a) { return hypot(a.x, a.y); }
INLINE T inverse_of(T a) { return conjugate(a) / squared_modulus(a); }
INLINE T phase_of(T a)
{
    const REAL size = largest_part(a);
    const T scaled = size == 0 ? ONE : a / size;
    return scaled / sqrt(squared_modulus(scaled));
}
#else
INLINE REAL imaginary_part(T a) { return 0; }
INLINE REAL squared_modulus(T a) { return a * a; }
INLINE REAL largest_part(T a) { return fabs(a); }
INLINE bool is_finite(T a) { return isfinite(a); }
INLINE REAL modulus_of(T a) { return fabs(a); }
INLINE T inverse_of(T a) { return 1 / a; }
INLINE T phase_of(T a) { return a < 0 ? -ONE : ONE; }
#endif

/* A power of two near `size`. Both it and its inverse are normal numbers. */
INLINE REAL unit_near(REAL size)
{
    const REAL bounded = fmin(fmax(size, REAL_MIN), 1 / REAL_MIN);
    return JOIN(as_, REAL)(SIGNED_BITS(bounded) & SIGNED_BITS((REAL)INFINITY));
}

/* Element (i, j) of matrix `matrix` in the strided stack that `args` describes. */
#define STRIDED(matrix, i, j) \
    (args.offset + (matrix) * args.matrix_stride + (i) * args.row_stride + (j) * args.column_stride)
