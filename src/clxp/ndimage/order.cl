/* The lower and the higher of two in the order of sorting, where NaN comes last. */
#if KIND == KIND_FLOAT
INLINE T NAME(lower)(T a, T b) { return (b < a) | (a != a) ? b : a; }
INLINE T NAME(higher)(T a, T b) { return (b > a) | (b != b) ? b : a; }
#else
INLINE T NAME(lower)(T a, T b) { return min(a, b); }
INLINE T NAME(higher)(T a, T b) { return max(a, b); }
#endif
