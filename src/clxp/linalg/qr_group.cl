/* A group per tile. A work-item holds RUN consecutive rows of one column in registers, and there
 * are at most SLICES such runs to a column. Only the current reflector is in local memory. */

/* The gap keeps the runs in different banks. */
#define PITCH (RUN + 2)
#define PLACE(row) ((row) / RUN * PITCH + (row) % RUN)
#define EACH_ROW IN_REGISTERS for (int k = 0; k < RUN; ++k)

INLINE T column_total(__local const T *partial, int column, int n, int slices)
{
    T total = ZERO;
    for (int slice = 0; slice < slices; ++slice)
        total += partial[slice * n + column];
    return total;
}

GROUP_KERNEL void qr_factor(
    __global const T *input, __global T *reflectors, __global T *triangles, const Args args)
{
    __local T v[SLICES * PITCH] __attribute__((aligned(16)));
    __local T partial[GROUP_SIZE], pivot_row[WIDEST];
    const long number = get_group_id(0);
    const Tile tile = tile_numbered(number, args);
    const int id = get_local_id(0), n = args.columns, column = id % n, slice = id / n;
    const int slices = (tile.height + RUN - 1) / RUN, top = slice * RUN;
    const bool busy = slice < slices;
    __local T *own = v + (busy ? slice : 0) * PITCH;
    __global T *r = triangles + number * n * n + column;

    T a[RUN];
    REAL size = 0;
    __global const T *source = input + STRIDED(tile.matrix, tile.first + top, column);
    EACH_ROW {
        a[k] = top + k < tile.height ? source[k * args.row_stride] : ZERO;
        size = fmax(size, largest_part(a[k]));
    }
    partial[id] = from_real(size);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int other = 0; other < slices; ++other)
        size = fmax(size, real_part(partial[other * n + column]));
    const REAL unit = unit_near(size), shrink = 1 / unit;
    EACH_ROW a[k] *= shrink;

    for (int j = 0; j < n; ++j) {
        if (busy && column == j)
            EACH_ROW own[k] = top + k > j ? a[k] : ZERO;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (busy && column >= j) {
            T dots[2] = {ZERO, ZERO};
            EACH_ROW dots[k % 2] = multiply_add(conjugate(own[k]), a[k], dots[k % 2]);
            partial[id] = dots[0] + dots[1];
            if (slice == j / RUN) {
                T pivot = ZERO;
                EACH_ROW pivot = top + k == j ? a[k] : pivot;
                pivot_row[column] = pivot;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const Reflector h = reflector_for(
            pivot_row[j], real_part(column_total(partial, j, n, slices)));
        if (busy && column > j) {
            const T dot = column_total(partial, column, n, slices);
            const T weight = multiply(
                conjugate(h.tau), multiply_add(conjugate(h.scale), dot, pivot_row[column]));
            const T step = -multiply(weight, h.scale);
            EACH_ROW a[k] = multiply_add(own[k], step, a[k]);
            if (slice == 0)
                r[j * n] = (pivot_row[column] - weight) * unit;
        } else if (slice == 0) {
            r[j * n] = column == j ? from_real(h.beta * unit) : ZERO;
        }
        if (reflectors)
            for (int i = j + id; i < tile.height; i += GROUP_SIZE)
                reflectors[REFLECTOR(tile, j) + i] = i == j ? h.tau : multiply(v[PLACE(i)], h.scale);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

GROUP_KERNEL void qr_expand(
    __global const T *reflectors, __global const T *cores, __global T *output, const Args args)
{
    __local T v[SLICES * PITCH] __attribute__((aligned(16)));
    __local T partial[GROUP_SIZE];
    const long number = get_group_id(0) / args.chunks;
    const Tile tile = tile_numbered(number, args);
    const int id = get_local_id(0), n = args.columns, column = id % n, slice = id / n;
    const int slices = (tile.height + RUN - 1) / RUN, top = slice * RUN;
    const long target = get_group_id(0) % args.chunks * n + column;
    const bool busy = slice < slices && target < args.width;
    __local const T *own = v + (busy ? slice : 0) * PITCH;

    T a[RUN];
    EACH_ROW a[k] = seed(cores, number, n, top + k, target);
    for (int j = n - 1; j >= 0; --j) {
        __global const T *stored = reflectors + REFLECTOR(tile, j);
        const T tau = stored[j];
        for (int i = id; i < slices * RUN; i += GROUP_SIZE)
            v[PLACE(i)] = i > j && i < tile.height ? stored[i] : i == j ? ONE : ZERO;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (busy) {
            T dots[2] = {ZERO, ZERO};
            EACH_ROW dots[k % 2] = multiply_add(conjugate(own[k]), a[k], dots[k % 2]);
            partial[id] = dots[0] + dots[1];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (busy) {
            const T step = -multiply(tau, column_total(partial, column, n, slices));
            EACH_ROW a[k] = multiply_add(own[k], step, a[k]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    __global T *out = output + (tile.matrix * args.rows + tile.first + top) * args.width + target;
    EACH_ROW if (busy && top + k < tile.height) out[k * args.width] = a[k];
}
