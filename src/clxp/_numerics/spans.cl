/* A kernel over `args.size` items, of which each group takes `args.span` neighbours. */
#if GROUP_SIZE == 1
#define SPAN_KERNEL CPU_KERNEL
#else
#define SPAN_KERNEL GPU_KERNEL
#endif

#define SPAN_START ((long)get_group_id(0) * args.span)
#define EACH_OF_SPAN(i)                                                                        \
    for (long i = SPAN_START + get_local_id(0), end = min(SPAN_START + args.span, args.size); \
         i < end; i += GROUP_SIZE)
