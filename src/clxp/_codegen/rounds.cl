/* One group runs a map many times over, each round with its own offsets and scalars. */
ROUNDS_KERNEL void rounds(BUFFERS, __global const Given *given)
{
    Args own = given->first;
    const Args *args = &own;
    __global const Round *round = (__global const Round *)(given + 1);
    for (long left = given->rounds; left > 0; --left, ++round) {
        EACH_ACCESS own.offset[k] = round->offset[k];
        TAKE_SCALARS;
        map_tile(PASS, 0);
#ifdef GROUP_SIZE
        barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    }
}
