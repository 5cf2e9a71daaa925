/* Philox4x32-10 and Threefry4x32-20 (Salmon, Moraes, Dror and Shaw, 2011). Each turns a counter of
 * four words and a key into a block of four words. Threefry's key is padded with zeros. */
#ifndef RANDOM_BLOCKS
#define RANDOM_BLOCKS

enum { PHILOX, THREEFRY };

#define U32 VECTOR(uint)
#define U64 VECTOR(ulong)
#define WORD VECTOR(JOIN(u, SIGNED)) /* as wide as the dtype of the section that uses it */
#define LOW_HALF(x) CONVERT(uint, x)
#define HIGH_HALF(x) CONVERT(uint, (x) >> 32)
#if WIDTH == 1
#define IN_ANY_LANE(mask) (mask)
/* NVIDIA's compiler is slower with a product of 64 bits. */
#define HIGH_PRODUCT(x, y) mul_hi(x, y)
#else
#define IN_ANY_LANE(mask) any(mask)
#define HIGH_PRODUCT(x, y) HIGH_HALF(CONVERT(ulong, x) * CONVERT(ulong, (U32)(y)))
#endif

#define PHILOX_FACTOR_0 0xD2511F53U
#define PHILOX_FACTOR_1 0xCD9E8D57U
#define PHILOX_STEP_0 0x9E3779B9U
#define PHILOX_STEP_1 0xBB67AE85U
#define THREEFRY_PARITY 0x1BD11BDAU

/* MIX takes the rotations of a round's two pairs, and ADD_KEY the number of the subkey. */
#define THREEFRY_ROUNDS(MIX, ADD_KEY)                                  \
    ADD_KEY(0) MIX(10, 26) MIX(11, 21) MIX(13, 27) MIX(23, 5)          \
    ADD_KEY(1) MIX(6, 20) MIX(17, 11) MIX(25, 10) MIX(18, 20)          \
    ADD_KEY(2) MIX(10, 26) MIX(11, 21) MIX(13, 27) MIX(23, 5)          \
    ADD_KEY(3) MIX(6, 20) MIX(17, 11) MIX(25, 10) MIX(18, 20)          \
    ADD_KEY(4) MIX(10, 26) MIX(11, 21) MIX(13, 27) MIX(23, 5) ADD_KEY(5)

/* One block per lane. */
typedef struct { U32 a, b, c, d; } Block;

INLINE Block philox(Block x, U32 key0, U32 key1)
{
#pragma unroll
    for (uint round = 0; round < 10; ++round) {
        const Block y = x;
        x.a = HIGH_PRODUCT(y.c, PHILOX_FACTOR_1) ^ y.b ^ (key0 + round * PHILOX_STEP_0);
        x.b = y.c * PHILOX_FACTOR_1;
        x.c = HIGH_PRODUCT(y.a, PHILOX_FACTOR_0) ^ y.d ^ (key1 + round * PHILOX_STEP_1);
        x.d = y.a * PHILOX_FACTOR_0;
    }
    return x;
}

INLINE Block threefry(Block x, U32 key0, U32 key1, U32 key2, U32 key3)
{
    const U32 k[5] = {key0, key1, key2, key3, key0 ^ key1 ^ key2 ^ key3 ^ THREEFRY_PARITY};
#define ROTATED(x, by) ((x) << by | (x) >> (32 - by))
#define MIX(first, second)                              \
    {                                                   \
        x.a += x.b, x.c += x.d;                         \
        const U32 moved = ROTATED(x.b, first) ^ x.a;    \
        x.b = ROTATED(x.d, second) ^ x.c, x.d = moved;  \
    }
#define ADD_KEY(n) \
    x.a += k[n % 5], x.b += k[(n + 1) % 5], x.c += k[(n + 2) % 5], x.d += k[(n + 3) % 5] + n##U;
    THREEFRY_ROUNDS(MIX, ADD_KEY)
#undef ROTATED
#undef MIX
#undef ADD_KEY
    return x;
}

/* Block `number` of a draw. */
INLINE Block block_at(int algorithm, U64 number, U64 key, U64 draw)
{
    const Block counter = {LOW_HALF(number), HIGH_HALF(number), LOW_HALF(draw), HIGH_HALF(draw)};
    if (algorithm == PHILOX)
        return philox(counter, LOW_HALF(key), HIGH_HALF(key));
    return threefry(counter, LOW_HALF(key), HIGH_HALF(key), (U32)0, (U32)0);
}

#if WIDTH > 1
/* The same ciphers on four blocks that lie one after the other in a vector. */
#define FOUR_TIMES(type, part) ((type)(part, part, part, part))

INLINE uint16 four_philox(uint16 x, uint key0, uint key1)
{
    const ulong8 factors = FOUR_TIMES(ulong8, (ulong2)(PHILOX_FACTOR_0, PHILOX_FACTOR_1));
    const uint16 step = FOUR_TIMES(uint16, (uint4)(PHILOX_STEP_0, 0U, PHILOX_STEP_1, 0U));
    const uint16 key = FOUR_TIMES(uint16, (uint4)(key0, 0U, key1, 0U));
#pragma unroll
    for (uint round = 0; round < 10; ++round) {
        const ulong8 pairs = as_ulong8(x);
        const uint16 products = as_uint16((pairs & 0xFFFFFFFFUL) * factors);
        x = products.s32107654ba98fedc ^ (as_uint16(pairs >> 32) ^ (key + round * step));
    }
    return x;
}

INLINE uint16 four_threefry(uint16 x, uint key0, uint key1)
{
    const uint k[5] = {key0, key1, 0, 0, key0 ^ key1 ^ THREEFRY_PARITY};
    uint8 even = x.even, odd = x.odd;
#define MIX(first, second) \
    even += odd, odd = (rotate(odd, FOUR_TIMES(uint8, (uint2)(first##U, second##U))) ^ even).s10325476;
#define ADD_KEY(n)                                       \
    even += FOUR_TIMES(uint8, (uint2)(k[n % 5], k[(n + 2) % 5])), \
        odd += FOUR_TIMES(uint8, (uint2)(k[(n + 1) % 5], k[(n + 3) % 5] + n##U));
    THREEFRY_ROUNDS(MIX, ADD_KEY)
#undef MIX
#undef ADD_KEY
    x.even = even, x.odd = odd;
    return x;
}

/* Blocks `first` to `first + 3` of a draw. */
INLINE uint16 four_blocks(int algorithm, ulong first, ulong key, ulong draw)
{
    const uint16 counters =
        as_uint16(FOUR_TIMES(ulong8, (ulong2)(first, draw)) + (ulong8)(0, 0, 1, 0, 2, 0, 3, 0));
    if (algorithm == PHILOX)
        return four_philox(counters, (uint)key, (uint)(key >> 32));
    return four_threefry(counters, (uint)key, (uint)(key >> 32));
}
#endif

#endif
