/* A map some of whose operands, listed in CROSSING, lie along the second fastest loop. Each group
 * takes a square tile, and turns those operands round in local memory, so that all loads and stores
 * are coalesced. `each_read` is called in both orders; the compiler drops the loads that go unused.
 * A store to part of a sector of memory is slow. So each row of a tile starts up to `skew` elements
 * early, where the result is aligned. */
#define PACE (GROUP_SIZE / SIDE)
#define EACH_STEP _Pragma("unroll") for (int step = 0; step < SIDE / PACE; ++step)
#define TURNED_STEPS ((SIDE + MOST_SKEW + PACE - 1) / PACE)
#define EACH_TURNED _Pragma("unroll") for (int step = 0; step < TURNED_STEPS; ++step)
#define LOCATE_ROW(row) LOCATE(at, base[k] + (row) * args->stride[EACH_AXIS - 1].of[k], 0, 0, 0)
#define LOCATE_OWN                                                            \
    LOCATE_ROW(top + y + step * PACE);                                        \
    const int early = (args->offset[ACCESSES - 1] + at[ACCESSES - 1]) & skew; \
    const INDEX j = left - early + x;                                         \
    const bool inside = top + y + step * PACE < height && j >= 0 && j < length

#define DECLARE_TILE(type, name) __local type tile_##name[SIDE][SIDE + MOST_SKEW + 1];
#define PUT(type, name) tile_##name[x][y + step * PACE] = turned[step].name;
#define TAKE(type, name) in[step].name = tile_##name[y + step * PACE][x + skew - early];

GPU_KERNEL void transpose(BUFFERS, KERNEL_ARGS)
{
    BIND_ARGS;
    CROSSING(DECLARE_TILE)
    const INDEX height = args->shape[EACH_AXIS - 1], length = args->shape[EACH_AXIS];
    const INDEX group = get_group_id(0), plane = DIVIDE(group, tiles);
    const INDEX tile = group - plane * args->tiles;
    INDEX down = DIVIDE(tile, tiles_across), across = tile - down * args->tiles_across;
    if (args->mirrored) {
        /* Each tile is next to its mirror image, which reads the same memory. */
        INDEX shell = sqrt((float)tile);
        shell += ((shell + 1) * (shell + 1) <= tile) - (shell * shell > tile);
        const INDEX along = tile - shell * shell;
        down = along % 2 ? along / 2 : shell, across = along % 2 ? shell : along / 2;
    }
    const INDEX top = down * SIDE, left = across * SIDE;
    const int x = get_local_id(0) % SIDE, y = get_local_id(0) / SIDE;
    LOCATE(base, 0, 0, EACH_AXIS - 1, plane);

    each_inputs turned[TURNED_STEPS], in[SIDE / PACE];
    const int skew = args->skew;
    EACH_TURNED {
        LOCATE_ROW(min(top + x, height - 1));
        const INDEX j = left - skew + min(y + step * PACE, SIDE + skew - 1);
        turned[step] = each_read(PASS, at, clamp(j, (INDEX)0, length - 1), 0, 1);
    }
    EACH_STEP {
        LOCATE_OWN;
        if (inside)
            in[step] = each_read(PASS, at, j, 0, 1);
    }
    EACH_TURNED {
        if (y + step * PACE < SIDE + MOST_SKEW) {
            CROSSING(PUT)
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    EACH_STEP {
        LOCATE_OWN;
        CROSSING(TAKE)
        if (inside)
            each_write(PASS, at, j, 0, 1, each_compute(args, in[step]));
    }
}
