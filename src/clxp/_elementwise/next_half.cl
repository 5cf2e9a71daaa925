/* nextafter on the bits of float16, whose magnitudes are in the order of their bits. */
INLINE ushort next_half(ushort a, ushort b)
{
    const float from = from_half(a), toward = from_half(b);
    if (from == toward || isnan(toward))
        return b;
    if (from == 0)
        return (b & 0x8000) | 1;
    return isnan(from) ? a : (from < toward) == (from > 0) ? a + 1 : a - 1;
}
