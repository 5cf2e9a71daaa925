/* Each work-item runs one track. The group moves a tile of STEPS samples of each through local
 * memory, with neighbouring work-items `along` a track or across the tracks, as memory lies. */
#define TRACK_OF(j) (args.along ? ((j) * TRACKS + item) / STEPS : item)
#define STEP_OF(j) (args.along ? ((j) * TRACKS + item) % STEPS : (j))

GPU_KERNEL void recursion(RECURSION_ARGUMENTS)
{
    /* The odd width puts the tracks in different banks. */
    __local S tile[TRACKS][STEPS + 1];
    __local long from[TRACKS], to[TRACKS];
    LOCATE_GROUP;
    READ_COEFFICIENTS;
    /* Spare work-items repeat the last track, and write nothing. */
    const uint item = get_local_id(0);
    const Track own = track_of(&args, last, first + min((int)item, tracks - 1));
    from[item] = own.from, to[item] = own.to;
    T z[STATES];
    EACH(k, STATES) z[k] = FIRST_STATE(own, k);
    barrier(CLK_LOCAL_MEM_FENCE);

    for (long done = 0; done < steps; done += STEPS) {
        const uint count = min(steps - done, (long)STEPS);
        S loaded[STEPS];
        EACH(j, STEPS) {
            const uint s = min((uint)STEP_OF(j), count - 1);
            loaded[j] = SAMPLE(from[TRACK_OF(j)] + (done + s) * args.step);
        }
        /* A work-item overwrites only the places that it has just written out. */
        EACH(j, STEPS) tile[TRACK_OF(j)][STEP_OF(j)] = loaded[j];
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(2) for (uint s = 0; s < count; ++s)
            tile[item][s] = filtered(tile[item][s], z, c);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL_BY(4) for (uint j = 0; j < (out ? STEPS : 0); ++j) {
            const uint track = TRACK_OF(j), s = STEP_OF(j);
            if (track < tracks && s < count)
                out[to[track] + (done + s) * args.inner] = tile[track][s];
        }
        REJOIN;
    }
    REJOIN;
    if (ends && (last || !out) && item < tracks)
        EACH(k, STATES) ends[own.end + k] = z[k];
}
