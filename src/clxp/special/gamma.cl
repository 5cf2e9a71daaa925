/* The gamma function, its logarithm and the derivative of that. */
#ifndef SPECIAL_GAMMA
#define SPECIAL_GAMMA

/* From here on, the asymptotic series are exact to rounding. */
#define ASYMPTOTIC 10

static W sine_of_pi(W x)
{
    const W whole = rint(x), rest = x - whole, square = rest * rest;
    POLYNOMIAL(W, p, WIDE_TABLE(sine), square);
    return whole == 2 * rint(whole / 2) ? rest * p : -rest * p;
}

static W cosine_of_pi(W x) { return sine_of_pi(WIDE(0.5) - fabs(x - 2 * rint(x / 2))); }

/* log(gamma(x)) less Stirling's formula, for x >= ASYMPTOTIC. */
static W stirling_error(W x)
{
    const W t = 1 / x, square = t * t;
    POLYNOMIAL(W, p, WIDE_TABLE(stirling), square);
    return t * p;
}

/* log(gamma(2 + z)), for |z| <= 1/2. */
static W log_gamma_near_2(W z)
{
    POLYNOMIAL(W, p, WIDE_TABLE(log_gamma), z);
    return z * p;
}

/* log(gamma(1 + z)), for -1/2 <= z <= 3/2. */
static W log_factorial(W z)
{
    return z > WIDE(0.5) ? log_gamma_near_2(z - 1) : log_gamma_near_2(z) - log1p(z);
}

/* gamma(1 + z), for -1/2 <= z <= 24, by the recurrence, which is exact for whole numbers. */
static W factorial(W z)
{
    if (z < WIDE(0.5))
        return exp(log_gamma_near_2(z)) / (1 + z);
    W product = 1;
    for (; z > WIDE(1.5); z -= 1)
        product *= z;
    return product * exp(log_gamma_near_2(z - 1));
}

OPAQUE W real_gamma(W x)
{
    if (isnan(x) || (x < 0 && x == floor(x)))
        return NAN;
    /* Beyond the cap, every result overflows or underflows. */
    const W size = fmin(fabs(x), BY_WIDTH(45.0f, 190.0));
    if (size < WIDE(0.5))
        return factorial(x) / x;
    /* gamma(size) is the product of two factors, so that its inverse can be subnormal. */
    W first = 1, second;
    if (size < 24) {
        second = factorial(size - 1);
    } else {
        first = pow(size, size / 2 - WIDE(0.25));
        second = first * exp(-size / 2) * exp(-size / 2) * ROOT_TWO_PI * exp(stirling_error(size));
    }
    return x > 0 ? first * second : WIDE_PI / (size * sine_of_pi(x)) / second / first;
}

OPAQUE W real_log_gamma(W x)
{
    if (!isfinite(x))
        return x;
    const W size = fabs(x);
    if (size < WIDE(0.5))
        return log_factorial(x) - log(size);
    W value;
    if (size <= WIDE(2.5))
        value = log_factorial(size - 1);
    else if (size < ASYMPTOTIC)
        value = log(factorial(size - 1));
    else
        value = (size - WIDE(0.5)) * (log(size) - 1)
            + (LOG_ROOT_TWO_PI - WIDE(0.5) + stirling_error(size));
    if (x > 0)
        return value;
    return x == floor(x) ? INFINITY : log(WIDE_PI / fabs(x * sine_of_pi(x))) - value;
}

OPAQUE W real_psi(W x)
{
    if (isnan(x) || (x < 0 && x == floor(x)))
        return NAN;
    if (x == 0)
        return -1 / x;
    W sum = 0;
    if (x < 0) {
        sum = -WIDE_PI * cosine_of_pi(x) / sine_of_pi(x);
        x = 1 - x;
    }
    if (x >= ASYMPTOTIC) {
        const W t = 1 / x, square = t * t;
        POLYNOMIAL(W, p, WIDE_TABLE(psi_tail), square);
        return sum + (log(x) - (t / 2 + square * p));
    }
    if (x < 1) {
        sum -= 1 / x;
        x += 1;
    }
    for (; x > 2; x -= 1)
        sum += 1 / (x - 1);
    /* The root comes in two parts, so that the distance from it has all its digits. */
    const W root = WIDE(1.46163214496836234126);
    const W root_rest = BY_WIDTH(1.24381499e-08f, 9.5499954299656974e-17);
    const W t = x - WIDE(1.5), from_root = (x - root) - root_rest;
    POLYNOMIAL(W, p, WIDE_TABLE(psi), t);
    return sum + from_root * p;
}

#endif
