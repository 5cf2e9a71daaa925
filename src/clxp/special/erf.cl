/* The error function and the normal distribution, for scalars and vectors alike. */

/* For |x| <= 1. */
INLINE T NAME(small_erf)(T x)
{
    const T square = x * x;
    POLYNOMIAL(T, excess, NAME(erf_table), square);
    return fma(x, excess, x);
}

/* exp(x^2) erfc(x), for x >= 0. */
INLINE T NAME(scaled_erfc)(T x)
{
    const T capped = x > N(0x1p60f) ? N(0x1p60f) : x, t = (capped - N(4)) / (capped + N(4));
    POLYNOMIAL(T, p, NAME(erfcx_table), t);
    return p / (x + N(0.5f));
}

/* exp(-rate x^2), for x >= 0 and a rate of 1 or 1/2. The exponential would magnify the rounding of
 * the square, so that is applied apart. */
INLINE T NAME(bell)(T x, T rate)
{
    const T capped = x > N(40) ? N(40) : x, square = capped * capped;
    const T rough = exp(-rate * square);
    return fma(rough, -rate * fma(capped, capped, -square), rough);
}

INLINE T NAME(error_function)(T x)
{
    const T size = fabs(x);
    return size < N(1) ? NAME(small_erf)(x)
                       : copysign(N(1) - NAME(scaled_erfc)(size) * NAME(bell)(size, N(1)), x);
}

INLINE T NAME(error_complement)(T x)
{
    const T size = fabs(x), tail = NAME(scaled_erfc)(size) * NAME(bell)(size, N(1));
    return size < N(0.5f) ? N(1) - NAME(small_erf)(x) : x < N(0) ? N(2) - tail : tail;
}

INLINE T NAME(normal_cdf)(T x)
{
    const T t = x * N(ROOT_HALF);
    const T tail = N(0.5f) * NAME(scaled_erfc)(fabs(t)) * NAME(bell)(fabs(x), N(0.5f));
    return fabs(t) < N(0.5f) ? N(0.5f) + N(0.5f) * NAME(small_erf)(t)
                             : x < N(0) ? tail : N(1) - tail;
}

INLINE T NAME(normal_log_cdf)(T x)
{
    const T scaled = N(0.5f) * NAME(scaled_erfc)(fabs(x) * N(ROOT_HALF));
    return x <= N(0) ? log(scaled) - N(0.5f) * x * x : log1p(-scaled * NAME(bell)(x, N(0.5f)));
}

/* erfinv(x), given also 1 - x^2, which holds the digits that x loses near 1. */
INLINE T NAME(inverse_erf)(T x, T gap)
{
    const T w = -log(gap), t = N(0.25f) * w - N(0.75f);
    POLYNOMIAL(T, central, NAME(erfinv_table), t);
    const T log_w = log(w), u = log_w - N(2.5f), v = log_w - N(5);
    POLYNOMIAL(T, inner, NAME(erfinv_near_table), u);
    POLYNOMIAL(T, outer, NAME(erfinv_far_table), v);
    const T tail = log_w < N(3.25f) ? inner : outer;
    return x * (w < N(6) ? central : gap == N(0) ? N(INFINITY) : sqrt(w) * tail);
}

INLINE T NAME(normal_quantile)(T p)
{
    const T x = N(2) * p - N(1), gap = N(4) * p * (N(1) - p);
    return N(CONSTANT(1.41421356237309504880)) * NAME(inverse_erf)(x, gap);
}
