/* The arguments of a kernel, and the positions that its accesses reach. */

#if ARGS_BY_VALUE
#define ARGS const Args *args
#define KERNEL_ARGS const Args given
#define BIND_ARGS ARGS = &given
#else
#define ARGS __global const Args *restrict args
#define KERNEL_ARGS ARGS
#define BIND_ARGS
#endif

#define PASS BUFFER_NAMES, args
#define EACH_ACCESS _Pragma("unroll") for (int k = 0; k < ACCESSES; ++k)

/* Divide an index by an argument. A GPU has no instruction for that, but below 2^31 a product with
 * the divisor's inverse, rounded up, gives the same. */
#if WIDE_INDEX
#define DIVIDE(index, name) (long)((ulong)(index) / (ulong)args->name)
#else
#define DIVIDE(index, name) \
    (int)(mul_hi((uint)(index) << 1, (uint)args->inverse_##name) >> (32 - clz(args->name - 1)))
#endif

/* Move each position in `at` by `index` elements of the loops from `begin` to before `end`. */
INLINE void advance(ARGS, INDEX *at, int begin, int end, INDEX index)
{
#pragma unroll
    for (int axis = end - 1; axis >= begin; --axis) {
        const INDEX length = args->shape[axis];
        INDEX outer = 0;
        if (axis > begin && index >= length)
            outer = DIVIDE(index, shape[axis]);
        EACH_ACCESS at[k] += (index - outer * length) * args->stride[axis].of[k];
        index = outer;
    }
}

/* Declare `at`, the positions `base` moved as by `advance`. */
#define LOCATE(at, base, begin, end, index) \
    INDEX at[ACCESSES];                     \
    EACH_ACCESS at[k] = base;               \
    advance(args, at, begin, end, index)

/* Declare `at` and `j`, the place of one term of the reduction whose result is at `base`. */
#define LOCATE_TERM(term)                                                     \
    const INDEX outer = RANK - KEPT > 1 ? DIVIDE(term, shape[EACH_AXIS]) : 0; \
    const INDEX j = (term) - outer * args->shape[EACH_AXIS];                  \
    LOCATE(at, base[k], KEPT, EACH_AXIS, outer)

/* A lane's term of a row at each step. With HELD steps, only the last UNROLL may have none. */
#define TERM(step) (lane + (step) * ROW_LANES)
#define HAS_TERM(step) ((HELD && (step) < HELD - UNROLL) || TERM(step) < args->terms)

/* Declare the bounds of a tile in a grid of rows, each `length` long. */
#define CPU_TILE(tile, length)                                            \
    const INDEX top = tile / args->tiles_across * args->tile_height;      \
    const INDEX bottom = min(top + args->tile_height, args->rows);        \
    const INDEX left = tile % args->tiles_across * args->tile_width;      \
    const INDEX right = min(left + args->tile_width, length)
