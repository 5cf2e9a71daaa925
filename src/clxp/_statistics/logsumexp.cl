/* The logarithm of a sum of exponentials, in the form that sum.cl describes.
 *
 * A state stands for exp(peak) * (1 + rest + error), where `peak` is the greatest term or a NaN.
 * The 1 is kept apart, so that terms far below a peak of zero keep their digits. */

#define FIELDS(X) X(REAL, SIGNED, peak) X(REAL, SIGNED, rest) X(REAL, SIGNED, error)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(-INFINITY), N(0), N(0)}; }

/* The lesser minus the greater. Beside an infinity, even its equal counts for nothing. */
INLINE R gap_between(R a, R b) { return isinf(a) ? N(-INFINITY) : -fabs(a - b); }

INLINE State accumulate(State s, T x, int step)
{
    if (step == 0)
        return (State){x, N(0), N(0)};
    const VECTOR(SIGNED) rises = (x > s.peak) | isnan(x);
    const R weight = exp(gap_between(s.peak, x));
    s.rest = rises ? (s.rest + N(1)) * weight : s.rest + weight;
    s.peak = rises ? x : s.peak;
    return s;
}

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }

/* exp(x) - 1 for x from -1/8 to 0. */
INLINE R expm1_near_zero(R x)
{
    R series = N(1);
#pragma unroll
    for (int n = BITS == 32 ? 6 : 10; n > 1; --n)
        series = N(1) + series * (x * N(CONSTANT(1.0) / n));
    return x * series;
}

INLINE State combine(State a, State b)
{
    const VECTOR(SIGNED) rises = (b.peak > a.peak) | isnan(b.peak);
    State high, low;
#define ORDER(type, mask_type, name) \
    high.name = rises ? b.name : a.name, low.name = rises ? a.name : b.name;
    FIELDS(ORDER)

    /* Slowly rising terms rescale the sum again and again. Each factor near 1 is therefore applied
     * as 1 plus a small excess, or else the factors' roundings would pile up. */
    const R gap = gap_between(a.peak, b.peak);
    const VECTOR(SIGNED) near = gap > N(-0.125f);
    const R weight = near ? N(1) : exp(gap), excess = expm1_near_zero(near ? gap : N(0));
    high.error += low.error * weight;
    ADD_EXACTLY(high.rest, high.error, low.rest * weight)
    ADD_EXACTLY(high.rest, high.error, weight)
    high.error += (low.rest + N(1)) * excess;

    const R rest = high.rest + high.error;
    return (State){high.peak, rest, high.error - (rest - high.rest)};
}

INLINE T finish(State s) { return s.peak + log1p(s.rest); }
