/* The tracks are the lanes of vectors. A tile of STEPS samples of each is transposed on its way in
 * and out, unless the tracks are neighbours in memory. */
CPU_KERNEL void recursion(RECURSION_ARGUMENTS)
{
    LOCATE_GROUP;
    READ_COEFFICIENTS;
    Track own[TRACKS];
    S tile[STEPS][TRACKS], states[STATES][TRACKS];
    bool side_by_side = tracks == TRACKS;
    for (int l = 0; l < TRACKS; ++l) {
        own[l] = track_of(&args, last, first + min(l, tracks - 1));
        side_by_side &= own[l].from == own[0].from + l && own[l].to == own[0].to + l;
        for (int k = 0; k < STATES; ++k)
            states[k][l] = l < tracks ? FIRST_STATE(own[l], k) : (S)0;
    }
    /* Idle lanes stay at rest. */
    for (int s = 0; s < STEPS && tracks < TRACKS; ++s)
        NAME(to_lanes)(NAME(splat)((S)0), tile[s]);
    T z[STATES];
    EACH(k, STATES) z[k] = NAME(from_lanes)(states[k]);

    for (long done = 0; done < steps; done += STEPS) {
        const int count = min(steps - done, (long)STEPS);
        for (int s = 0; s < count && side_by_side; ++s)
            EACH(l, TRACKS) tile[s][l] = SAMPLE(own[0].from + (done + s) * args.step + l);
        for (int l = 0; l < tracks && !side_by_side; ++l) {
            long at = own[l].from + done * args.step;
            UNROLL_BY(4) for (int s = 0; s < count; ++s, at += args.step)
                tile[s][l] = SAMPLE(at);
        }
        for (int s = 0; s < count; ++s)
            NAME(to_lanes)(filtered(NAME(from_lanes)(tile[s]), z, c), tile[s]);
        for (int s = 0; s < count && out && side_by_side; ++s)
            EACH(l, TRACKS) out[own[0].to + (done + s) * args.inner + l] = tile[s][l];
        for (int l = 0; l < tracks && out && !side_by_side; ++l) {
            long at = own[l].to + done * args.inner;
            UNROLL_BY(4) for (int s = 0; s < count; ++s, at += args.inner)
                out[at] = tile[s][l];
        }
    }

    EACH(k, STATES) NAME(to_lanes)(z[k], states[k]);
    for (int l = 0; l < tracks && ends && (last || !out); ++l) {
        for (int k = 0; k < STATES; ++k)
            ends[own[l].end + k] = states[k][l];
    }
}
