/* Special functions of a complex scalar. The error is small beside the modulus of the result. */
#ifndef SPECIAL_COMPLEX
#define SPECIAL_COMPLEX

#define IN_WIDE(function, z) JOIN(convert_, S)(function((W2)((z).x, (z).y)))
#define AS_COMPLEX(x) ((W2)(x, 0))
#define INVERSE_ROOT_PI WIDE(0.564189583547756286948)

static W2 wide_product(W2 u, W2 v) { return (W2)(u.x * v.x - u.y * v.y, u.x * v.y + u.y * v.x); }

static W2 wide_inverse(W2 z)
{
    const W size = fmax(fabs(z.x), fabs(z.y));
    const W2 unit = z / size;
    return (W2)(unit.x, -unit.y) / (unit.x * unit.x + unit.y * unit.y) / size;
}

static W2 wide_log(W2 z) { return (W2)(log(hypot(z.x, z.y)), atan2(z.y, z.x)); }

/* factor * exp(z), which can be in range although exp(z) is not. */
static W2 times_exp(W2 factor, W2 z)
{
    const W root = exp(z.x / 2);
    if (root == 0)
        return (W2)(0);
    W cosine;
    const W sine = sincos(z.y, &cosine);
    const W2 turned = wide_product(factor, (W2)(cosine, sine));
    return turned == (W2)(0) ? turned : turned * root * root;
}

static W2 wide_polynomial(__constant W *table, int terms, W2 z)
{
    W2 sum = 0;
    for (int k = 0; k < terms; ++k)
        sum = wide_product(sum, z) + AS_COMPLEX(table[k]);
    return sum;
}
#define COMPLEX_POLYNOMIAL(name, z) wide_polynomial(WIDE_TABLE(name), TERMS(WIDE_TABLE(name)), z)

// ---- The error function ----

static W2 minus_square(W2 z) { return (W2)((z.y - z.x) * (z.y + z.x), -2 * z.x * z.y); }

/* exp(z^2) erfc(z), in the right half-plane. */
static W2 complex_erfcx(W2 z)
{
    const W2 inverse = wide_inverse(AS_COMPLEX(5) + z);
    const W2 sum = COMPLEX_POLYNOMIAL(faddeeva, wide_product(AS_COMPLEX(5) - z, inverse));
    return wide_product(wide_product(sum, inverse) + AS_COMPLEX(INVERSE_ROOT_PI), inverse);
}

OPAQUE W2 complex_erfc(W2 z)
{
    const W2 right = z.x < 0 ? -z : z;
    if (z.x == 0 && isinf(z.y))
        return (W2)(1, -z.y);
    const W2 tail = times_exp(complex_erfcx(right), minus_square(right));
    if (z.x == 0)
        return (W2)(1, tail.y);
    return z.x < 0 ? AS_COMPLEX(2) - tail : tail;
}

OPAQUE W2 complex_erf(W2 z)
{
    if (!(z.x * z.x + z.y * z.y < 1))
        return AS_COMPLEX(1) - complex_erfc(z);
    const W2 square = minus_square(z);
    W2 sum = 0;
    for (int n = BY_WIDTH(11, 19); n >= 0; --n)
        sum = AS_COMPLEX((W)1 / (2 * n + 1)) + wide_product(sum, square) / (W)(n + 1);
    return 2 * INVERSE_ROOT_PI * wide_product(sum, z);
}

static W2 complex_ndtr(W2 z) { return complex_erfc(-ROOT_HALF * z) / 2; }

/* The principal logarithm, also where ndtr is out of range or rounds to 1. */
OPAQUE W2 complex_log_ndtr(W2 z)
{
    const W2 u = ROOT_HALF * z, exponent = minus_square(u);
    if (isinf(z.x) && isfinite(z.y))
        return AS_COMPLEX(z.x < 0 ? z.x : 0);
    if (z.x > 0 && exponent.x < 60) {
        const W2 tail = complex_erfc(u) / 2;
        if (hypot(tail.x, tail.y) > WIDE(0.5))
            return wide_log(AS_COMPLEX(1) - tail);
        return (W2)(log1p(tail.x * (tail.x - 2) + tail.y * tail.y) / 2, atan2(-tail.y, 1 - tail.x));
    }
    const W2 factor = (z.x > 0 ? -complex_erfcx(u) : complex_erfcx(-u)) / 2;
    return wide_log(times_exp(factor, (W2)(0, exponent.y))) + AS_COMPLEX(exponent.x);
}

// ---- The gamma function ----

/* sin(pi z) in .lo and cos(pi z) in .hi, both over exp(pi |Im z|) / 2. */
static W4 scaled_sine_cosine(W2 z)
{
    const W odd = -expm1(-2 * WIDE_PI * fabs(z.y)), even = 2 - odd, signed_odd = copysign(odd, z.y);
    const W sine = sine_of_pi(z.x), cosine = cosine_of_pi(z.x);
    return (W4)(sine * even, cosine * signed_odd, cosine * even, -sine * signed_odd);
}

static bool is_pole(W2 z) { return z.y == 0 && z.x <= 0 && z.x == floor(z.x); }

OPAQUE W2 complex_gamma(W2 z)
{
    if (!isfinite(z.x) || isnan(z.y) || is_pole(z))
        return (W2)(NAN);
    if (isinf(z.y))
        return (W2)(0);
    if (z.y == 0)
        return (W2)(real_gamma(z.x), z.y);
    W2 u = z.x < 0 ? AS_COMPLEX(1) - z : z, product = AS_COMPLEX(1);
    for (; u.x < ASYMPTOTIC && fabs(u.y) < ASYMPTOTIC; u.x += 1)
        product = wide_product(product, u);
    const W2 t = wide_inverse(u);
    const W2 logarithm = wide_product(u - AS_COMPLEX(WIDE(0.5)), wide_log(u) - AS_COMPLEX(1))
        + AS_COMPLEX(LOG_ROOT_TWO_PI - WIDE(0.5))
        + wide_product(t, COMPLEX_POLYNOMIAL(stirling, wide_product(t, t)));
    if (z.x >= 0)
        return times_exp(wide_inverse(product), logarithm);
    const W2 factor = 2 * WIDE_PI * wide_product(product, wide_inverse(scaled_sine_cosine(z).lo));
    return times_exp(factor, -logarithm - AS_COMPLEX(WIDE_PI * fabs(z.y)));
}

OPAQUE W2 complex_psi(W2 z)
{
    if (isnan(z.x) || isnan(z.y) || is_pole(z))
        return (W2)(NAN);
    if (z.y == 0)
        return (W2)(real_psi(z.x), z.y);
    if (isinf(z.x) || isinf(z.y))
        return wide_log(z);
    W2 sum = 0;
    if (z.x < 0) {
        const W4 circular = scaled_sine_cosine(z);
        sum = -WIDE_PI * wide_product(circular.hi, wide_inverse(circular.lo));
        z = AS_COMPLEX(1) - z;
    }
    for (; z.x < ASYMPTOTIC && fabs(z.y) < ASYMPTOTIC; z.x += 1)
        sum -= wide_inverse(z);
    const W2 t = wide_inverse(z), square = wide_product(t, t);
    return sum + (wide_log(z) - t / 2 - wide_product(square, COMPLEX_POLYNOMIAL(psi_tail, square)));
}

#endif
