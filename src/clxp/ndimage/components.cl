/* Connected components, as a forest in `parents`. Each set element points to itself or to an earlier
 * one, so a root is the first of its component, in whatever order the trees were joined.
 *
 * With RUNS, each element starts out pointing to the first of its run along the row. Only those
 * firsts ever change. Work-items race, but whichever value one reads, even from a stale cache,
 * is an ancestor. */
#if BITS == 64
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define SWAP_IF atom_cmpxchg
#define SWAP atom_xchg
#else
#define SWAP_IF atomic_cmpxchg
#define SWAP atomic_xchg
#endif

#if ON_OCLGRIND
/* It takes any plain access for a fault. */
#define PARENT(i) SWAP_IF(parents + (i), -1, -1)
#define POINT(i, to) SWAP(parents + (i), to)
#else
#define PARENT(i) parents[i]
#define POINT(i, to) parents[i] = (to)
#endif

/* Each element on the way is pointed to its grandparent, which keeps the trees flat. */
INLINE S root_above(__global S *parents, S element)
{
    S parent = PARENT(element);
    while (parent != element) {
        const S above = PARENT(parent);
        if (above != parent)
            POINT(element, above);
        element = parent, parent = above;
    }
    return element;
}

INLINE void join(__global S *parents, S a, S b)
{
    while ((a = root_above(parents, a)) != (b = root_above(parents, b))) {
        const S later = max(a, b);
        a = min(a, b);
        b = SWAP_IF(parents + later, later, a);
        if (b == later)
            break;
    }
}

/* Join each element to those that lie at `distances` before it. The caller has put unset elements
 * where those would lead across an edge. */
SPAN_KERNEL void join_neighbours(__global const uchar *set, __global const long *distances,
                                 __global S *parents, const Args args)
{
    EACH_OF_SPAN(i) {
        if (!set[i])
            continue;
        const bool goes_on = RUNS && i > 0 && set[i - 1];
        for (int k = 0; k < args.neighbours; ++k) {
            const long other = i - distances[k];
            /* Two runs are joined where they first meet. */
            if (other >= 0 && set[other] && !(goes_on && other > 0 && set[other - 1]))
                join(parents, PARENT(i), PARENT(other));
        }
    }
}

/* Point the first of each run to its root. Each work-item gains by the others' steps. */
SPAN_KERNEL void point_to_roots(__global const uchar *set, volatile __global S *parents,
                                const Args args)
{
    EACH_OF_SPAN(i) {
        if (!set[i] || (RUNS && i > 0 && set[i - 1]))
            continue;
        S parent = PARENT(i), above;
        while ((above = PARENT(parent)) != parent)
            POINT(i, parent = above);
    }
}
