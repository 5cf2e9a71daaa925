/* Samplers of counts. A mean is held as an integer and a fraction, and a candidate as its distance
 * from that integer, so that large counts are exact in either dtype. */
#ifndef RANDOM_COUNTS
#define RANDOM_COUNTS

#define WHERE_LONG(mask, x, y) (CONVERT(long, mask) ? (x) : (y))
/* Below this mean, counts are found by inversion. */
#define LEAST_REJECTED 10
#define BELOW_LONG_MAX 0x1.fffffep62f

/* The logarithm of Poisson's probability of k, given `excess` = k - mean, in Loader's saddle-point
 * form (2000). Binomial and hypergeometric probabilities are in proportion to products of these. */
INLINE F32 log_poisson(I64 count, F32 mean, F32 excess)
{
    const F32 k = ROUGH(count), s = excess / (k + mean), r = 1.0f / k;
    F32 odd = 0.0f;
#pragma unroll
    for (int n = 11; n >= 3; n -= 2)
        odd = (odd + 1.0f / n) * (s * s);
    const F32 deviance =
        fabs(s) < 0.2f ? s * fma(2.0f * k, odd, excess) : fma(k, rough_log(k / mean), -excess);
    F32 stirling = fma(r * r, (F32)(-1.0f / 1680), (F32)(1.0f / 1260));
    stirling = r * fma(r * r, fma(r * r, stirling, (F32)(-1.0f / 360)), (F32)(1.0f / 12));
    stirling = k == 1.0f ? (F32)0.081061467f : k == 2.0f ? (F32)0.041340696f : stirling;
    return k == 0.0f ? -mean : -deviance - stirling - 0.5f * rough_log(2.0f * M_PI_F * k);
}
#endif

/* The floor of a candidate from a hat of this `width`. In float32 the candidates of a wide hat miss
 * some integers, so they are spread over a distance that is too small to change its shape. */
INLINE I64 NAME(candidate)(T x, F32 width, U32 word)
{
    x = fmin(fmax(x, N(-0x1p36f)), N(0x1p36f));
    const T whole = floor(x);
#if BITS == 32
    const T spread = (rough_uniform(word) - 0.5f) * (width * 0x1p-13f);
    return CONVERT(long, whole) + CONVERT(long, floor(x - whole + spread));
#else
    return CONVERT(long, whole);
#endif
}

/* Inversion from the upper tail, which keeps the chance of a rare event. The probability of k over
 * that of k - 1 is `rate` (trials - k + 1) / k, or for Poisson's law `rate` / k. Both sides are
 * multiplied by k / 8 at each step, which spares a division and stays in range. */
INLINE I64 NAME(count_by_inversion)(
    Attempts own, bool is_binomial, LANES_WHERE waiting, T log_of_none, T rate, T trials)
{
    const T none = NAME(exp_less)(log_of_none, 0), some = -NAME(exp_less)(log_of_none, 1);
    T found = N(0);
    EACH_ATTEMPT(waiting) {
        T left = some - NAME(fine_uniform)(block_of_attempt(own, attempt)), term = none;
        found = waiting ? N(0) : found;
        waiting &= left > N(0);
        for (REAL k = 1; k <= 56 && IN_ANY_LANE(waiting); ++k) {
            term *= (is_binomial ? trials - (k - 1) : N(1)) * (rate * N(0.125f));
            left = fma(left, N(k * 0.125f), -term);
            found = waiting ? N(k) : found;
            waiting &= left > N(0);
        }
    }
    return CONVERT(long, found);
}

/* Hörmann's transformed rejection with squeeze (1993), PTRS and BTRS. For Poisson's law p is zero,
 * and n the greatest count. */
INLINE I64 NAME(count_by_rejection)(
    Attempts own, bool is_binomial, LANES_WHERE waiting, I64 centre, T fraction, I64 n, T p)
{
    const F32 part = ROUGH(fraction), mean = ROUGH(centre) + part, rest = ROUGH(n - centre) - part;
    const F32 deviation = sqrt(mean * ROUGH(N(1) - p));
    const F32 b = 2.53f * deviation + (is_binomial ? 1.15f : 0.931f);
    const F32 a = is_binomial ? 0.0248f * b - 0.0873f + 0.01f * ROUGH(p) : 0.02483f * b - 0.059f;
    const F32 squeeze = is_binomial ? 0.92f - 4.2f / b : 0.9277f - 3.6224f / (b - 2.0f);
    const F32 height = is_binomial ? (2.83f + 5.1f / b) * deviation : 1.1239f + 1.1328f / (b - 3.4f);
    const T shift = fraction + N(is_binomial ? 0.5f : 0.43f);
#define LOG_WEIGHT(offset)                                      \
    (log_poisson(centre + (offset), mean, ROUGH(offset) - part) \
     + (is_binomial ? log_poisson(n - centre - (offset), rest, part - ROUGH(offset)) : (F32)0.0f))
    const I64 mode = CONVERT(long, fraction + p);
    const F32 level = is_binomial ? LOG_WEIGHT(mode) : (F32)0.0f;
    I64 found = 0;
    EACH_ATTEMPT(waiting) {
        const Block x = block_of_attempt(own, attempt);
        const T u = N(0.5f) * NAME(centred)(NAME(word_of_halves)(x.b, x.a));
        const T margin = N(0.5f) - fabs(u), slope = CONVERT(REAL, a) / margin;
        const I64 drawn = NAME(candidate)(fma(fma(N(2), slope, CONVERT(REAL, b)), u, shift), b, x.d);
        const I64 offset = min(max(drawn, -centre), n - centre);
        const F32 v = rough_uniform(x.c);
        LANES_WHERE is_good = (margin >= N(0.07f)) & AS_LANES(v <= squeeze);
        if (IN_ANY_LANE(waiting & !is_good)) {
            const F32 hat = v * height / (ROUGH(slope) / ROUGH(margin) + b);
            is_good |= AS_LANES(rough_log(hat) <= LOG_WEIGHT(offset) - level);
        }
        found = WHERE_LONG(waiting, offset, found);
        waiting &= !(is_good & AS_LANES(offset == drawn));
    }
#undef LOG_WEIGHT
    return centre + found;
}

INLINE I64 NAME(draw_poisson)(Attempts own, T mean)
{
    mean = fmin(fmax(mean, N(0)), N(BITS == 32 ? BELOW_LONG_MAX : (REAL)(LONG_MAX - 1023)));
    const LANES_WHERE is_small = mean < N(LEAST_REJECTED);
    I64 small = 0, large = 0;
    if (IN_ANY_LANE(is_small))
        small = NAME(count_by_inversion)(own, false, is_small, -mean, mean, N(0));
    if (IN_ANY_LANE(!is_small))
        large = NAME(count_by_rejection)(
            own, false, !is_small, CONVERT(long, mean), mean - floor(mean), (I64)LONG_MAX, N(0));
    return WHERE_LONG(is_small, small, large);
}

INLINE I64 NAME(draw_binomial)(Attempts own, I64 n, T chance)
{
    n = max(n, (I64)0);
    const T p = fmax(fmin(chance, N(1) - chance), N(0)), trials = CONVERT(REAL, n);
    const LANES_WHERE is_small = trials * p < N(LEAST_REJECTED);
    I64 small = 0, large = 0;
    if (IN_ANY_LANE(is_small))
        small = NAME(count_by_inversion)(
            own, true, is_small, trials * NAME(log_one_plus)(-p), p / (N(1) - p), trials);
    if (IN_ANY_LANE(!is_small)) {
        /* The mean, with what the conversion of n and the product have rounded away. */
        const T most = fmin(trials, N(BELOW_LONG_MAX)), product = most * p;
        const T lost = fma(CONVERT(REAL, n - CONVERT(long, most)), p, fma(most, p, -product));
        const T over = product - floor(product) + lost;
        const I64 centre = CONVERT(long, product) + CONVERT(long, floor(over));
        large = NAME(count_by_rejection)(own, true, !is_small, centre, over - floor(over), n, p);
    }
    const I64 count = WHERE_LONG(is_small, small, large);
    return WHERE_LONG(chance > N(0.5f), n - count, count);
}

/* Stadlober's ratio of uniforms (1990). The four counts are those of the table of good or bad
 * against taken or left. There are fewer than 2^30 of each kind, so their products are exact. */
INLINE I64 NAME(draw_hypergeometric)(Attempts own, I64 good, I64 bad, I64 taken)
{
    good &= (I64)0x3FFFFFFF, bad &= (I64)0x3FFFFFFF;
    taken = min(max(taken, (I64)0), good + bad);
    const I64 total = max(good + bad, (I64)1), left = total - taken, centre = good * taken / total;
    const I64 least = max(taken - bad, (I64)0), most = min(good, taken);
    const T fraction = CONVERT(REAL, good * taken - centre * total) / CONVERT(REAL, total);
    const F32 part = ROUGH(fraction), all = ROUGH(total);
#define CELL(count, kind, side, excess) log_poisson(count, ROUGH(kind * side) / all, excess)
#define LOG_WEIGHT(k, excess)                                                \
    (CELL(k, good, taken, excess) + CELL(good - k, good, left, -(excess))    \
     + CELL(taken - k, bad, taken, -(excess)) + CELL(bad - taken + k, bad, left, excess))
    const I64 mode = (taken + 1) * (good + 1) / (total + 2);
    const F32 level = LOG_WEIGHT(mode, ROUGH(mode - centre) - part);
    const F32 variance = ROUGH(good * taken) / all * (ROUGH(bad * left) / all) / ROUGH(total - 1);
    const F32 width = 0.8577639f * sqrt(variance + 0.5f) + 0.4494581f;
    LANES_WHERE waiting = AS_LANES(least < most);
    I64 found = least;
    EACH_ATTEMPT(waiting) {
        const Block x = block_of_attempt(own, attempt);
        const T u = fma(CONVERT(REAL, x.c), N(0x1p-32f), N(0x1p-33f));
        const T v = CONVERT(REAL, width) * NAME(centred)(NAME(word_of_halves)(x.b, x.a));
        const I64 drawn = centre + NAME(candidate)(v / u + (fraction + N(0.5f)), width, x.d);
        const I64 k = min(max(drawn, least), most);
        const F32 weight = LOG_WEIGHT(k, ROUGH(k - centre) - part) - level;
        found = WHERE_LONG(waiting, k, found);
        waiting &= AS_LANES(k != drawn) | AS_LANES(2.0f * rough_log(ROUGH(u)) > weight);
    }
#undef CELL
#undef LOG_WEIGHT
    return found;
}

/* Devroye's rejection from the floor of a Pareto variate (1986), here of one that int64 holds.
 * `tail` is the exponent less one. */
INLINE I64 NAME(draw_zipf)(Attempts own, T tail)
{
    const T ln2 = N(CONSTANT(0.693147180559945309));
    tail = fmax(tail, N(0x1p-60f));
    const T beyond = NAME(exp_less)(N(-63) * ln2 * tail, 0);
    const T within = -NAME(exp_less)(N(-63) * ln2 * tail, 1), first = NAME(exp_less)(-ln2 * tail, 1);
    LANES_WHERE waiting = tail > N(0);
    T found = N(1);
    EACH_ATTEMPT(waiting) {
        const Block x = block_of_attempt(own, attempt);
        const T u = NAME(fine_uniform)(x), above = fma(u, within, beyond);
        const T log_above =
            above < N(0.5f) ? NAME(positive_log)(above) : NAME(log_one_plus)((u - N(1)) * within);
        const T k = fmax(floor(NAME(exp_less)(-log_above / tail, 0)), N(1));
        const T step = NAME(exp_less)(-tail * NAME(log_one_plus)(N(1) / k), 1);
        found = waiting ? k : found;
        waiting &= (k >= N(0x1p63f)) | (CONVERT(REAL, rough_uniform(x.c)) * k * step < first);
    }
    return CONVERT(long, found);
}
