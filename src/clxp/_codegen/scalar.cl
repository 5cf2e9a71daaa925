/* Arithmetic that reads the same for real and complex scalars. Here products may be fused with
 * sums: these kernels have no counterpart whose bits they must match. */
#if KIND == KIND_COMPLEX

#define ZERO ((T)(0, 0))
#define ONE ((T)(1, 0))
INLINE T conjugate(T a) { return (T)(a.x, -a.y); }
INLINE REAL real_part(T a) { return a.x; }
INLINE T from_real(REAL a) { return (T)(a, 0); }
INLINE T multiply_add(T a, T b, T c)
{
    return (T)(fma(a.x, b.x, fma(-a.y, b.y, c.x)), fma(a.x, b.y, fma(a.y, b.x, c.y)));
}
INLINE T multiply(T a, T b) { return (T)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x)); }

#else

#define ZERO ((T)0)
#define ONE ((T)1)
INLINE T conjugate(T a) { return a; }
INLINE REAL real_part(T a) { return a; }
INLINE T from_real(REAL a) { return a; }
#if KIND == KIND_FLOAT
INLINE T multiply_add(T a, T b, T c) { return fma(a, b, c); }
INLINE T multiply(T a, T b) { return a * b; }
#else
INLINE T multiply_add(T a, T b, T c) { return WRAP(UNSIGNED(a) * UNSIGNED(b) + UNSIGNED(c)); }
INLINE T multiply(T a, T b) { return multiply_add(a, b, ZERO); }
#endif

#endif
