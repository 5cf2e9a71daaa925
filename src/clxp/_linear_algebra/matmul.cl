/* What the kernels of C = A B share. A has `rows` x `depth` elements, B `depth` x `columns`. */

typedef struct { long a, b, c; } Offsets;

/* Return where the matrices of one product of the stack begin. */
INLINE Offsets offsets_of(const Args *args, long number)
{
    Offsets at = {args->a_offset, args->b_offset, args->c_offset};
    if (args->stack_1 > 1) {
        const long outer = number / args->stack_0, far = outer / args->stack_1;
        const long near = outer - far * args->stack_1;
        number -= outer * args->stack_0;
        at.a += near * args->a_stack_1 + far * args->a_stack_2;
        at.b += near * args->b_stack_1 + far * args->b_stack_2;
        at.c += near * args->c_stack_1 + far * args->c_stack_2;
    }
    at.a += number * args->a_stack_0;
    at.b += number * args->b_stack_0;
    at.c += number * args->c_stack_0;
    return at;
}

#if WIDTH == 1
#if KIND >= KIND_FLOAT
#define PLUS(x, y) (x + y)
#define MINUS(x, y) (x - y)
#else
#define PLUS(x, y) WRAP(UNSIGNED(x) + UNSIGNED(y))
#define MINUS(x, y) WRAP(UNSIGNED(x) - UNSIGNED(y))
#endif

#define UNROLLED _Pragma("unroll")

/* What a tile needs of A or of B. Its lines are rows of A, or columns of B. */
typedef struct {
    __global const T *data;
    long line_stride, k_stride;
    uint lines, conjugate;
} Operand;

INLINE T conjugate_if(T x, bool wanted) { return wanted ? conjugate(x) : x; }

INLINE void deliver(__global T *place, T sum, bool subtract)
{
    *place = subtract ? MINUS(*place, sum) : sum;
}
#endif
