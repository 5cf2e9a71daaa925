/* A tile's sums on NVIDIA's float64 tensor cores, which serve float32 too: unlike a sum of tf32
 * products, that is exact where float32 is, and keeps infinities. Slabs of A and B, SLAB deep, are
 * copied straight into a ring of STAGES places in local memory, A_RUN and B_RUN elements at a time.
 * They keep the order that they have in memory, which A_ALONG_K and B_ALONG_K tell. */
typedef double Sum;
#define WARP_ROWS 32
#define WARPS_DOWN (TILE_ROWS / WARP_ROWS)
#define WARP_COLUMNS (TILE_COLUMNS * WARPS_DOWN * 32 / GROUP_SIZE)
#define OWN_ROWS (WARP_ROWS / 8)
#define OWN_COLUMNS (WARP_COLUMNS / 4)
#define WARP_TOP (item / 32 % WARPS_DOWN * WARP_ROWS)
#define WARP_LEFT (item / 32 / WARPS_DOWN * WARP_COLUMNS)
#define ROW_OF(i) (WARP_TOP + (i) * 8 + item % 32 / 4)
#define COLUMN_OF(j) (WARP_LEFT + (j) / 2 * 8 + item % 4 * 2 + (j) % 2)
#define BANKS (128 / (uint)sizeof(T))

typedef struct {
    T a[STAGES][SLAB * TILE_ROWS], b[STAGES][SLAB * TILE_COLUMNS];
#if !ON_NVIDIA
    double lanes[GROUP_SIZE][3];
#endif
} Slabs;

#if ON_NVIDIA

/* Copies that pass the first-level cache by (`cg`) leave a float64 product a quarter slower. */
#define COPY(bytes)                                                              \
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], " #bytes ", %2;" \
                 :: "r"((uint)(size_t)to), "l"(from), "r"(exists ? bytes : 0) : "memory")
#define END_COPIES asm volatile("cp.async.commit_group;" ::: "memory")
#define AWAIT_ALL_BUT(count) asm volatile("cp.async.wait_group %0;" :: "n"(count) : "memory")

INLINE void start_copy(__local T *to, __global const T *from, uint run, bool exists)
{
    if (run * sizeof(T) == 16)
        COPY(16);
    else if (run * sizeof(T) == 8)
        COPY(8);
    else
        COPY(4);
}

/* The warp adds the product of 16 x 4 and 4 x 8 elements to its sums. */
INLINE void warp_product(__local Slabs *slabs, Sum *upper, Sum *lower, Sum x0, Sum x1, Sum y)
{
    asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
                 "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
                 : "d"(x0), "d"(x1), "d"(y));
}

#else

/* The same in plain OpenCL, so that other devices can test the rest. */
#define END_COPIES
#define AWAIT_ALL_BUT(count)

INLINE void start_copy(__local T *to, __global const T *from, uint run, bool exists)
{
    for (uint n = 0; n < run; ++n)
        to[n] = exists ? from[n] : ZERO;
}

INLINE void warp_product(__local Slabs *slabs, Sum *upper, Sum *lower, Sum x0, Sum x1, Sum y)
{
    const uint item = get_local_id(0);
    vstore3((double3)(x0, x1, y), 0, slabs->lanes[item]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = 0; n < 8; ++n) {
        const Sum right = slabs->lanes[item / 32 * 32 + item % 4 * 8 + n][2];
        upper[n / 4] += slabs->lanes[item / 4 * 4 + n % 4][0] * right;
        lower[n / 4] += slabs->lanes[item / 4 * 4 + n % 4][1] * right;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#endif

/* Return an element's place in its slab. Runs are shuffled so that the eight lines and four depths
 * that a warp reads together lie in different banks. */
INLINE uint slot(uint side, bool along_k, uint line, uint k)
{
    return along_k ? line * SLAB + (k ^ line * SLAB / BANKS * 4 % SLAB)
                   : k * side + (line ^ k % 4 * (BANKS / 4));
}

/* Start to copy the slab that begins at depth `done`, with zeros beyond the operand's edges. */
INLINE void copy_slab(__local T *slab, uint side, bool along_k, uint run, Operand x, int done,
                      int deep, uint item)
{
    const uint runs = (along_k ? SLAB : side) / run, near = item % runs * run, far = item / runs;
    const long far_stride = along_k ? x.line_stride : x.k_stride;
    const long near_stride = run > 1 ? 1 : along_k ? x.k_stride : x.line_stride;
    __global const T *from = x.data + (near * near_stride + far * far_stride);
    from += done * (along_k ? near_stride : far_stride);
    UNROLLED for (uint n = 0; n < side * SLAB / run / GROUP_SIZE; ++n) {
        const uint further = far + n * (GROUP_SIZE / runs);
        const uint line = along_k ? further : near, k = along_k ? near : further;
        start_copy(slab + slot(side, along_k, line, k), from, run,
                   line < x.lines && (int)k < deep - done);
        from += GROUP_SIZE / runs * far_stride;
    }
}

/* Read every eighth line from `first`, at this work-item's one of the four depths from `k`. Whole
 * periods of the shuffle are added afterwards, which makes them constants of the instructions. */
INLINE void read_lines(T *values, uint count, __local const T *slab, uint side, bool along_k,
                       uint first, uint k, uint item)
{
    const uint line = first + item % 32 / 4;
    UNROLLED for (uint i = 0; i < count; ++i) {
        const uint near = i * 8 % BANKS;
        values[i] = along_k ? (slab + slot(side, true, line, k + item % 4))[i * 8 * SLAB]
                            : (slab + slot(side, false, line + near, item % 4))[k * side + i * 8 - near];
    }
}

#define COPY_SLABS(stage, done)                                                     \
    copy_slab(slabs->a[stage], TILE_ROWS, A_ALONG_K, A_RUN, a, done, deep, item);    \
    copy_slab(slabs->b[stage], TILE_COLUMNS, B_ALONG_K, B_RUN, b, done, deep, item); \
    END_COPIES
#define READ_STEP(turn, k)                                                                       \
    read_lines(x[turn], OWN_ROWS, slabs->a[stage], TILE_ROWS, A_ALONG_K, WARP_TOP, k, item);      \
    read_lines(y[turn], OWN_COLUMNS / 2, slabs->b[stage], TILE_COLUMNS, B_ALONG_K, WARP_LEFT, k, item)

/* Each step's values are read during the step before, so the tensor cores have work at a barrier. */
INLINE void accumulate(Sum sums[OWN_ROWS][OWN_COLUMNS], __local Slabs *slabs, Operand a, Operand b,
                       int deep, uint item)
{
    UNROLLED for (int stage = 0; stage < STAGES; ++stage) {
        COPY_SLABS(stage, stage * SLAB);
    }
    AWAIT_ALL_BUT(STAGES - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    T x[2][OWN_ROWS], y[2][OWN_COLUMNS / 2];
    uint stage = 0;
    READ_STEP(0, 0);
    for (int done = 0; done < deep; done += SLAB) {
        UNROLLED for (int k = 0; k < SLAB; k += 4) {
            const int turn = k / 4 % 2;
            if (k + 4 == SLAB) {
                AWAIT_ALL_BUT(STAGES - 2);
                barrier(CLK_LOCAL_MEM_FENCE);
                COPY_SLABS(stage, done + STAGES * SLAB);
                stage = stage + 1 == STAGES ? 0 : stage + 1;
            }
            READ_STEP(1 - turn, (k + 4) % SLAB);
            UNROLLED for (int i = 0; i < OWN_ROWS; i += 2) {
                UNROLLED for (int j = 0; j < OWN_COLUMNS; j += 2) {
                    warp_product(slabs, sums[i] + j, sums[i + 1] + j, x[turn][i], x[turn][i + 1],
                                 y[turn][j / 2]);
                }
            }
        }
    }
    AWAIT_ALL_BUT(0);
}
