/* `window_gather` for filters, which read many neighbours. Only an image's ends need single loads,
 * and their code is not repeated. */
OPAQUE T NAME(scattered)(NAME(window) w, VECTOR(long) distance)
{
    return NAME(window_gather)(w, distance);
}

/* Return the element that lies at the same distance from each lane. */
INLINE T NAME(moved_by)(NAME(window) w, long distance)
{
    return NAME(load)(w.data + w.at, distance, w.stride, w.first, w.count);
}

/* The distance is a variable of any integer type. */
#if WIDTH == 1
#define NEAR(w, distance) NAME(moved_by)(w, distance)
#else
#define NEAR(w, distance)                                           \
    (EXPECT(w.count == WIDTH && all(distance == distance.s0), 1)    \
         ? NAME(load)(w.data + w.at, distance.s0, w.stride, 0, WIDTH) \
         : NAME(scattered)(w, convert_long16(distance)))
#endif
