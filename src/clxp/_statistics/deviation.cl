/* The sum of squared deviations from the mean, in one pass, in the form that sum.cl describes.
 *
 * Terms are measured from a pivot, the first of their block, so that a large mean costs no digits.
 * In an open block `mean` and `squares` are the plain sums of those distances and of their
 * squares. Closed blocks merge by the formula of Chan, Golub and LeVeque. */

#define FIELDS(X)                                                           \
    X(REAL, SIGNED, count) X(REAL, SIGNED, pivot) X(REAL, SIGNED, mean) \
    X(REAL, SIGNED, squares) X(REAL, SIGNED, error)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(0), N(0), N(0), N(0), N(0)}; }

INLINE State accumulate(State s, T x, int step)
{
    if (step == 0)
        s.pivot = x;
    const R distance = x - s.pivot;
    s.count += N(1);
    s.mean += distance;
    s.squares += distance * distance;
    return s;
}

INLINE State close_block(State s, VECTOR(long) first, long pace)
{
    const R mean = s.mean / (s.count == N(0) ? N(1) : s.count);
    const R squares = s.squares - s.mean * mean;
    s.squares = isinf(s.squares) & isfinite(s.mean) ? s.squares : squares < N(0) ? N(0) : squares;
    s.mean = mean;
    return s;
}

INLINE State combine(State a, State b)
{
    a.pivot = a.count == N(0) ? b.pivot : a.pivot;
    const R count = a.count + b.count;
    const R gap = b.count == N(0) ? N(0) : (b.pivot - a.pivot) + (b.mean - a.mean);
    const R shift = gap * (b.count / (count == N(0) ? N(1) : count));
    a.error += b.error;
    ADD_EXACTLY(a.squares, a.error, b.squares + shift * (gap * a.count))
    a.mean += shift;
    a.count = count;
    return a;
}

INLINE T finish(State s) { return CORRECTED(s.squares, s.error); }
