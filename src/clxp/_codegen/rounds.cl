/* One group runs maps in turn. `given` has the number of rounds, and then for each the number of
 * its code and its arguments. */
#define ROUND(code, call)                                               \
    {                                                                   \
        const Args_##code own = *(__global const Args_##code *)given;   \
        call;                                                           \
        given += sizeof(own) / sizeof(long);                            \
    }

ROUNDS_KERNEL void rounds(ALL_BUFFERS, __global const long *given)
{
    for (long left = *given++; left > 0; --left) {
        switch (*given++) {
            EACH_CODE
        }
#ifdef GROUP_SIZE
        barrier(CLK_GLOBAL_MEM_FENCE);
#endif
    }
}
