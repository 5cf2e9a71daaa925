/* The regularised incomplete gamma and beta functions.
 *
 * The gamma function is the limit of the beta function I_x(a, b) as x goes to 0 with b x fixed, so
 * the two share their methods, which take x and b x apart. Each method gives the lower and the
 * upper tail as .x and .y, both with a small relative error:
 *   a power series, near an end whose parameter is below 1;
 *   a uniform asymptotic expansion, near the mean if the parameters are large;
 *   elsewhere a continued fraction for the tail that lies away from the mean. */
#ifndef SPECIAL_INCOMPLETE
#define SPECIAL_INCOMPLETE

#define SERIES_REACH WIDE(1.25)
#define LARGE_PARAMETER 100
/* Half the square of three standard deviations. */
#define NEAR_MEAN WIDE(4.5)
#define EXPANSION_TERMS BY_WIDTH(8, 18)
/* Within its region, no series or fraction needs half as many terms. */
#define MOST_TERMS 300

static W2 from_lower(W lower) { return (W2)(lower, 1 - lower); }

/* d - a log(m / a), for m = a + d. The caller knows m and d better than their sum tells. */
static W deviance(W a, W m, W d)
{
    const W u = d / a;
    if (u < WIDE(-0.5) || u > 1)
        return d - a * log(m / a);
    const W s = u / (2 + u), square = s * s;
    POLYNOMIAL(W, p, WIDE_TABLE(atanh), square);
    return s * (d - 2 * square * p * a);
}

/* sqrt(a + 1) m^a exp(-m) / gamma(a + 1), for m = a + d. The root keeps the peak near 1. */
OPAQUE W scaled_poisson(W a, W m, W d)
{
    if (a >= ASYMPTOTIC)
        return exp(-deviance(a, m, d) - stirling_error(a)) * sqrt(1 + 1 / a) / ROOT_TWO_PI;
    const W decay = exp(-m / 2);
    return decay == 0 ? 0 : pow(m, a) * decay * (sqrt(a + 1) / factorial(a)) * decay;
}

/* For a < 1. `lead` is log(x^a gamma(a + b) / gamma(b)). The logarithm of the lower tail is a sum
 * of multiples of a, so the upper tail keeps its digits however small a is. */
static W2 power_series(W a, W x, W bx, W lead)
{
    W term = 1, sum = 0;
    for (int n = 1; n < MOST_TERMS; ++n) {
        term *= x - bx / n;
        sum += term / (a + n);
        if (fabs(term) <= WIDE_EPSILON * fabs(sum))
            break;
    }
    const W logarithm = lead - log_factorial(a) + log1p(a * sum);
    return (W2)(exp(logarithm), -expm1(logarithm));
}

/* log(x^a gamma(a + b) / gamma(b)), for a < 1. */
static W beta_series_lead(W a, W b, W x)
{
    W growth = 0; /* the product of (a + b) / b over the steps, less 1 */
    for (; b < ASYMPTOTIC; b += 1)
        growth += a / b * (1 + growth);
    /* The difference of the two Stirling errors, by Horner's rule for a divided difference. */
    const W s = 1 / (a + b), t = 1 / b;
    W value = 0, slope = 0;
    for (int k = 0; k < TERMS(WIDE_TABLE(stirling)); ++k) {
        slope = slope * s * s + value;
        value = value * t * t + WIDE_TABLE(stirling)[k];
    }
    const W errors = -a * s * t * (value + s * (s + t) * slope);
    /* (a + b - 1/2) log(1 + a / b) - a, without the terms that cancel. */
    const W rest = (a - WIDE(0.5)) * log1p(a * t) - deviance(b, a + b, a);
    const W log_bx = b * x < WIDE_MIN ? log(b) + log(x) : log(b * x);
    return a * log_bx + rest + errors - log1p(growth);
}

/* Temme's change of variable makes the density a normal one in z, times z / w(z), where w is the
 * standardised variable and solves w w' = z (1 + skew w - spread w^2). The Taylor series of z / w
 * is integrated term by term. `exponent` is z^2 / 2, and `errors` the Stirling errors' sum. */
OPAQUE W2 uniform_expansion(W exponent, bool below, W skew, W spread, W errors)
{
    /* A mirror turns the lower tail into an upper one. */
    skew = below ? -skew : skew;
    const W z = sqrt(2 * exponent), density = exp(-exponent) / ROOT_TWO_PI;
    const W root = sqrt(exponent), t = (root - 4) / (root + 4);
    POLYNOMIAL(W, erfcx, WIDE_TABLE(erfcx), t);
    /* The coefficients of w / z, of its square and of its inverse. */
    W w[EXPANSION_TERMS], square[EXPANSION_TERMS], inverse[EXPANSION_TERMS];
    w[0] = square[0] = inverse[0] = 1;
    /* Moments of the normal density beyond z. */
    W moment = exp(-exponent) * erfcx / (2 * root + 1), earlier = 0, edge = density;
    W tail = moment;
    for (int k = 1; k < EXPANSION_TERMS; ++k) {
        square[k] = 2 * (skew * w[k - 1] - (k > 1 ? spread * square[k - 2] : 0)) / (k + 2);
        W products = 0, quotient = 0;
        for (int j = 1; j < k; ++j) {
            products += w[j] * w[k - j];
            quotient += w[j] * inverse[k - j];
        }
        w[k] = (square[k] - products) / 2;
        inverse[k] = -(quotient + w[k]);
        const W next = edge + (k - 1) * earlier;
        earlier = moment, moment = next, edge *= z;
        tail += inverse[k] * moment;
    }
    const W2 tails = from_lower(tail * exp(errors));
    return below ? tails : tails.yx;
}

/* (a + 1) x^a (1 - x)^b / (a B(a, b) I_x(a, b)), for `gap` = a - (a + b) x >= 0. This is the even
 * part of the usual fraction, whose terms are written with the gap so that they do not cancel
 * (DiDonato and Morris), summed by Steed's method. */
static W lower_fraction(W a, W x, W bx, W gap)
{
    W sum = gap + 1, step = 0, ratio = 0;
    for (int m = 1; m < MOST_TERMS; ++m) {
        const W inverse = 1 / (a + (2 * m - 1)), shifted = a + (m - 1);
        const W part = m * ((bx - m * x) * inverse), upper = part * (shifted * x + bx);
        const W lower = m + part + (a + m) / (a + (2 * m + 1)) * (gap + 1 + m * (2 - x));
        const W carried = upper * (shifted * inverse) * ratio;
        ratio = 1 / (lower + carried);
        step = m == 1 ? upper * ratio : -carried * ratio * step;
        sum += step;
        if (fabs(step) <= WIDE_EPSILON / 8 * sum)
            break;
    }
    return sum;
}

/* x^a exp(-x) / (gamma(a) Q(a, x)), for `gap` = x - a >= 0, by Legendre's fraction. */
static W upper_fraction(W a, W gap)
{
    W ratio = 1 / (gap + 3), step = (a - 1) * ratio, sum = gap + 1 + step;
    for (int m = 2; m < MOST_TERMS && fabs(step) > WIDE_EPSILON / 8 * sum; ++m) {
        const W carried = m * ((a - m) * ratio);
        ratio = 1 / (gap + (2 * m + 1) + carried);
        step *= -carried * ratio;
        sum += step;
    }
    return sum;
}

OPAQUE W2 gamma_tails(W a, W x)
{
    if (!(a >= 0 && x >= 0) || (a == x && (a == 0 || isinf(a))))
        return (W2)(NAN);
    if (a == 0 || isinf(x))
        return from_lower(1);
    if (x == 0 || isinf(a))
        return from_lower(0);
    if (a < 1 && x < SERIES_REACH)
        return power_series(a, 0, x, a * log(x));
    if (a >= LARGE_PARAMETER) {
        const W exponent = deviance(a, x, x - a);
        if (exponent < NEAR_MEAN)
            return uniform_expansion(exponent, x < a, 1 / sqrt(a), 0, -stirling_error(a));
    }
    const W weight = scaled_poisson(a, x, x - a), root = sqrt(a + 1);
    if (weight == 0)
        return from_lower(x < a ? 0 : 1);
    if (x < a)
        return from_lower(weight * (root / lower_fraction(a, 0, x, a - x)));
    return from_lower(weight * (a / root / upper_fraction(a, x - a))).yx;
}

/* For finite a, b > 0 and x + y = 1. Only the smaller of x and y needs to be exact. */
OPAQUE W2 beta_tails(W a, W b, W x, W y)
{
    if (x == 0 || y == 0)
        return from_lower(x == 0 ? 0 : 1);
    /* Such a distribution is narrower than the spacing of x, and stays so. */
    if (isinf(a + b))
        a /= 2, b /= 2;
    bool mirrored = x > y;
    W2 shape = mirrored ? (W2)(b, a) : (W2)(a, b), place = mirrored ? (W2)(y, x) : (W2)(x, y);
    a = shape.x, b = shape.y, x = place.x;
    const W n = a + b, n_error = fmin(a, b) - (n - fmax(a, b));
    if (a < 1 && n * x < SERIES_REACH) {
        const W2 tails = power_series(a, x, b * x, beta_series_lead(a, b, x));
        return mirrored ? tails.yx : tails;
    }
    W gap = fma(-n_error, x, fma(-n, x, a));
    if (gap < 0)
        mirrored = !mirrored, shape = shape.yx, place = place.yx, gap = -gap;
    a = shape.x, b = shape.y, x = place.x, y = place.y;

    const bool large = fmin(a, b) >= LARGE_PARAMETER;
    const W exponent = large ? deviance(a, n * x, -gap) + deviance(b, n * y, gap) : INFINITY;
    W2 tails;
    if (exponent < NEAR_MEAN) {
        const W errors = stirling_error(n) - stirling_error(a) - stirling_error(b);
        tails = uniform_expansion(exponent, true, (b - a) / n / sqrt(a / n * b), 1 / n, errors);
    } else {
        const W weight = scaled_poisson(a, n * x, -gap) / scaled_poisson(n, n, 0)
            * scaled_poisson(b, n * y, gap);
        const W scale = sqrt(a + 1) * (sqrt(n + 1) / n) * (b / sqrt(b + 1));
        tails = from_lower(weight == 0 ? 0 : weight * (scale / lower_fraction(a, x, b * x, gap)));
    }
    return mirrored ? tails.yx : tails;
}

static W incomplete_beta(W a, W b, W x)
{
    if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || isinf(a))))
        return NAN;
    /* In these limits all the mass lies at one end. */
    if (a == 0 || isinf(b))
        return x > 0;
    if (b == 0 || isinf(a))
        return x == 1;
    return beta_tails(a, b, x, 1 - x).x;
}

static W student_cdf(W df, W t)
{
    if (!(df > 0) || isnan(t))
        return NAN;
    if (isinf(t))
        return t > 0;
    /* At the cap the distribution is normal, to rounding. */
    df = fmin(df, BY_WIDTH(0x1p44f, 0x1p80));
    /* Beyond `far` the tail is a power of t, whose square could overflow. */
    const W root = sqrt(df), far = root / WIDE_EPSILON;
    const W ratio = fmin(fabs(t), far) / root, square = ratio * ratio;
    W tail = beta_tails(df / 2, WIDE(0.5), 1 / (1 + square), square / (1 + square)).x / 2;
    if (fabs(t) > far)
        tail *= df < 1 ? pow(far, df) / pow(fabs(t), df) : pow(far / fabs(t), df);
    return t < 0 ? tail : 1 - tail;
}

#endif
