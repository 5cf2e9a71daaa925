/* Bessel functions of any real order v. A W2 holds J and Y, and a W4 those of orders v and v + 1.
 * No loop's length grows with the order or the argument beyond MOST_RECURRED. */
#ifndef SPECIAL_BESSEL_ORDERS
#define SPECIAL_BESSEL_ORDERS

/* Up to this order, the recurrence in the order serves. */
#define MOST_RECURRED 256
/* Debye's expansions are exact to rounding where their phase or exponent is at least this. */
#define DEBYE_FROM BY_WIDTH(12.0f, 40.0)
#define DEBYE_TERMS BY_WIDTH(10, 16)

/* Oclgrind's check for uninitialised values crashes on a vector that is made of shorter ones. */
static W4 joined(W2 a, W2 b) { return (W4)(a.x, a.y, b.x, b.y); }

static W2 complex_product(W2 a, W2 b)
{
    return (W2)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

/* atanh(t) - t if `sign` is 1, and t - atan(t) if it is -1, over t^3, for t <= 0.7. */
static W inverse_tangent_excess(W t, W sign)
{
    W sum = 0;
    for (int k = BY_WIDTH(22, 50); k >= 0; --k)
        sum = fma(sum, sign * t * t, 1 / (W)(2 * k + 3));
    return sum;
}

/* The sums of the even and the odd terms of Debye's series, then s times their derivatives in s.
 * `sign` is 1 for x < v and else -1. In a and b, both small, no power overflows. */
static W4 debye_sums(W v, W s, W sign)
{
    const W a = 1 / s, b = sign * (v / s) * (v / s) / s;
    W4 sums = 0;
    for (int k = DEBYE_TERMS - 1, at = 0; k >= 0; --k) {
        W term = 0, slope = 0, power = 1;
        for (int j = k; j >= 0; --j, power *= a) {
            const W c = WIDE_TABLE(debye)[at++] * power;
            term = fma(term, b, c);
            slope = fma(slope, b, -(k + 2 * j) * c);
        }
        const W4 added = k & 1 ? (W4)(0, term, 0, slope) : (W4)(term, 0, slope, 0);
        sums += k & 2 ? sign * added : added;
    }
    return sums;
}

/* sqrt(|x^2 - v^2|), given d = x - v. */
static W leg(W v, W x, W d) { return fmin(sqrt(fabs(d)) * sqrt(x / 4 + v / 4) * 2, fmax(x, v)); }

/* J, Y and their derivatives for x = v + d well above v, where they oscillate. */
OPAQUE W4 debye_above(W v, W x, W d)
{
    const W s = leg(v, x, d), t = s / v;
    /* Far out, the phase is x - (v / 2 + 1 / 4) pi + rest, and only the rest is rounded. */
    const bool is_far = t > WIDE(1.1);
    const W rest = is_far ? v * (asin(v / x) - v / x / (1 + s / x))
        : t > WIDE(0.7)   ? v * (t - atan(t))
                          : s * t * t * inverse_tangent_excess(t, -1);
    W2 turn = (W2)(cos(rest - WIDE_PI / 4), sin(rest - WIDE_PI / 4));
    if (is_far) {
        turn = complex_product((W2)(cos(x), sin(x)), turn);
        turn = complex_product(turn, (W2)(cosine_of_pi(v / 2), -sine_of_pi(v / 2)));
    }
    turn *= 2 / ROOT_TWO_PI / sqrt(s);
    const W4 sums = debye_sums(v, s, -1);
    const W2 series = (W2)(sums.x, -sums.y);
    const W2 slope = ((W2)(sums.z, -sums.w) - series / 2) * (x / s / s)
        + (W2)(-series.y, series.x) * (s / x);
    return joined(complex_product(turn, series), complex_product(turn, slope));
}

/* J and weight * Y for x well below v, where they are exponential. */
static W2 debye_below(W v, W x, W weight)
{
    const W s = leg(v, x, x - v), t = s / v;
    const W exponent = t > WIDE(0.7) ? v * (log((1 + t) * (v / x)) - t)
                                     : s * t * t * inverse_tangent_excess(t, 1);
    const W4 sums = debye_sums(v, s, 1);
    const W size = 1 / (ROOT_TWO_PI * sqrt(s)), root = exp(exponent / 2);
    const W2 scaled = (W2)(sums.x + sums.y, 2 * (sums.y - sums.x)) * size;
    return (W2)(scaled.x / root / root, weight * scaled.y * root * root);
}

/* Carry two solutions of Bessel's equation and their derivatives from x = v + from to v + to, by
 * Taylor series. Both ends are within 20 cbrt(v) of v, so there are fewer than 100 steps. */
OPAQUE W4 carried(W4 state, W v, W from, W to)
{
    const int steps = 1 + (int)fmin(fabs(to - from) / (WIDE(0.4) * cbrt(v)), (W)99);
    const W h = (to - from) / steps;
    if (h == 0)
        return state;
    W2 value = state.xy, slope = state.zw * h;
    for (int step = 0; step < steps; ++step) {
        const W d = fma((W)step, h, from), x = v + d, e = h / x;
        const W p0 = e * d * h * (1 + v / x), p1 = 2 * e * h * h, p2 = e * h * e * h;
        W2 c0 = 0, c1 = 0, c2 = value, c3 = slope, rise = 0, bend = 0;
        for (int k = 0; k < BY_WIDTH(16, 30); ++k) {
            const W2 sum = e * ((k + 1) * (2 * k + 1)) * c3 + fma(e * k, e * k, p0) * c2 + p1 * c1;
            const W2 next = (sum + p2 * c0) * (-1 / (W)((k + 1) * (k + 2)));
            c0 = c1, c1 = c2, c2 = c3, c3 = next;
            rise += next;
            bend += (W)(k + 2) * next;
        }
        value += slope + rise;
        slope += bend;
    }
    return joined(value, slope / h);
}

/* The distance from v, on the side of `sign`, at which the phase or exponent is about `size`. */
static W distance_for(W v, W size, W sign)
{
    const W t = cbrt(3 * size / v);
    return sign * v * t * t / (1 + sqrt(1 + sign * t * t));
}

/* J and Y for an x that is not well below v. */
static W2 large_order(W v, W x)
{
    const W d = x - v, above = distance_for(v, DEBYE_FROM, 1);
    /* Each call is a copy where all is inlined, and llvmpipe 22 takes long over every sine. */
    const W4 outer = debye_above(v, d >= above ? x : v + above, fmax(d, above));
    if (d >= above)
        return outer.xy;
    const W4 own = carried(outer, v, above, d);
    if (d >= 0)
        return own.xy;
    /* J fades in that direction. In the other, every solution soon becomes a multiple of it, and
     * the Wronskian tells which. */
    const W start = distance_for(v, BY_WIDTH(22.0f, 60.0), -1);
    const W4 rising = carried((W4)(1, 0, 0, 0), v, start, d);
    return (W2)(2 / WIDE_PI / x / fma(-rising.z / rising.x, own.y, own.w), own.y);
}

/* Orders 0 and 1, as in bessel.cl. */
OPAQUE W4 whole_orders(W x)
{
    if (x <= 4) {
        const W square = x * x, t = square / 8 - 1, logarithm = 2 / WIDE_PI * log(x);
        POLYNOMIAL(W, a0, WIDE_TABLE(j0), t);
        POLYNOMIAL(W, a1, WIDE_TABLE(j1), t);
        POLYNOMIAL(W, b0, WIDE_TABLE(y0), t);
        POLYNOMIAL(W, b1, WIDE_TABLE(y1), t);
        const W j0 = fma(square, a0, (W)1), j1 = x / 2 * fma(square, a1, (W)1);
        return (W4)(j0, fma(logarithm, j0, b0), j1, fma(logarithm, j1, x * b1) - 2 / WIDE_PI / x);
    }
    const W t = 8 / x - 1, s = sin(x), c = cos(x);
    POLYNOMIAL(W, p0, WIDE_TABLE(p0), t);
    POLYNOMIAL(W, p1, WIDE_TABLE(p1), t);
    POLYNOMIAL(W, q0, WIDE_TABLE(q0), t);
    POLYNOMIAL(W, q1, WIDE_TABLE(q1), t);
    const W2 first = complex_product((W2)(p0, q0 / x), (W2)(s + c, s - c));
    const W2 second = complex_product((W2)(p1, q1 / x), (W2)(s - c, -s - c));
    return joined(first, second) * (ROOT_HALF * 2 / ROOT_TWO_PI / sqrt(x));
}

/* One positive multiple of both J_v and J_(v + 1), by recurrence from where J is negligible. */
static W2 from_above(W v, W x)
{
    W2 j = (W2)(1, 0);
    for (int k = (int)(fmax(x - v, (W)0) + BY_WIDTH(4.5f, 7.5) * cbrt(x)) + 6; k > 0; --k) {
        j = (W2)(fma(2 * (v + k) / x, j.x, -j.y), j.x);
        j *= j.x > 0x1p40f ? (W)0x1p-40f : (W)1;
    }
    return j;
}

/* Orders v and v + 1, for 0 < v < 1 and x > 2. */
static W4 fractional_orders(W v, W x)
{
    if (x >= BY_WIDTH(12, 32)) {
        const W4 own = debye_above(v, x, x - v);
        return joined(own.xy, v / x * own.xy - own.zw);
    }
    /* Steed's method: a continued fraction gives p + iq = H' / H, for H = J + iY. */
    W2 tail = 0;
    for (int k = 6 + (int)(BY_WIDTH(30, 110) / x); k > 0; --k) {
        const W2 below = (W2)(2 * x + tail.x, 2 * k + tail.y);
        const W above = (k - WIDE(0.5) - v) * (k - WIDE(0.5) + v);
        tail = (W2)(below.x, -below.y) * (above / fma(below.x, below.x, below.y * below.y));
    }
    const W p = -(WIDE(0.5) + tail.y) / x, q = 1 + tail.x / x, shift = v / x - p;
    const W2 j = from_above(v, x);
    const W y = fma(-shift, j.x, j.y) / q;
    const W4 scaled = (W4)(j.x, y, j.y, fma(shift, y, -q * j.x));
    return scaled * (sqrt(2 / (WIDE_PI * x * q)) / hypot(j.x, y));
}

/* J and weight * Y, which may be finite where Y is not, for finite v >= 0 and x > 0. If x <= 2, a
 * small v must be whole, and only Y is right. */
OPAQUE W2 both_kinds(W v, W x, W weight)
{
    if (v > MOST_RECURRED) {
        const bool below = x - v <= distance_for(v, DEBYE_FROM, -1);
        return below ? debye_below(v, x, weight) : large_order(v, x) * (W2)(1, weight);
    }
    const int steps = (int)v;
    const W fraction = v - steps;
    W4 pair = fraction == 0 ? whole_orders(x) : fractional_orders(fraction, x);
    /* Y is scaled so that it does not overflow before J underflows. */
    const W scale = v > x && x > 2 ? 0x1p-64f : 1;
    pair *= (W4)(1, scale, 1, scale);
    for (int k = 1; k <= steps; ++k) {
        if (isinf(pair.w))
            return (W2)(0, -INFINITY * weight);
        pair = joined(pair.zw, fma((W2)(2 * (fraction + k) / x), pair.zw, -pair.xy));
    }
    if (v > x && x > 2) {
        /* Upwards, J is lost beyond x. Its ratio and the Wronskian give it instead. */
        const W2 j = from_above(v, x);
        pair.x = isinf(pair.w) ? 0 : 2 / WIDE_PI / x * scale / fma(j.y / j.x, pair.y, -pair.w);
    }
    return (W2)(pair.x, pair.y * (weight / scale));
}

/* The power series of J, for x <= 2 and any v but a negative integer. */
static W series_of_j(W v, W x)
{
    /* Next to a negative integer, the terms rise again as k passes -v. */
    W sum = 1;
    for (int k = v < 0 ? 24 : BY_WIDTH(8, 13); k > 0; --k)
        sum = fma(sum, -x * x / (4 * k * (v + k)), (W)1);
    /* In two halves, the power does not overflow or underflow before the result does. */
    const W root = pow(x, v / 2) * exp2(-v / 2);
    return root / (fabs(v) < 1 ? real_gamma(1 + v) : v * real_gamma(v)) * sum * root;
}

static bool is_odd(W whole) { return whole != 2 * rint(whole / 2); }

OPAQUE W real_jn(W v, W x)
{
    const bool whole = v == floor(v);
    if (isnan(v) || !isfinite(x) || (x < 0 && (!whole || isinf(v))))
        return NAN;
    const W sign = whole && is_odd(v) && (v < 0) != (x < 0) ? -1 : 1, order = fabs(v);
    const bool reflected = v < 0 && !whole;
    x = fabs(x);
    if (isinf(v))
        return 0;
    if (x == 0 || (x <= 2 && order > MOST_RECURRED))
        return reflected ? copysign((W)INFINITY, sine_of_pi(order)) : v == 0 ? 1 : sign * 0;
    if (x <= 2)
        return sign * series_of_j(reflected ? v : order, x);
    const W2 both = both_kinds(order, x, reflected ? sine_of_pi(order) : 1);
    return reflected ? cosine_of_pi(order) * both.x - both.y : sign * both.x;
}

OPAQUE W real_yn(W v, W x)
{
    if (isnan(v) || !isfinite(x) || x < 0)
        return NAN;
    const W order = trunc(fabs(v)), sign = v < 0 && is_odd(order) ? -1 : 1;
    return sign * (x == 0 || isinf(v) ? -INFINITY : both_kinds(order, x, 1).y);
}

#endif
