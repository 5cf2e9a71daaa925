/* Integer products, which the host's BLAS does not have. Each work-item takes a strip of WIDTH
 * columns and `span` rows, and keeps a block of B in the cache while it walks down the rows. */
#define HEIGHT 4
#define BLOCK 128
#define EACH_ROW _Pragma("unroll") for (int r = 0; r < HEIGHT; ++r)

CPU_KERNEL void matmul_strips(__global const S *a, __global const S *b, __global S *c,
                              KERNEL_ARGS)
{
    BIND_ARGS;
    const long strips = (args->columns + WIDTH - 1) / WIDTH, spans = (args->rows + args->span - 1) / args->span;
    const long item = get_global_id(0), left = item % strips * WIDTH;
    const long top = item / strips % spans * args->span, bottom = min(top + args->span, args->rows);
    const Offsets at = offsets_of(args, item / strips / spans);
    const int count = min(args->columns - left, (long)WIDTH);
    for (long done = 0; done < args->depth; done += BLOCK) {
        const int size = min(args->depth - done, (long)BLOCK);
        T block[BLOCK];
        for (int k = 0; k < size; ++k) {
            const long place = at.b + (done + k) * args->b_row + left * args->b_column;
            block[k] = NAME(load)(b, place, args->b_column, 0, count);
        }
        for (long row = top; row < bottom; row += HEIGHT) {
            T sums[HEIGHT];
            __global const S *lines[HEIGHT];
            EACH_ROW {
                sums[r] = 0;
                lines[r] = a + (at.a + min(row + r, bottom - 1) * args->a_row + done * args->a_column);
            }
            for (int k = 0; k < size; ++k) {
                EACH_ROW sums[r] += lines[r][k * args->a_column] * block[k];
            }
            for (int r = 0; r < HEIGHT && row + r < bottom; ++r) {
                const long place = at.c + (row + r) * args->c_row + left * args->c_column;
                const T old = done || args->subtract ? NAME(load)(c, place, args->c_column, 0, count) : (T)0;
                NAME(store)(c, place, args->c_column, 0, count, args->subtract ? old - sums[r] : old + sums[r]);
            }
        }
    }
}
