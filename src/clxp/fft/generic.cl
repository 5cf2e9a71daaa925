/* One pass of any length up to CAPACITY. Its stages go to and fro between two local tiles, and
 * `roots` holds every root of unity of that length. */

#define EACH_CELL(count) for (uint cell = get_local_id(0); cell < (count); cell += GROUP_SIZE)

#define STAGE(radix)                                                                   \
    EACH_CELL(lines * apart) {                                                         \
        const uint row = cell / apart, first = cell % apart, phase = first % done;     \
        __local const T *in = now + row * length + first;                              \
        __local T *out = next + row * length + (first - phase) * radix + phase;        \
        T v[radix];                                                                    \
        v[0] = in[0];                                                                  \
        UNROLLED for (int m = 1; m < radix; ++m)                                       \
            v[m] = phase ? multiply(in[m * apart], roots[m * phase * rest]) : in[m * apart]; \
        butterfly_##radix(v);                                                          \
        UNROLLED for (int m = 0; m < radix; ++m)                                       \
            out[m * done] = v[m];                                                      \
    }

INLINE uint next_radix(uint rest)
{
    uint radix = rest % 8 == 0 ? 8 : rest % 4 == 0 ? 4 : 2;
    while (rest % radix)
        ++radix;
    return radix;
}

GPU_KERNEL void fft_generic(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    __local T tiles[2 * CAPACITY];
    __local T *now = tiles, *next = tiles + CAPACITY;
    const uint length = args->length, lines = args->tile_lines;

    EACH_CELL(lines * length) VISIT(cell, lines, length, READS_ACROSS,
        T x = read_point(PASS, line, point);
        if (THE(span) > 1)
            x = multiply(x, pass_twiddle(PASS, line, point));
        now[row * length + point] = x)
    SYNC;

    for (uint done = 1; done < length;) {
        const uint radix = next_radix(length / done), apart = length / radix, rest = apart / done;
        if (radix == 8) {
            STAGE(8)
        } else if (radix == 4) {
            STAGE(4)
        } else if (radix == 2) {
            STAGE(2)
        } else if (radix == 3) {
            STAGE(3)
        } else if (radix == 5) {
            STAGE(5)
        } else {
            /* Each result of a larger prime is a sum of its own, twiddles included. */
            EACH_CELL(lines * length) {
                const uint point = cell % length, bin = point % (done * radix), turn = bin * rest;
                __local const T *in = now + cell - point + (point - bin) / radix + bin % done;
                T sum = in[0];
                for (uint m = 1, power = turn; m < radix; ++m) {
                    sum += multiply(in[m * apart], roots[power]);
                    power += power + turn < length ? turn : turn - length;
                }
                next[cell] = sum;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        __local T *const spent = now;
        now = next, next = spent, done *= radix;
    }
    REJOIN;

    const int folded = THE(writes) == FOLDED_SPECTRUM;
    const uint count = folded ? length / 2 + 1 : length;
    EACH_CELL(lines * count) VISIT(cell, lines, count, WRITES_ACROSS,
        __local const T *own = now + row * length;
        if (folded)
            write_unfolded(PASS, line, length, point, own[point], own[point ? length - point : 0]);
        else
            write_point(PASS, line, point, own[point]))
}

/* Unfold a spectrum that no single tile holds. Each piece is one pair of bins. */
GPU_KERNEL void fft_unfold(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    const Line line = locate(args, get_global_id(0));
    const INDEX n = args->signal, k = line.piece;
    const T low = source[source_place(args, line, k)];
    const T high = source[source_place(args, line, k ? n - k : 0)];
    write_unfolded(PASS, line, n, k, low, high);
}
