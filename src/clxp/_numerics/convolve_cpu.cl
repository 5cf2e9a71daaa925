/* A work-item takes a tile of outputs and `span` taps. Vectors hold the parts of complex numbers
 * side by side, and are multiplied by each part of a tap apart. */
typedef JOIN(REAL, 16) Lanes;
#define PARTS (KIND == KIND_COMPLEX ? 2 : 1)
#define VECTORS (BITS == 64 ? 4 / PARTS : 8 / PARTS)
#define BLOCK (VECTORS * 16 / PARTS)
#define CHUNK 256
#define EACH_VECTOR _Pragma("unroll") for (int v = 0; v < VECTORS; ++v)
#if KIND == KIND_UNSIGNED
#define MULTIPLY_ADD(x, y, sum) ((x) * (y) + (sum))
#else
#define MULTIPLY_ADD(x, y, sum) fma(x, (Lanes)(y), sum)
#endif

#if KIND == KIND_COMPLEX
#define CROSS(x) crossed[v] = MULTIPLY_ADD(x, tap.y, crossed[v])
#define UNCROSS EACH_VECTOR sums[v].even -= crossed[v].odd, sums[v].odd += crossed[v].even
#else
#define CROSS(x)
#define UNCROSS
#endif

/* Declare the `sums` of a block, over `count` taps from `from` on. `line` is in any memory. */
#define SUM_BLOCK(space, line, from, count)                           \
    Lanes sums[VECTORS], crossed[VECTORS];                               \
    EACH_VECTOR sums[v] = crossed[v] = 0;                                \
    for (int k = 0; k < (count); ++k) {                                  \
        const T tap = TAP((from) + k);                                   \
        EACH_VECTOR {                                                    \
            const Lanes x = vload16(v, (space const REAL *)((line) + k)); \
            sums[v] = MULTIPLY_ADD(x, real_part(tap), sums[v]);          \
            CROSS(x);                                                    \
        }                                                                \
    }                                                                    \
    UNCROSS

CPU_KERNEL void convolve_tiles(__global const T *signal, __global const T *taps,
                               __global const T *blocks, __global const REAL *peaks,
                               __global T *out, const Args given)
{
    const Args *args = &given;
    const long tiles = (args->size + TILE - 1) / TILE, item = get_global_id(0);
    const long origin = item % tiles * TILE, part = item / tiles;
    const long first = part * args->span, last = min(first + args->span, args->taps);
    const int outputs = min(args->size - origin, (long)TILE);
    out += part * args->size + origin;
#if COLLECTS
    const long row = origin / args->per_block, column = origin - row * args->per_block;
    int doubts = 0;
    for (int m = 0; m < outputs; ++m)
        doubts += collect(blocks, peaks, out + m, args, row, column + m);
    if (doubts <= MOST_DOUBTS)
        return;
#endif
    const int width = (outputs + BLOCK - 1) / BLOCK * BLOCK;
    const long from = args->start + origin, end = min(last, args->samples - from);
    const bool is_inside = from + first >= 0 && from + outputs + last <= args->samples;
    /* With few taps, the copies below would take longer than the sums. */
    const bool is_short = args->rows == 1 && last - first <= CHUNK;
    if (is_inside && outputs == TILE && args->signal_step == 1 && is_short) {
        for (int m = 0; m < TILE; m += BLOCK) {
            SUM_BLOCK(__global, &SAMPLE(from + first + m), first, last - first);
            EACH_VECTOR vstore16(sums[v], v, (__global REAL *)(out + m));
        }
        return;
    }
    T line[TILE + CHUNK], totals[TILE];
    for (int m = 0; m < width; ++m)
        totals[m] = ZERO;
    const long begin = max(first, 1 - outputs - from);
    for (long done = begin, rows = args->rows; done < end;) {
        const int count = min(end - done, (long)CHUNK), length = width + count - 1;
        const long at = from + done;
        int n = 0;
        if (args->signal_step == 1 && at >= 0 && at + length <= args->samples) {
            __global const REAL *source = (__global const REAL *)&SAMPLE(at);
            for (; n + 16 <= length; n += 16 / PARTS)
                vstore16(vload16(0, source + n * PARTS), 0, (REAL *)(line + n));
        }
        for (; n < length; ++n)
            line[n] = (ulong)(at + n) < (ulong)args->samples ? SAMPLE(at + n) : ZERO;
        for (int m = 0; m < width; m += BLOCK) {
            SUM_BLOCK(__private, line + m, done, count);
            REAL *total = (REAL *)(totals + m);
            EACH_VECTOR vstore16(vload16(v, total) + sums[v], v, total);
        }
        if ((done += CHUNK) >= end && --rows)
            done = begin, NEXT_ROW;
    }
    int m = 0;
    if (is_inside) {
        for (; m + 16 <= outputs; m += 16 / PARTS)
            vstore16(vload16(0, (const REAL *)(totals + m)), 0, (__global REAL *)(out + m));
    }
    for (; m < outputs; ++m)
        out[m] = without_padding(totals[m], signal, taps, args, origin + m, first, last);
}
