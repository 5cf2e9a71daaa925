/* Definitions for every kernel. A value is a scalar if WIDTH is 1, else a vector of WIDTH lanes. */

/* A fused multiply-add would round differently from the two operations run apart. */
#pragma OPENCL FP_CONTRACT OFF
#if HAS_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Hints that OpenCL C lacks. */
#if defined(__clang__) || ON_NVIDIA
#define EXPECT(condition, value) __builtin_expect(condition, value)
#define ALWAYS_INLINE __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#else
#define EXPECT(condition, value) (condition)
#define ALWAYS_INLINE
#define NEVER_INLINE
#endif

#if ON_OCLGRIND
/* Oclgrind cannot run the intrinsics that LLVM leaves behind when it inlines. */
#define INLINE static
#else
#define INLINE static inline ALWAYS_INLINE
#endif
#if ON_CPU
/* Intel's compiler merges sin(x) and cos(x) when it sees both, which changes their bits. */
#define OPAQUE static NEVER_INLINE
#else
#define OPAQUE static inline
#endif

#if ON_POCL
#define MENDED(function) NAME(mended_##function)
#else
#define MENDED(function) function
#endif

/* PoCL 7.1 copies the code after a barrier that a group may skip, once for each way into it. If
 * work-items differ in their way, all follow the first, so spare ones write out of bounds. Paths
 * that meet at a barrier are safe. So this follows a loop or a branch with barriers, and ends the
 * code that an early `return` or a branch skips. */
#if ON_POCL
#define REJOIN barrier(CLK_LOCAL_MEM_FENCE)
#else
#define REJOIN
#endif

/* NVIDIA's assembler drops an integer negation that feeds a minimum, and does not wrap one of 16
 * bits. A subtraction from a zero that it cannot foresee is right. */
#if ON_NVIDIA && WIDTH == 1
#define NEGATED(x) (get_work_dim() - 1 - UNSIGNED(x))
#elif ON_NVIDIA
#define NEGATED(x) (UNSIGNED(N((REAL)(get_work_dim() - 1))) - UNSIGNED(x))
#else
#define NEGATED(x) (-UNSIGNED(x))
#endif

/* For a struct that may have only bytes. llvmpipe 22 copies those in words, at aligned places. */
#define IN_WORDS __attribute__((aligned(4)))

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if WIDTH == 1
#define VECTOR(type) type
#define LANE_NUMBERS 0L
#else
#define VECTOR(type) JOIN(type, WIDTH)
#define LANE_NUMBERS ((long16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#endif
#define CONVERT(type, x) JOIN(convert_, VECTOR(type))(x)

/* The hint keeps Intel's compiler from vectorising across work-items as well. */
#define CPU_KERNEL \
    __kernel __attribute__((reqd_work_group_size(1, 1, 1), vec_type_hint(VECTOR(float))))
#define GPU_KERNEL __kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

#define STRING(x) #x
#define UNROLL_BY(count) _Pragma(STRING(unroll count))
/* Before a loop of scalar code over the lanes, to have it made vector code again. */
#define LANE_LOOP _Pragma(STRING(clang loop vectorize_width(16) unroll(disable)))

#define KIND_BOOL 0
#define KIND_SIGNED 1
#define KIND_UNSIGNED 2
#define KIND_FLOAT 3
#define KIND_COMPLEX 4
#define KIND_RECORD (-1)

/* The rest take their meaning from the dtype of the section that uses them. There, S is the type
 * of an element in memory, REAL that of its parts, and SIGNED an integer as wide as REAL. */
#define NAME(name) JOIN(name##_, TAG)
#define T NAME(v)      /* a value */
#define R VECTOR(REAL) /* a real value, or a part of a complex one */
#define N(x) ((R)(x))  /* a number as a real value */
#define Z NAME(make)   /* a complex value from its parts */

/* A comparison gives 1 for scalars but -1 for vectors, in an integer as wide as its operands. */
#define TRUTH(mask) (CONVERT(uchar, mask) & (VECTOR(uchar))1)
#define MASK(truth) (CONVERT(SIGNED, truth) != (VECTOR(SIGNED))0)

/* Signed overflow is undefined, so integers wrap by way of unsigned ones. Small scalars must also
 * escape C's promotion to int. */
#if WIDTH == 1
#define UNSIGNED(x) ((NAME(wrapping))(x))
#define WRAP(x) ((T)(x))
#else
#define UNSIGNED(x) JOIN(as_, VECTOR(JOIN(u, SIGNED)))(x)
#define WRAP(x) JOIN(as_, R)(x)
#endif

/* Bodies of functions that apply a scalar function to each lane. */
#define EACH_LANE(call)             \
    for (int l = 0; l < WIDTH; ++l) \
        x[l] = call;                \
    return NAME(from_lanes)(x)
#define EACH_LANE_1(f)    \
    S x[WIDTH];           \
    NAME(to_lanes)(a, x); \
    EACH_LANE(f(x[l]))
#define EACH_LANE_2(f)    \
    S x[WIDTH], y[WIDTH]; \
    NAME(to_lanes)(a, x); \
    NAME(to_lanes)(b, y); \
    EACH_LANE(f(x[l], y[l]))

/* PACK consecutive elements, moved by one instruction if they are aligned. */
#ifndef PACK
#define PACK 4
#endif
#define EACH_PACKED(statement)                         \
    _Pragma("unroll") for (int l = 0; l < PACK; ++l) { \
        statement;                                     \
    }
#define ALIGNED(tag, pointer) ((size_t)(pointer) % sizeof(packed_##tag) == 0)
#define READ_PACKED(tag, field, pointer)                        \
    {                                                           \
        union { packed_##tag all; s_##tag each[PACK]; } packed; \
        packed.all = *(__global const packed_##tag *)(pointer); \
        EACH_PACKED(in[l].field = loaded_##tag(packed.each[l])) \
    }
#define WRITE_PACKED(tag, field, pointer)                       \
    {                                                           \
        union { packed_##tag all; s_##tag each[PACK]; } packed; \
        EACH_PACKED(packed.each[l] = out[l].field)              \
        *(__global packed_##tag *)(pointer) = packed.all;       \
    }

/* A reduction lists its state as FIELDS(X), with X(type, signed type as wide, name) per field. */
#define DECLARE_FIELD(type, mask_type, name) VECTOR(type) name;

/* Add x to total, and what the addition rounds away to error (Knuth's two-sum). */
#define ADD_EXACTLY(total, error, x)                   \
    {                                                  \
        const R addend = x, sum = total + addend;      \
        const R part = sum - total;                    \
        error += (total - (sum - part)) + (addend - part); \
        total = sum;                                   \
    }
/* An infinite total leaves a NaN as its error, and adding no error would turn -0 into +0. */
#define CORRECTED(total, error) ((isfinite(error) & (error != N(0))) ? total + error : total)

#define SIGNED_BITS(x) JOIN(as_, VECTOR(SIGNED))(x)
