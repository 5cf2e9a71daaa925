/* Linear interpolation. The range of the knots is cut into equal buckets, and a directory counts
 * the knots before each, so that a point is compared only with those of its own bucket. */
#define KNOT(j) knots[args.knots_offset + (j)]
#define VALUE(j) values[args.values_offset + (j)]
#define BUCKETS_PER_UNIT ((REAL)args.buckets / (KNOT(args.knots - 1) - KNOT(0)))

/* It never falls as x grows, even where the range is zero or infinite. */
INLINE int bucket_of(REAL x, REAL lowest, REAL scale, long buckets)
{
    const REAL place = (x - lowest) * scale, last = buckets - 1;
    return place > 0 ? (place < last ? place : last) : 0;
}

SPAN_KERNEL void interp_directory(__global const REAL *knots, __global int *directory,
                                  const Args args)
{
    const REAL lowest = KNOT(0), scale = BUCKETS_PER_UNIT;
    int low = 0;
    EACH_OF_SPAN(bucket) {
        /* The count is at least that for the bucket before, and on a CPU seldom far above it. */
        int high = min(low + 8L, args.knots);
        if (bucket_of(KNOT(high - 1), lowest, scale, args.buckets) < bucket)
            high = args.knots;
        while (low < high) {
            const int middle = low + (high - low) / 2;
            const bool before = bucket_of(KNOT(middle), lowest, scale, args.buckets) < bucket;
            low = before ? middle + 1 : low, high = before ? high : middle;
        }
        directory[bucket] = low;
    }
}

/* An infinite end spoils the line from itself, so then the one from the other end is tried. */
INLINE REAL on_line(REAL x, REAL x0, REAL x1, REAL y0, REAL y1)
{
    const REAL slope = (y1 - y0) / (x1 - x0), y = slope * (x - x0) + y0;
    if (y == y)
        return y;
    const REAL backwards = slope * (x - x1) + y1;
    return backwards != backwards && y0 == y1 ? y0 : backwards;
}

SPAN_KERNEL void interp(__global const POINT *points, __global const REAL *knots,
                        __global const T *values, __global const T *left, __global const T *right,
                        __global const int *directory, __global T *out, const Args args)
{
    const long last = args.knots - 1;
    const REAL lowest = KNOT(0), highest = KNOT(last), scale = BUCKETS_PER_UNIT;
    /* The interval of the point before. In sorted points, the next is often in it or near it. */
    long j = 0;
    REAL x0 = 0, x1 = 0;
    T y0 = ZERO, y1 = ZERO;
    EACH_OF_SPAN(i) {
        const REAL x = points[args.points_offset + i];
        if (!((x0 <= x) & (x < x1))) {
            if (!((lowest <= x) & (x < highest))) {
                out[i] = x > highest         ? right[args.right_offset]
                         : x < lowest        ? left[args.left_offset]
                         : x == x || !last ? VALUE(last)
                                           : from_real(x);
                continue;
            }
            /* The last knot that is not above x is among `count` from j on. */
            long count = last;
            if (GROUP_SIZE == 1 && j + 4 < last && (KNOT(j + 1) <= x) & (x < KNOT(j + 5))) {
                j += 1 + (KNOT(j + 2) <= x) + (KNOT(j + 3) <= x) + (KNOT(j + 4) <= x), count = 1;
            } else if (!args.buckets) {
                j = 0;
            } else {
                const int bucket = bucket_of(x, lowest, scale, args.buckets);
                j = clamp(directory[bucket] - 1L, 0L, last - 1);
                count = min((long)directory[bucket + 1], last) - j;
            }
            while (count > 1) {
                const long step = count / 2;
                j += KNOT(j + step) <= x ? step : 0;
                count -= step;
            }
            x0 = KNOT(j), x1 = KNOT(j + 1), y0 = VALUE(j), y1 = VALUE(j + 1);
        }
#if KIND == KIND_COMPLEX
        const T y = (T)(on_line(x, x0, x1, y0.x, y1.x), on_line(x, x0, x1, y0.y, y1.y));
#else
        const T y = on_line(x, x0, x1, y0, y1);
#endif
        out[i] = x == x0 ? y0 : y;
    }
}
