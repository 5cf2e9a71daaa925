/* The value of a B-spline of ORDER over AXES axes, summed in TOTAL, at coordinates of type PLACE.
 * A DISTANCE reaches across the image. With FILLS, taps outside the image are `fill`. */
#define TAPS (ORDER + 1)
#define FAR 0x1p40f

#ifndef AT_CONSTANT
/* What becomes of a coordinate outside the image. */
#define AT_CONSTANT 0 /* There is no value. */
#define AT_OPEN 1     /* It stays, and only its taps move. */
#define AT_PERIODIC 2
#define AT_REFLECT 3
#define AT_MIRROR 4
#define AT_OVERLAPPING 5 /* The image repeats with its first and last elements in one place. */
#endif

/* These round as SciPy's do, which decides between two neighbours at the same distance. */
OPAQUE PLACE OWN(folded)(PLACE c, long length, int mode)
{
    const PLACE n = length;
    if (mode == AT_OPEN)
        return c;
    if (length == 1)
        return 0;
    if (mode == AT_PERIODIC)
        return c < 0 ? c + n * (trunc((-1 - c) / n) + 1) : c - n * trunc(c / n);
    const PLACE period = mode == AT_REFLECT ? 2 * n : mode == AT_MIRROR ? 2 * n - 2 : n - 1;
    const PLACE rest = c - period * trunc(c / period), shift = mode == AT_REFLECT;
    if (mode == AT_OVERLAPPING)
        return c < 0 ? c + period * (trunc(-c / period) + 1) : rest;
    if (c > 0)
        return rest >= n ? period - rest - shift : rest;
    return (mode == AT_REFLECT ? rest < -n : rest <= 1 - n) ? rest + period : -rest - shift;
}

typedef struct {
    DISTANCE distance[TAPS];
    TOTAL weight[TAPS];
    bool is_outside[TAPS];
} OWN(Axis);

INLINE OWN(Axis) OWN(axis)(PLACE c, long length, long stride, int mode, int tap_mode)
{
    if (EXPECT(!(c >= 0 && c <= length - 1), 0))
        c = OWN(folded)(clamp(c, (PLACE)-FAR, (PLACE)FAR), length, mode);
    const PLACE knot = floor(ORDER % 2 ? c : c + 0.5f);
    const long start = (long)knot - ORDER / 2;
    const TOTAL t = (TOTAL)(c - knot) + (ORDER % 2 ? 0 : 0.5f);

    /* The recurrence of Cox and de Boor. The last weight makes the sum 1. */
    OWN(Axis) axis;
    axis.weight[0] = 1;
    UNROLL_BY(TAPS) for (int degree = 1; degree <= ORDER; ++degree) {
        TOTAL carried = 0;
        UNROLL_BY(TAPS) for (int k = 0; k < degree; ++k) {
            const TOTAL share = axis.weight[k] * ((TOTAL)1 / degree);
            axis.weight[k] = carried + (k + 1 - t) * share;
            carried = (t + (degree - 1 - k)) * share;
        }
        axis.weight[degree] = degree > 1 ? carried : 1 - axis.weight[0];
    }
    UNROLL_BY(TAPS) for (int k = 0; k < TAPS; ++k) {
        axis.distance[k] = (JOIN(u, DISTANCE))(start + k) * (JOIN(u, DISTANCE))stride;
        axis.is_outside[k] = false;
    }
    if (EXPECT(start < 0 || start + ORDER >= length, 0)) {
        UNROLL_BY(TAPS) for (int k = 0; k < TAPS; ++k) {
            axis.distance[k] = folded_index(start + k, length, tap_mode) * stride;
            axis.is_outside[k] = FILLS && (ulong)(start + k) >= (ulong)length;
        }
    }
    return axis;
}

/* `geometry` has each axis's length and stride. */
INLINE TOTAL OWN(value)(__global const S *image, const PLACE *c, const long *geometry, int mode,
                        int tap_mode, TOTAL fill)
{
    bool has_none = false;
    UNROLL_BY(AXES) for (int a = 0; a < AXES; ++a)
        has_none |= mode == AT_CONSTANT ? !(c[a] >= 0 && c[a] <= geometry[2 * a] - 1) : c[a] != c[a];
    if (has_none)
        return fill;
    OWN(Axis) axes[AXES];
    UNROLL_BY(AXES) for (int a = 0; a < AXES; ++a)
        axes[a] = OWN(axis)(c[a], geometry[2 * a], geometry[2 * a + 1], mode, tap_mode);

    /* A row runs along the last axis. */
    TOTAL total = 0;
    UNROLL_BY(ROWS_AT_ONCE) for (int row = 0; row < ROWS; ++row) {
        DISTANCE start = 0;
        TOTAL weights[AXES];
        bool is_outside = false;
        int rest = row;
        UNROLL_BY(AXES) for (int a = AXES - 2; a >= 0; --a) {
            const int k = rest % TAPS;
            rest /= TAPS;
            start += axes[a].distance[k], weights[a] = axes[a].weight[k];
            is_outside |= axes[a].is_outside[k];
        }
        TOTAL sum = 0;
        UNROLL_BY(TAPS) for (int k = 0; k < TAPS; ++k) {
            TOTAL term = image[start + axes[AXES - 1].distance[k]];
            term = is_outside || axes[AXES - 1].is_outside[k] ? fill : term;
#if ORDER > 1
            sum = fma(term, axes[AXES - 1].weight[k], sum);
#else
            /* Linear weights often give halves, which integers round by the last bit. */
            UNROLL_BY(AXES) for (int a = 0; a < AXES - 1; ++a)
                term *= weights[a];
            total += term * axes[AXES - 1].weight[k];
#endif
        }
#if ORDER > 1
        UNROLL_BY(AXES) for (int a = 0; a < AXES - 1; ++a)
            sum *= weights[a];
        total += sum;
#endif
    }
    return total;
}

typedef struct {
    VECTOR(PLACE) coordinates[AXES];
    long geometry[2 * AXES];
} OWN(Points);

INLINE VECTOR(TOTAL) OWN(spline)(NAME(window) w, OWN(Points) p, int mode, int tap_mode, TOTAL fill)
{
#if WIDTH == 1
    return OWN(value)(w.data + w.at, p.coordinates, p.geometry, mode, tap_mode, fill);
#else
    PLACE lanes[AXES][WIDTH];
    TOTAL values[WIDTH] = {0};
    for (int a = 0; a < AXES; ++a)
        vstore16(p.coordinates[a], 0, lanes[a]);
    UNROLL_BY(1) for (int l = w.first; l < w.first + w.count; ++l) {
        PLACE c[AXES];
        for (int a = 0; a < AXES; ++a)
            c[a] = lanes[a][l];
        values[l] = OWN(value)(w.data + (w.at + l * w.stride), c, p.geometry, mode, tap_mode, fill);
    }
    return vload16(0, values);
#endif
}

#undef FAR
#undef TAPS
