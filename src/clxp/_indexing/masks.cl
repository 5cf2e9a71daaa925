/* Each group lists where a span of a mask is true, counted from the span's start, and counts those
 * places. The list of a span starts as far into the lists as the span does into the mask. */

/* Memory from elsewhere may spell True as any byte but zero. The product gathers the highest bits
 * of four bytes. */
INLINE uint4 bits_of_bytes(uint4 x)
{
    return ((x | ((x & 0x7f7f7f7fu) + 0x7f7f7f7fu)) & 0x80808080u) * 0x00204081u >> 28;
}

/* Return a bit for each of 32 elements, of which only `count` may exist. */
INLINE uint true_bits(__global const uchar *p, int count)
{
    if (count < 32) {
        uint bits = 0;
        for (int i = 0; i < count; ++i)
            bits |= (uint)(p[i] != 0) << i;
        return bits;
    }
    const bool aligned = (size_t)p % 16 == 0;
    const uint4 low = aligned ? ((__global const uint4 *)p)[0] : as_uint4(vload16(0, p));
    const uint4 high = aligned ? ((__global const uint4 *)p)[1] : as_uint4(vload16(1, p));
    const uint4 bits = (bits_of_bytes(low) | bits_of_bytes(high) << 16) << (uint4)(0, 4, 8, 12);
    return bits.x | bits.y | bits.z | bits.w;
}

#define OPEN_SPAN                                              \
    const long first = get_group_id(0) * args.span;            \
    const int length = min(args.size - first, args.span);      \
    __global const uchar *own = mask + (args.offset + first);  \
    __global ushort *list = memory + (args.lists + first);     \
    int count = 0

CPU_KERNEL void list_trues_alone(__global const uchar *mask, __global ushort *memory,
                                 __global int *counts, const Args args)
{
    OPEN_SPAN;
    for (int i = 0; i < length; i += 64) {
        const ulong high = length - i > 32 ? true_bits(own + i + 32, length - i - 32) : 0;
        for (ulong bits = high << 32 | true_bits(own + i, length - i); bits; bits &= bits - 1)
            list[count++] = i + popcount(~bits & (bits - 1));
    }
    counts[get_group_id(0)] = count;
}

/* Each work-item packs 32 elements into a word, and the group counts the bits before each word.
 * Then neighbouring work-items take neighbouring elements, so that their writes are neighbours. */
GPU_KERNEL void list_trues(__global const uchar *mask, __global ushort *memory,
                           __global int *counts, const Args args)
{
    __local uint words[GROUP_SIZE], ends[GROUP_SIZE];
    OPEN_SPAN;
    const int item = get_local_id(0);
    for (int tile = 0; tile < length; tile += 32 * GROUP_SIZE) {
        const int start = min(tile + 32 * item, length);
        const uint bits = true_bits(own + start, length - start);
        uint end = popcount(bits);
        words[item] = bits, ends[item] = end;
        for (int back = 1; back < GROUP_SIZE; back *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            end += ends[max(item - back, 0)] * (item >= back);
            barrier(CLK_LOCAL_MEM_FENCE);
            ends[item] = end;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        const int found = ends[GROUP_SIZE - 1], reach = found ? min(length - tile, 32 * GROUP_SIZE) : 0;
        for (int i = item; i < reach; i += GROUP_SIZE) {
            const uint rest = words[i >> 5] >> (i & 31);
            if (rest & 1)
                list[count + ends[i >> 5] - popcount(rest)] = tile + i;
        }
        count += found;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    REJOIN;
    if (item == 0)
        counts[get_group_id(0)] = count;
}
