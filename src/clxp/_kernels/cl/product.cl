/* Products, in the form that sum.cl describes. */

#if KIND == KIND_COMPLEX
/* Multiplying by 1 + 0j turns an infinity into a NaN, so `used` marks a state that has a term. */
#define FIELDS(X) X(REAL, SIGNED, x) X(REAL, SIGNED, y) X(REAL, SIGNED, used)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(1), N(0), N(0)}; }

INLINE State combine(State a, State b)
{
    const R x = a.x * b.x - a.y * b.y, y = a.x * b.y + a.y * b.x;
    return (State){a.used == N(0) ? b.x : b.used == N(0) ? a.x : x,
                   a.used == N(0) ? b.y : b.used == N(0) ? a.y : y, fmax(a.used, b.used)};
}

INLINE State accumulate(State s, T x, int step) { return combine(s, (State){x.x, x.y, N(1)}); }
INLINE T finish(State s) { return Z(s.x, s.y); }

#else
#define FIELDS(X) X(REAL, SIGNED, x)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(1)}; }

INLINE State accumulate(State s, T x, int step)
{
#if KIND == KIND_FLOAT
    return (State){s.x * x};
#else
    return (State){WRAP(UNSIGNED(s.x) * UNSIGNED(x))};
#endif
}

INLINE State combine(State a, State b) { return accumulate(a, b.x, 0); }
INLINE T finish(State s) { return s.x; }
#endif

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }
