/* Bessel functions of orders 0 and 1, for scalars and vectors alike. */

#define OF_ORDER(n, result, stem, x)                   \
    POLYNOMIAL(T, result##_0, NAME(stem##0_table), x); \
    POLYNOMIAL(T, result##_1, NAME(stem##1_table), x); \
    const T result = n ? result##_1 : result##_0

/* J_n(x), for 0 <= x <= 4. */
INLINE T NAME(near_j)(const int n, T x)
{
    const T square = x * x, t = fma(square, N(0.125f), N(-1));
    OF_ORDER(n, p, j, t);
    const T scaled = fma(square, p, N(1));
    return n ? N(0.5f) * x * scaled : scaled;
}

/* Y_n(x), for 0 < x <= 4. */
INLINE T NAME(near_y)(const int n, T x)
{
    const T t = fma(x * x, N(0.125f), N(-1)), factor = N(2 / WIDE_PI);
    OF_ORDER(n, p, y, t);
    const T sum = fma(factor * log(x), NAME(near_j)(n, x), n ? x * p : p);
    return n ? sum - factor / x : sum;
}

/* For x >= 4, the real part of Hankel's form, given sqrt(2) times the cosine and sine of its phase.
 * Those are sums of sin(x) and cos(x), since subtracting pi / 4 from a large x would round. */
INLINE T NAME(wave)(const int n, T x, T cosine, T sine)
{
    const T inverse = N(1) / x, t = fma(inverse, N(8), N(-1));
    OF_ORDER(n, p, p, t);
    OF_ORDER(n, q, q, t);
    return fma(p, cosine, -q * inverse * sine) * N(ROOT_HALF * 2 / ROOT_TWO_PI) / sqrt(x);
}

/* These two take the sine and cosine of |x|. */
INLINE T NAME(bessel_j)(const int n, T x, T s, T c)
{
    const T size = fabs(x);
    const T far = n ? NAME(wave)(1, size, s - c, -s - c) : NAME(wave)(0, size, s + c, s - c);
    const T value = size <= N(4) ? NAME(near_j)(n, size) : far;
    return n ? copysign(N(1), x) * value : value;
}

INLINE T NAME(bessel_y)(const int n, T x, T s, T c)
{
    const T far = n ? NAME(wave)(1, x, -s - c, c - s) : NAME(wave)(0, x, s - c, -s - c);
    const T value = x <= N(4) ? NAME(near_y)(n, x) : far;
    return x == N(0) ? N(-INFINITY) : x < N(0) ? N(NAN) : value;
}

INLINE T NAME(bessel_i)(const int n, T x)
{
    const T size = fabs(x), square = size * size, s = square * N(0x1p-6f);
    const T t = N(16) / size - N(1);
    OF_ORDER(n, p, i, s);
    OF_ORDER(n, q, far_i, t);
    /* exp(x) overflows before the result does. */
    const T root = exp(N(0.5f) * size), scaled = fma(square, p, N(1));
    const T near = n ? N(0.5f) * size * scaled : scaled;
    const T value = size <= N(8) ? near : q / sqrt(size) * root * root;
    return n ? copysign(value, x) : value;
}

#undef OF_ORDER
