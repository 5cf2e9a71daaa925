/* Rejection samplers of real numbers. */

/* A gamma variate is its `core` times exp(-decay / shape). Below a shape of one, the core has that
 * shape plus one, and the decay is exponential. Ratios use the parts, which do not underflow.
 * The method is Marsaglia and Tsang's (2000). */
INLINE T NAME(draw_gamma_core)(Attempts own, T shape)
{
    const T d = (shape < N(1) ? shape + N(1) : shape) - N((REAL)1 / 3);
    const T c = N(1) / (N(3) * sqrt(d));
    LANES_WHERE waiting = (shape >= N(0)) & (shape <= N(REAL_MAX));
    T found = shape;
    EACH_ATTEMPT(waiting) {
        const Block x = block_of_attempt(own, attempt);
        const T normal = sqrt(N(2) * NAME(exponential_of)(x))
                         * NAME(portable_wave)(NAME(word_of_halves)(x.c, x.a << 20), 0);
        const T step = c * normal, root = N(1) + step;
        const T near = fma(d, step * fma(step, step + N(3), N(3)), d);
        found = waiting ? (fabs(step) < N(0.25f) ? near : d * (root * root * root)) : found;

        /* The logarithm of the chance to accept is 3 d times what log(1 + y) has past y^3. */
        const F32 y = ROUGH(step), z = ROUGH(normal);
        F32 series = 0.0f;
#pragma unroll
        for (int n = 12; n >= 4; --n)
            series = fma(series, -y, (F32)(-1.0f / n));
        const F32 cubic = y * fma(y, fma(y, (F32)(1.0f / 3), (F32)-0.5f), (F32)1.0f);
        const F32 chance = fabs(y) < 0.25f ? (z * y) * (z * y) * (1.0f / 3) * series
                                           : 3.0f * ROUGH(d) * (rough_log(ROUGH(root)) - cubic);
        waiting &= (root <= N(0)) | AS_LANES(rough_log(rough_uniform(x.d)) > chance);
    }
    return found;
}

INLINE T NAME(draw_gamma_decay)(Attempts own, T shape)
{
    if (!IN_ANY_LANE(shape < N(1)))
        return N(0);
    const Block x = block_of_attempt(own, MOST_ATTEMPTS);
    return shape < N(1) ? NAME(exponential_of)(x) : N(0);
}

INLINE T NAME(draw_gamma)(Attempts own, T shape)
{
    const T core = NAME(draw_gamma_core)(own, shape);
    if (!IN_ANY_LANE(shape < N(1)))
        return core;
    return core * NAME(exp_less)(-NAME(draw_gamma_decay)(own, shape) / fabs(shape), 0);
}

INLINE T NAME(draw_beta)(Attempts own, T a, T b)
{
    Attempts other = own;
    other.key = ~own.key;
    T x = NAME(draw_gamma_core)(own, a), y = NAME(draw_gamma_core)(other, b);
    if (IN_ANY_LANE((a < N(1)) | (b < N(1)))) {
        a = fmax(a, N(REAL_MIN)), b = fmax(b, N(REAL_MIN));
        const T least = fmin(fmin(a, b), N(1));
        const T lead = NAME(draw_gamma_decay)(other, b) * (least / b)
                       - NAME(draw_gamma_decay)(own, a) * (least / a);
        const T factor = NAME(exp_less)(-fabs(lead) / least, 0);
        x = lead < N(0) ? x * factor : x, y = lead < N(0) ? y : y * factor;
    }
    /* From the nearer end, so that values close to one are rounded once. */
    const T share = (x < y ? x : y) / (x + y);
    return x < y ? share : N(1) - share;
}

/* An angle about zero, by Best and Fisher's wrapped Cauchy envelope (1979). It is written in the
 * tangent of half the angle, since a cosine loses the small angles of a large `kappa`. */
INLINE T NAME(draw_vonmises)(Attempts own, T kappa)
{
    LANES_WHERE waiting = kappa >= N(0);
    T found = kappa;
    kappa = fmin(kappa, N(REAL_MAX / 8));
    const T least = N(0.5f) + N(0.25f) / (sqrt(fma(kappa, kappa, N(0.25f))) + kappa);
    const T width = sqrt(least / fma(N(2), kappa, least));
    EACH_ATTEMPT(waiting) {
        const Block x = block_of_attempt(own, attempt);
        const WORD turn = NAME(word_of_halves)(x.b, x.a);
        const T t = width * NAME(portable_wave)(turn, -1) / NAME(portable_wave)(turn, 0);
        const F32 c = ROUGH(least + N(2) * kappa * (t * t / fma(t, t, N(1))));
        found = waiting ? t : found;
        waiting &= !AS_LANES(rough_log(c / rough_uniform(x.c)) >= c - 1.0f);
    }
    return N(2) * atan(found);
}
