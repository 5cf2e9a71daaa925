/* Each work-item takes a strip of VECTORS * WIDTH columns and `span` rows. It keeps a block of B in
 * the cache while it walks down the rows, and the sums of HEIGHT rows in registers. */
#define BLOCK 128
#define STRIP (VECTORS * WIDTH)
#define EACH_ROW _Pragma("unroll") for (int r = 0; r < HEIGHT; ++r)
#define EACH_VECTOR _Pragma("unroll") for (int v = 0; v < VECTORS; ++v)
#if KIND == KIND_FLOAT
#define MULTIPLY_ADD(x, y, sum) fma((T)(x), y, sum)
#else
#define MULTIPLY_ADD(x, y, sum) ((x) * (y) + (sum))
#endif

CPU_KERNEL void matmul_strips(__global const S *a, __global const S *b, __global S *c,
                              KERNEL_ARGS)
{
    BIND_ARGS;
    const long strips = (args->columns + STRIP - 1) / STRIP, spans = (args->rows + args->span - 1) / args->span;
    const long item = get_global_id(0), left = item % strips * STRIP;
    const long top = item / strips % spans * args->span, bottom = min(top + args->span, args->rows);
    const Offsets at = offsets_of(args, item / strips / spans);
    const int columns = min(args->columns - left, (long)STRIP);
    for (long done = 0; done < args->depth; done += BLOCK) {
        const int size = min(args->depth - done, (long)BLOCK);
        T block[BLOCK][VECTORS];
        for (int k = 0; k < size; ++k) {
            for (int v = 0; v < VECTORS; ++v) {
                const long place = at.b + (done + k) * args->b_row + (left + v * WIDTH) * args->b_column;
                const int count = min(columns - v * WIDTH, WIDTH);
                block[k][v] = count > 0 ? NAME(load)(b, place, args->b_column, 0, count) : (T)0;
            }
        }
        for (long row = top; row < bottom; row += HEIGHT) {
            T sums[HEIGHT][VECTORS];
            __global const S *lines[HEIGHT];
            EACH_ROW {
                EACH_VECTOR sums[r][v] = 0;
                lines[r] = a + (at.a + min(row + r, bottom - 1) * args->a_row + done * args->a_column);
            }
            for (int k = 0; k < size; ++k) {
                EACH_ROW {
                    const S x = lines[r][k * args->a_column];
                    EACH_VECTOR sums[r][v] = MULTIPLY_ADD(x, block[k][v], sums[r][v]);
                }
            }
            EACH_ROW {
                EACH_VECTOR {
                    const long place = at.c + (row + r) * args->c_row + (left + v * WIDTH) * args->c_column;
                    const int count = min(columns - v * WIDTH, WIDTH);
                    if (row + r < bottom && count > 0) {
                        T sum = args->subtract ? -sums[r][v] : sums[r][v];
                        if (done || args->subtract)
                            sum += NAME(load)(c, place, args->c_column, 0, count);
                        NAME(store)(c, place, args->c_column, 0, count, sum);
                    }
                }
            }
        }
    }
}
