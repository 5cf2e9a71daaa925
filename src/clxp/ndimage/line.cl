/* A filter of any length along one axis. With CHOICE it takes the `lower` or the `higher` of its
 * taps. Else it sums them, in TOTAL. WIDE is a signed integer of the size of TOTAL. */
#define V VECTOR(TOTAL)

typedef struct {
    NAME(window) w;
    VECTOR(long) position;
    long first, count, length, stride;
    int mode;
    TOTAL fill;
} OWN(Line);

INLINE V OWN(tap)(OWN(Line) line, long number, const bool is_inside)
{
    const long offset = line.first + number;
    if (is_inside)
        return CONVERT(TOTAL, NAME(moved_by)(line.w, offset * line.stride));
    const VECTOR(long) index = line.position + offset;
    VECTOR(long) distance = offset * line.stride;
    if (IN_ANY_LANE(IS_OUTSIDE(index, line.length)))
        distance = (folded_indices(index, line.length, line.mode) - line.position) * line.stride;
    const V value = CONVERT(TOTAL, NEAR(line.w, distance));
    if (line.mode != EXTEND_CONSTANT)
        return value;
    return CONVERT(WIDE, IS_OUTSIDE(index, line.length)) ? (V)line.fill : value;
}

#define TAP(number) OWN(tap)(line, number, is_inside)

/* After the weights comes 1 if they are symmetric, -1 if antisymmetric, else 0. The order of the
 * terms is SciPy's, since the last bit of a sum can decide the integer that it is cut to. */
INLINE V OWN(fold)(OWN(Line) line, __global const TOTAL *weights, const bool is_inside)
{
    const int last = line.count - 1;
#ifdef CHOICE
    V total = TAP(last);
    for (int k = 0; k < last; ++k)
        total = JOIN(JOIN(CHOICE, _), TAG)(total, TAP(k));
#else
    const TOTAL symmetry = weights[last + 1];
    const int start = symmetry != 0 ? last / 2 : last;
    V total = TAP(start) * weights[start];
    if (symmetry != 0) {
        for (int k = 0; k < start; ++k)
            total += fma(TAP(last - k), (V)symmetry, TAP(k)) * weights[k];
    } else {
        for (int k = 0; k < start; ++k)
            total += TAP(k) * weights[k];
    }
#endif
    return total;
}

INLINE V OWN(along)(OWN(Line) line, __global const TOTAL *weights)
{
    const VECTOR(long) start = line.position + line.first;
    if (IN_ANY_LANE((start < 0) | (start + line.count > line.length)))
        return OWN(fold)(line, weights, false);
    return OWN(fold)(line, weights, true);
}

#undef TAP
#undef V
