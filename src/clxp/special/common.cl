/* What the special functions share. Those that branch or loop work on scalars of type W, the widest
 * real type of the device, so one copy of them serves every dtype of a program. */
#ifndef SPECIAL
#define SPECIAL

#if HAS_FLOAT64
typedef double W;
typedef double2 W2;
typedef double4 W4;
#define WIDE(x) x
#define WIDE_TABLE(name) name##_table_f64
#define BY_WIDTH(for_float, for_double) for_double
#else
typedef float W;
typedef float2 W2;
typedef float4 W4;
#define WIDE(x) x##f
#define WIDE_TABLE(name) name##_table_f32
#define BY_WIDTH(for_float, for_double) for_float
#endif
#define WIDE_EPSILON BY_WIDTH(FLT_EPSILON, DBL_EPSILON)
#define WIDE_MIN BY_WIDTH(FLT_MIN, DBL_MIN)
#define WIDE_PI WIDE(3.14159265358979323846)
#define ROOT_TWO_PI WIDE(2.50662827463100050242)
#define LOG_ROOT_TWO_PI WIDE(0.918938533204672741780)
#define ROOT_HALF WIDE(0.707106781186547524401)

#define TERMS(table) ((int)(sizeof(table) / sizeof(table[0])))
/* Declare `result` as the value of a polynomial at the variable x. */
#define POLYNOMIAL(type, result, table, x)                   \
    type result = (type)table[0];                            \
    _Pragma("unroll") for (int k = 1; k < TERMS(table); ++k) \
        result = fma(result, x, (type)table[k])

#define EACH_LANE_3(f)              \
    S x[WIDTH], y[WIDTH], z[WIDTH]; \
    NAME(to_lanes)(a, x);           \
    NAME(to_lanes)(b, y);           \
    NAME(to_lanes)(c, z);           \
    EACH_LANE(f(x[l], y[l], z[l]))

#endif
