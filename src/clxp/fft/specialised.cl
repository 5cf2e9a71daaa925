/* One pass of one length. A group takes TILE_LINES lines, with SHARERS work-items on each. They
 * keep the points in registers, and trade them through local memory between stages.
 *
 * LATER_STAGES lists NEXT_STAGE(last radix, product of the radices before that, radix). The table
 * `roots` has each stage's twiddles in the order in which neighbouring work-items want them. */

#define LENGTH FIXED_length

/* A gap after every GAP points spreads the first stage's results over the banks. */
#if GAP
#define SPREAD(point) ((point) + (uint)(point) / GAP)
#else
#define SPREAD(point) (point)
#endif

#define TAKE_PLACE(across)                                       \
    own_row = (across) ? item % TILE_LINES : item / SHARERS;     \
    sharer = (across) ? item / TILE_LINES : item % SHARERS

/* The statement sees the butterfly's number, `first`, and its registers, `v`. */
#define EACH_BUTTERFLY(radix, statement)                                                \
    UNROLLED for (int turn = 0; turn * SHARERS < LENGTH / radix; ++turn) {              \
        const uint first = sharer + turn * SHARERS;                                     \
        T *const v = held + turn * radix;                                               \
        if ((turn + 1) * SHARERS <= LENGTH / radix || first < LENGTH / radix) {         \
            statement;                                                                  \
        }                                                                               \
    }
#define EACH_POINT(radix) UNROLLED for (int m = 0; m < radix; ++m)

#define PUT(row, sharer_then, radix, done, part)                                        \
    {                                                                                   \
        const uint sharer = sharer_then;                                                \
        EACH_BUTTERFLY(radix,                                                           \
            const uint start = first / (done) * (done) * radix + first % (done);        \
            EACH_POINT(radix) tile[row * PITCH + SPREAD(start) + m * SPREAD(done)] = v[m] part) \
    }
#define GET(radix, part)                                                                \
    EACH_BUTTERFLY(radix, EACH_POINT(radix)                                             \
        v[m] part = tile[own_row * PITCH + SPREAD(first) + m * SPREAD(LENGTH / radix)])

#if IN_PARTS
/* A tile too large for local memory goes through it twice: real parts, then imaginary ones. */
typedef REAL Cell;
#define TRADE(last, done, radix)                                    \
    PUT(old_row, old_sharer, last, done, .x) SYNC; GET(radix, .x)   \
    SYNC;                                                           \
    PUT(old_row, old_sharer, last, done, .y) SYNC; GET(radix, .y)
#else
typedef T Cell;
#define TRADE(last, done, radix) PUT(old_row, old_sharer, last, done, .xy) SYNC; GET(radix, .xy)
#endif

/* The last stage shares out the work in the way that suits the writes. */
#define NEXT_STAGE(last, done, radix)                                                   \
    {                                                                                   \
        const uint old_row = own_row, old_sharer = sharer, span = done * last;          \
        if (done * last * radix == LENGTH) {                                            \
            TAKE_PLACE(WRITES_ACROSS);                                                  \
        }                                                                               \
        if (STAGES_INPUT || done > 1)                                                   \
            SYNC;                                                                       \
        TRADE(last, done, radix)                                                        \
        EACH_BUTTERFLY(radix,                                                           \
            EACH_POINT(radix) if (m)                                                    \
                v[m] = multiply(v[m], roots[m * span - 1 + first % span]);              \
            butterfly_##radix(v))                                                       \
    }

#define EACH_CELL(count, across, statement)                                             \
    UNROLLED for (int turn = 0; turn * GROUP_SIZE < TILE_LINES * (count); ++turn) {     \
        const uint cell = item + turn * GROUP_SIZE;                                     \
        if ((turn + 1) * GROUP_SIZE <= TILE_LINES * (count) || cell < TILE_LINES * (count)) \
            VISIT(cell, TILE_LINES, count, across, statement)                           \
    }

GPU_KERNEL void fft_specialised(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    __local Cell tile[TILE_LINES * PITCH];
    const uint item = get_local_id(0);
    const UINDEX first_line = (UINDEX)get_group_id(0) * TILE_LINES;
    T held[HELD];
    uint own_row, sharer;
    TAKE_PLACE(READS_ACROSS);

#if STAGES_INPUT
    EACH_CELL(LENGTH, 0, tile[row * PITCH + SPREAD(point)] = read_point(PASS, line, point))
    SYNC;
    EACH_BUTTERFLY(FIRST_RADIX, EACH_POINT(FIRST_RADIX)
        v[m] = tile[own_row * PITCH + SPREAD(first + m * (LENGTH / FIRST_RADIX))])
#else
    const Line in = locate(args, first_line + own_row);
    EACH_BUTTERFLY(FIRST_RADIX, EACH_POINT(FIRST_RADIX)
        v[m] = read_point(PASS, in, first + m * (LENGTH / FIRST_RADIX)))
#if FIXED_span > 1
    /* As products of two factors, sixteen twiddles take seven look-ups, which are scattered. */
    EACH_BUTTERFLY(FIRST_RADIX, EACH_POINT(FIRST_RADIX) {
        const int apart = LENGTH / FIRST_RADIX;
        v[m] = multiply(v[m], pass_twiddle(PASS, in, first + m / 4 * 4 * apart));
        if (m % 4)
            v[m] = multiply(v[m], pass_twiddle(PASS, in, m % 4 * apart));
    })
#endif
#endif

    EACH_BUTTERFLY(FIRST_RADIX, JOIN(butterfly_, FIRST_RADIX)(v))
    LATER_STAGES
#if IN_PLACE && FIRST_RADIX == LENGTH
    SYNC;
#endif

#if STAGES_OUTPUT
    SYNC;
    PUT(own_row, (WRITES_ACROSS ? item / TILE_LINES : item % SHARERS), LAST_RADIX,
        LENGTH / LAST_RADIX, .xy)
    SYNC;
#if FIXED_writes == FOLDED_SPECTRUM
    EACH_CELL(LENGTH / 2 + 1, WRITES_ACROSS,
        __local const T *own = tile + row * PITCH;
        const T high = own[SPREAD(point ? LENGTH - point : 0)];
        write_unfolded(PASS, line, LENGTH, point, own[SPREAD(point)], high))
#else
    EACH_CELL(LENGTH, 0, write_point(PASS, line, point, tile[row * PITCH + SPREAD(point)]))
#endif
#else
    const Line out = locate(args, first_line + own_row);
    EACH_BUTTERFLY(LAST_RADIX, EACH_POINT(LAST_RADIX)
        write_point(PASS, out, first + m * (LENGTH / LAST_RADIX), v[m]))
#endif
}
