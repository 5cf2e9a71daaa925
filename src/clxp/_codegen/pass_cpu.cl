/* Fold `count` whole rows from row j on, and do the work on their results. */
INLINE void run_pass(BUFFERS, ARGS, Carried *carried, const INDEX *at, INDEX j, int count)
{
    State total;
    fold(PASS, carried, at, j, j + count, 0, args->terms, &total);
    const then_inputs in = then_read(PASS, at, j, 0, count);
    then_write(PASS, at, j, 0, count, then_compute(args, in, finish(total)));
}
