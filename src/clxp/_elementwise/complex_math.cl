// Scalar complex functions, with the special cases of the Array API standard.
//
// A program holds this text once per precision, with these macros defined:
//   S, REAL                           the complex type (.x real, .y imaginary) and its components'
//   REAL_MAX, REAL_MIN, REAL_EPSILON  the limits of REAL
//   CONSTANT(x)                       a literal of type REAL
//   NAME(f)                           the name of f in this precision
// The error-free sums and products below rely on FP_CONTRACT being off.

#define COMPLEX_LN2 CONSTANT(0.693147180559945309417)
#define COMPLEX_HALF_PI CONSTANT(1.57079632679489661923)

// ---- Building blocks ----

// Negates value where sign is negative. A NaN counts as positive: its sign bit differs between
// drivers and between tiers, so it must not reach a number.
static REAL NAME(flip_sign)(REAL value, REAL sign) {
    return signbit(sign) && !isnan(sign) ? -value : value;
}

static S NAME(times_i)(S z) { return (S)(-z.y, z.x); }
static S NAME(over_i)(S z) { return (S)(z.y, -z.x); }
static bool NAME(both_finite)(S z) { return isfinite(z.x) && isfinite(z.y); }
static REAL NAME(larger_part)(S z) { return fmax(fabs(z.x), fabs(z.y)); }

// cos(angle) + i sin(angle). Intel's compiler merges separate sin and cos calls, which changes
// their bits with the rest of the kernel; sincos always gives the same.
static S NAME(cis)(REAL angle) {
    REAL cosine;
    REAL sine = sincos(angle, &cosine);
    return (S)(cosine, sine);
}

// An even power of two that moves z to where its modulus neither overflows nor is subnormal.
static REAL NAME(modulus_scale)(S z) {
    REAL size = NAME(larger_part)(z);
    if (size > REAL_MAX / 4) return CONSTANT(0.25);
    return size < 4 * REAL_MIN ? 1 / (REAL_EPSILON * REAL_EPSILON) : 1;
}

// The rounded sum in .x and its exact rounding error in .y (Knuth).
static S NAME(sum_and_error)(REAL a, REAL b) {
    REAL sum = a + b, from_b = sum - a;
    return (S)(sum, (a - (sum - from_b)) + (b - from_b));
}

// |z|^2 + offset, accurate even where the terms cancel.
static REAL NAME(norm_plus)(S z, REAL offset) {
    S squares = z * z, errors = fma(z, z, -squares);
    S partial = NAME(sum_and_error)(squares.x, offset);
    S high = NAME(sum_and_error)(partial.x, squares.y);
    S error = NAME(sum_and_error)(errors.x, errors.y);
    S low = NAME(sum_and_error)(partial.y, error.x);
    return (high.x + low.x) + (high.y + low.y + error.y);
}

// a.x b.x + a.y b.y, accurate even where the terms cancel (Kahan).
static REAL NAME(compensated_dot)(S a, S b) {
    REAL product = a.y * b.y;
    return fma(a.x, b.x, product) + fma(a.y, b.y, -product);
}

// ---- Exponentials ----

// factor * exp(x) * phase, where phase comes from cis. The result can be finite although exp(x)
// is not, so a large x is applied in up to three steps, enough for a subnormal sine.
static S NAME(exp_times_phase)(REAL x, S phase, REAL factor) {
    if (x == INFINITY && isnan(phase.x)) return (S)(x, phase.y);
    const REAL step = sizeof(REAL) == 4 ? 88 : 709;
    S w = phase;
    for (int i = 0; i < 2 && x > step; i++) {
        w *= factor * exp(step);
        factor = 1;
        x -= step;
    }
    w *= factor * exp(x);
    return (S)(w.x, phase.y == 0 ? phase.y : w.y);
}

static S NAME(complex_exp)(S z) {
    if (z.x == -INFINITY && !isfinite(z.y)) return (S)(0, NAME(flip_sign)(0, z.y));
    return NAME(exp_times_phase)(z.x, NAME(cis)(z.y), 1);
}

static S NAME(complex_expm1)(S z) {
    if (!(fabs(z.x) < 1)) {
        S w = NAME(complex_exp)(z);
        return (S)(w.x - 1, w.y);
    }
    S phase = NAME(cis)(z.y);
    REAL cos_minus_1 = phase.x > 0 ? -phase.y * phase.y / (1 + phase.x) : phase.x - 1;
    REAL re = fma(expm1(z.x), phase.x, cos_minus_1);
    // The standard asks for +0 at -0 + 0j, unlike the real function.
    return (S)(re == 0 ? 0 : re, exp(z.x) * phase.y);
}

// ---- Logarithms and the square root ----

// log|z|, accurate away from the unit circle.
static REAL NAME(log_modulus)(S z) {
    if (isinf(z.x) || isinf(z.y)) return INFINITY;
    REAL scale = NAME(modulus_scale)(z);
    REAL result = log(hypot(z.x * scale, z.y * scale));
    return scale == 1 ? result : result - log(scale);
}

// log(z), given excess = |z|^2 - 1, which keeps the digits that |z| loses near the unit circle.
static S NAME(log_with_excess)(S z, REAL excess) {
    bool near_circle = excess > -CONSTANT(0.75) && excess < 8;
    return (S)(near_circle ? log1p(excess) / 2 : NAME(log_modulus)(z), atan2(z.y, z.x));
}

static S NAME(complex_log)(S z) { return NAME(log_with_excess)(z, NAME(norm_plus)(z, -1)); }

static S NAME(complex_log1p)(S z) {
    return NAME(log_with_excess)((S)(1 + z.x, z.y), NAME(norm_plus)(z, 2 * z.x));
}

static S NAME(complex_log2)(S z) {
    return NAME(complex_log)(z) * CONSTANT(1.44269504088896340736);
}

static S NAME(complex_log10)(S z) {
    return NAME(complex_log)(z) * CONSTANT(0.434294481903251827651);
}

static S NAME(complex_sqrt)(S z) {
    if (isinf(z.y)) return (S)(INFINITY, z.y);
    if (z.x == 0 && z.y == 0) return (S)(0, z.y);
    REAL scale = NAME(modulus_scale)(z);
    S w = fabs(z) * scale;
    // Only the larger component has a formula free of cancellation; the other follows from it.
    REAL larger = isinf(z.x) ? w.x : sqrt((w.x + hypot(w.x, w.y)) / 2) / sqrt(scale);
    REAL smaller = fabs(z.y) / (2 * larger);
    S root = z.x < 0 ? (S)(smaller, larger) : (S)(larger, smaller);
    return (S)(root.x, NAME(flip_sign)(root.y, z.y));
}

// ---- Hyperbolic and circular functions ----

// Beyond this, exp(-x) is lost beside exp(x) in either precision.
#define COMPLEX_ONE_SIDED 20

// cosh(z) or sinh(z) at |z.x| + i z.y: they differ only in which real function meets the cosine.
static S NAME(hyperbolic_right_half)(S z, bool is_cosh) {
    REAL x = fabs(z.x);
    S phase = NAME(cis)(z.y);
    if (x > COMPLEX_ONE_SIDED) return NAME(exp_times_phase)(x, phase, CONSTANT(0.5));
    S size = (S)(sinh(x), cosh(x));
    if (is_cosh) size = size.yx;
    S w = size * phase;
    // An exact zero stays zero even when the other factor is NaN.
    if (isnan(w.x) && size.x == 0) w.x = 0;
    if (isnan(w.y) && (size.y == 0 || z.y == 0)) w.y = NAME(flip_sign)(0, z.y);
    return w;
}

static S NAME(complex_sinh)(S z) {
    S w = NAME(hyperbolic_right_half)(z, false);
    return (S)(NAME(flip_sign)(w.x, z.x), w.y);
}

static S NAME(complex_cosh)(S z) {
    S w = NAME(hyperbolic_right_half)(z, true);
    return (S)(w.x, NAME(flip_sign)(w.y, z.x));
}

static S NAME(complex_tanh)(S z) {
    REAL x = fabs(z.x);
    // The standard takes this zero's sign from z.y, where C99 takes it from sin(2 z.y).
    if (isinf(x)) return (S)(NAME(flip_sign)(1, z.x), NAME(flip_sign)(0, z.y));
    S phase = NAME(cis)(z.y), w;
    if (x > COMPLEX_ONE_SIDED) {
        REAL decay = exp(-x);
        w = (S)(isfinite(z.y) ? 1 : NAN, 4 * phase.x * phase.y * decay * decay);
    } else {
        // This denominator is a sum of squares, so it does not cancel near the poles.
        REAL s = sinh(x);
        w = (S)(s * sqrt(fma(s, s, (REAL)1)), phase.x * phase.y) / fma(s, s, phase.x * phase.x);
    }
    return (S)(x == 0 ? z.x : NAME(flip_sign)(w.x, z.x), z.y == 0 ? z.y : w.y);
}

static S NAME(complex_sin)(S z) { return NAME(over_i)(NAME(complex_sinh)(NAME(times_i)(z))); }
static S NAME(complex_cos)(S z) { return NAME(complex_cosh)(NAME(times_i)(z)); }
static S NAME(complex_tan)(S z) { return NAME(over_i)(NAME(complex_tanh)(NAME(times_i)(z))); }

// ---- Their inverses ----

// What asin and acos share. .x is Re sqrt(1 - z^2), the leg that forms their angle with z.x, and
// .y is the magnitude of their imaginary part. Kahan's factoring into sqrt(1 - z) sqrt(1 + z)
// leaves only sums of positive terms.
static S NAME(arcsine_parts)(S z) {
    S w = fabs(z), parts;
    if (NAME(larger_part)(z) > 1 / REAL_EPSILON) {
        parts = (S)(w.y, NAME(log_modulus)(z) + COMPLEX_LN2);
    } else {
        // Off the branch point, one part is linear in a tiny w.y. Scaling that up keeps the terms
        // from being subnormal, which a device may flush.
        REAL scale = w.y < REAL_MIN / REAL_EPSILON && w.x != 1 ? REAL_EPSILON : 1;
        w.y /= scale;
        S p = NAME(complex_sqrt)((S)(1 + w.x, w.y)), m = NAME(complex_sqrt)((S)(1 - w.x, w.y));
        parts = (S)(fma(p.x, m.x, p.y * m.y), fma(p.x, m.y, p.y * m.x));
        parts *= w.x < 1 ? (S)(1, scale) : (S)(scale, 1);
        parts.y = asinh(parts.y);
    }
    // On the imaginary axis the angle is known even when z.y is NaN.
    return (S)(z.x == 0 ? 1 : parts.x, parts.y);
}

static S NAME(complex_asinh)(S z) {
    S parts = NAME(arcsine_parts)(z.yx);
    return (S)(NAME(flip_sign)(parts.y, z.x), atan2(z.y, parts.x));
}

static S NAME(complex_acos)(S z) {
    S parts = NAME(arcsine_parts)(z);
    return (S)(atan2(parts.x, z.x), -NAME(flip_sign)(parts.y, z.y));
}

static S NAME(complex_acosh)(S z) {
    S w = NAME(complex_acos)(z);
    return (S)(fabs(w.y), NAME(flip_sign)(w.x, z.y));
}

static S NAME(complex_atanh)(S z) {
    REAL x = fabs(z.x), y = fabs(z.y);
    S w;
    if (isinf(x) || isinf(y)) {
        w = (S)(0, isnan(y) ? y : COMPLEX_HALF_PI);
    } else if (NAME(larger_part)(z) > 1 / REAL_EPSILON) {
        // Here atanh(z) is 1/z + i pi/2; halving keeps the modulus finite.
        REAL radius = hypot(x / 2, y / 2);
        w = (S)(x / 4 / radius / radius, isnan(radius) ? radius : COMPLEX_HALF_PI);
    } else {
        // Beside the branch point y^2 may underflow, and the quotient overflow.
        w.x = x == 1 && y < REAL_EPSILON ? (COMPLEX_LN2 - log(y)) / 2
                                         : log1p(4 * x / fma(1 - x, 1 - x, y * y)) / 4;
        // At z = 1 the angle is 0, which must not hang on the sign of a zero: Mesa 22 loses that.
        w.y = x == 1 && y == 0 ? 0 : atan2(2 * y, -NAME(norm_plus)(z, -1)) / 2;
    }
    return (S)(x == 0 ? z.x : NAME(flip_sign)(w.x, z.x), NAME(flip_sign)(w.y, z.y));
}

static S NAME(complex_asin)(S z) { return NAME(over_i)(NAME(complex_asinh)(NAME(times_i)(z))); }
static S NAME(complex_atan)(S z) { return NAME(over_i)(NAME(complex_atanh)(NAME(times_i)(z))); }

// ---- Sign, division and powers ----

static S NAME(complex_sign)(S z) {
    if (isnan(z.x) || isnan(z.y) || (isinf(z.x) && isinf(z.y))) return (S)(NAN, NAN);
    if (z.x == 0 && z.y == 0) return (S)(0, 0);
    // As in NumPy, one infinite component still has a direction.
    if (isinf(z.x) || isinf(z.y)) return copysign(isinf(z.x) ? (S)(1, 0) : (S)(0, 1), z);
    z *= NAME(modulus_scale)(z);
    return z / hypot(z.x, z.y);
}

static S NAME(complex_divide)(S a, S b) {
    if (b.y == 0) return a / b.x;
    if (b.x == 0) return NAME(over_i)(a) / b.y;
    REAL size_a = NAME(larger_part)(a), size_b = NAME(larger_part)(b);
    if (size_a == 0 || !NAME(both_finite)(a) || !NAME(both_finite)(b)) {
        // Every component is zero, infinite or NaN. Smith's formula picks the ones NumPy does.
        bool wide = fabs(b.x) >= fabs(b.y);
        S d = wide ? (S)(1, b.y / b.x) : (S)(b.x / b.y, 1);
        return (S)(a.x * d.x + a.y * d.y, a.y * d.x - a.x * d.y) *
               NAME(flip_sign)(isinf(size_b) ? 0 : 1, wide ? b.x : b.y);
    }
    // Scaling by powers of two is exact but slow, so operands of ordinary size skip it.
    int shift = 0;
    if (fmin(size_a, size_b) < REAL_EPSILON || fmax(size_a, size_b) > 1 / REAL_EPSILON) {
        int exponent_a = ilogb(size_a), exponent_b = ilogb(size_b);
        a = (S)(ldexp(a.x, -exponent_a), ldexp(a.y, -exponent_a));
        b = (S)(ldexp(b.x, -exponent_b), ldexp(b.y, -exponent_b));
        shift = exponent_a - exponent_b;
    }
    S q = (S)(NAME(compensated_dot)(a, b), NAME(compensated_dot)(NAME(over_i)(a), b)) /
          NAME(compensated_dot)(b, b);
    return shift == 0 ? q : (S)(ldexp(q.x, shift), ldexp(q.y, shift));
}

static S NAME(textbook_product)(S a, S b) {
    return (S)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// z^n for n >= 1. Starting from z rather than from 1 keeps z^1 exact at infinities and zeros.
static S NAME(power_by_squaring)(S z, int n) {
    S power = z;
    for (int bit = 30 - clz(n); bit >= 0; bit--) {
        power = NAME(textbook_product)(power, power);
        if ((n >> bit) & 1) power = NAME(textbook_product)(power, z);
    }
    return power;
}

static S NAME(complex_pow)(S a, S b) {
    if (b.x == 0 && b.y == 0) return (S)(1, 0);
    if (a.x == 0 && a.y == 0) return b.x > 0 ? (S)(0, 0) : (S)(NAN, NAN);
    // NumPy multiplies up to the same bound, which makes small Gaussian integers exact.
    if (b.y == 0 && fabs(b.x) < 100 && b.x == trunc(b.x)) {
        S power = NAME(power_by_squaring)(a, (int)fabs(b.x));
        if (b.x > 0) return power;
        // A power that has left the normal range no longer determines its reciprocal.
        if (NAME(both_finite)(power) && NAME(larger_part)(power) >= REAL_MIN)
            return NAME(complex_divide)((S)(1, 0), power);
    }
    return NAME(complex_exp)(NAME(textbook_product)(b, NAME(complex_log)(a)));
}

#undef COMPLEX_LN2
#undef COMPLEX_HALF_PI
#undef COMPLEX_ONE_SIDED
