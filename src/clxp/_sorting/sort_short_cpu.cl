/* An element's place is the number of those that go before it. Counting them takes no branch, and
 * serves sixteen elements at once. Either output may be null. */
CPU_KERNEL void sort_short(__global const Key *source, __global Key *values,
                           __global uint *positions, const Args args)
{
    const int length = args.length;
    const long top = get_global_id(0) * args.rows_each;
    const int16 lanes = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    Key keys[LONGEST];
    for (int i = 0; i < (length + 15) / 16 * 16; ++i)
        keys[i] = 0;
    for (long row = top; row < min(top + args.rows_each, args.rows); ++row) {
        __global const Key *in = source + args.offset + row * length;
        for (int i = 0; i < length; ++i)
            keys[i] = key_of(in[i], args.flip);
        for (int left = 0; left < length; left += 16) {
            const int right = min(left + 16, length);
            const Keys own = vload16(0, keys + left);
            int16 place = 0;
            for (int j = 0; j < left; ++j)
                place -= convert_int16((Keys)keys[j] <= own);
            for (int j = left; j < right; ++j) {
                const int16 tied = convert_int16((Keys)keys[j] == own) & (j - left < lanes);
                place -= convert_int16((Keys)keys[j] < own) | tied;
            }
            for (int j = right; j < length; ++j)
                place -= convert_int16((Keys)keys[j] < own);
            int places[16];
            vstore16(place, 0, places);
            for (int i = left; i < right; ++i) {
                if (values)
                    values[row * length + places[i - left]] = in[i];
                if (positions)
                    positions[row * length + places[i - left]] = i;
            }
        }
    }
}
