/* Special functions made of exp and log. The real ones take scalars and vectors alike. */

#if KIND == KIND_COMPLEX

static S NAME(times_log)(S x, S y)
{
    if (x.x == 0 && x.y == 0 && !isnan(y.x) && !isnan(y.y))
        return (S)(0);
    const S w = NAME(complex_log)(y);
    return (S)(x.x * w.x - x.y * w.y, x.x * w.y + x.y * w.x);
}

#else

INLINE T NAME(times_log)(T x, T y) { return (x == N(0)) & !isnan(y) ? N(0) : x * log(y); }

INLINE T NAME(entropy)(T x) { return x == N(0) ? N(0) : x < N(0) ? N(-INFINITY) : -x * log(x); }

INLINE T NAME(logistic)(T x)
{
    const T small = exp(-fabs(x));
    return (x < N(0) ? small : N(1)) / (N(1) + small);
}

/* Near 1/2 the odds are near 1, and only their excess over 1 keeps its digits. */
INLINE T NAME(log_odds)(T p)
{
    return p < N(0.25f) ? log(p / (N(1) - p)) : log1p((N(2) * p - N(1)) / (N(1) - p));
}

INLINE T NAME(relative_entropy)(T x, T y)
{
    const T ratio = x / y;
    /* A ratio that is out of range becomes a difference of logarithms. */
    const T far = isnormal(ratio) ? log(ratio) : log(x) - log(y);
    const T inside = x * ((ratio > N(0.5f)) & (ratio < N(2)) ? log1p((x - y) / y) : far);
    const T outside = (x == N(0)) & (y >= N(0)) ? N(0) : N(INFINITY);
    return ((x > N(0)) & (y > N(0))) | isnan(x) | isnan(y) ? inside : outside;
}

#endif
