/* A cascade of SECTIONS recursive filters of one ORDER, each in the transposed direct form II.
 *
 * The signal has the axes (outer, length, inner), and each line is cut `cuts` times, after every
 * `chunk` samples. A *track* is one chunk of one line, and a group runs TRACKS of them at once.
 * The first `whole_groups` groups have the tracks that end at a cut, and the others the last track
 * of each line, so the tracks of a group have the same length.
 *
 * Tracks are at rest unless it `has_starts`. With `out` they write their outputs, and the
 * last ones their states to `ends` if it is given. Without `out`, all write only their states.
 * States have the axes (outer, chunk, inner, STATES). */
#define STATES (SECTIONS * ORDER)
/* A section has b[0] to b[ORDER], and then -a[1] to -a[ORDER]. */
#define PER_SECTION (2 * ORDER + 1)
#define EACH(k, count) _Pragma("unroll") for (int k = 0; k < (count); ++k)

#if KIND == KIND_COMPLEX
#define COEFFICIENT(k) (S)(table[2 * (k)], table[2 * (k) + 1])
#define SAMPLE(n) signal[n]
typedef S Source;
INLINE T times(S c, T x) { return Z(c.x * x.x - c.y * x.y, c.x * x.y + c.y * x.x); }
INLINE T times_plus(S c, T x, T z)
{
    return Z(fma(N(c.x), x.x, fma(N(-c.y), x.y, z.x)), fma(N(c.x), x.y, fma(N(c.y), x.x, z.y)));
}
#else
#define COEFFICIENT(k) table[k]
#define SAMPLE(n) (S)signal[n]
#if WIDENS
typedef float Source;
#else
typedef S Source;
#endif
INLINE T times(S c, T x) { return c * x; }
INLINE T times_plus(S c, T x, T z) { return fma(N(c), x, z); }
#endif

/* Return the output for the sample x, and advance the states z. */
INLINE T filtered(T x, T *z, const S *c)
{
    EACH(section, SECTIONS) {
        const T y = times_plus(c[0], x, z[0]);
        EACH(k, ORDER - 1)
            z[k] = times_plus(c[ORDER + 1 + k], y, times_plus(c[k + 1], x, z[k + 1]));
        z[ORDER - 1] = times_plus(c[2 * ORDER], y, times(c[ORDER], x));
        x = y, z += ORDER, c += PER_SECTION;
    }
    return x;
}

/* Where a track has its samples, its outputs, its first states and its last ones. */
typedef struct { long from, to, start, end; } Track;

/* Declare whether this group has `last` tracks, its `first` one, how many it has, and `steps`. */
#define LOCATE_GROUP                                                                          \
    const bool last = get_group_id(0) >= args.whole_groups;                                   \
    const long first = (get_group_id(0) - (last ? args.whole_groups : 0)) * TRACKS;           \
    const int tracks = min(args.lines * (last ? 1 : args.cuts) - first, (long)TRACKS);        \
    const long steps = last ? args.length - args.cuts * args.chunk : args.chunk

INLINE Track track_of(const Args *args, bool last, long number)
{
    const long row = number / args->inner, inner = number - row * args->inner;
    const long outer = last ? row : row / args->cuts;
    const long chunk = last ? args->cuts : row - outer * args->cuts, at = chunk * args->chunk;
    Track track;
    track.from =
        args->offset + outer * args->outer_step + at * args->step + inner * args->inner_step;
    track.to = (outer * args->length + at) * args->inner + inner;
    const long states = ((outer * (args->cuts + 1) + chunk) * args->inner + inner) * STATES;
    track.start = args->starts_offset + states;
    track.end = last ? number * STATES : states;
    return track;
}

#define RECURSION_ARGUMENTS                                                             \
    __global const Source *signal, __global const REAL *table, __global const S *starts, \
        __global S *out, __global S *ends, const Args args
/* llvmpipe 26 makes a load that all work-items share even where none of them reaches it. So
 * `starts` is never null, and the index is in bounds either way. */
#define FIRST_STATE(track, k) (args.has_starts ? starts[(track.start + (k)) & -args.has_starts] : (S)0)
#define READ_COEFFICIENTS                \
    S c[SECTIONS * PER_SECTION];         \
    table += args.table_offset;          \
    EACH(k, SECTIONS * PER_SECTION) c[k] = COEFFICIENT(k)
