/* The least term or, with GREATEST, the greatest; with INDEXED, its number. NaN beats every
 * number, and the first of equals wins. The form is the one that sum.cl describes. */

#ifdef GREATEST
#define WORST LOWEST
#define BETTER(a, b) (a > b)
#define NO_BETTER(a, b) (a <= b)
#else
#define WORST HIGHEST
#define BETTER(a, b) (a < b)
#define NO_BETTER(a, b) (a >= b)
#endif
#define BEATS(a, b) (!NO_BETTER(a, b) & (b == b))

#ifdef INDEXED
/* Within a block the winner is known by its step, which is no wider than the value. NVIDIA's
 * compiler would keep a state with narrower fields in memory. */
#if WIDTH == 1 && BITS < 32
#define FIELDS(X) X(long, long, index) X(int, int, value) X(int, int, step)
#else
#define FIELDS(X) X(long, long, index) X(REAL, SIGNED, value) X(SIGNED, SIGNED, step)
#endif
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void)
{
    return (State){(VECTOR(long))LONG_MAX, N(WORST), (VECTOR(SIGNED))0};
}

INLINE State accumulate(State s, T x, int step)
{
    s.step = BEATS(x, s.value) ? (VECTOR(SIGNED))(SIGNED)step : s.step;
    s.value = BEATS(x, s.value) ? x : s.value;
    return s;
}

INLINE State close_block(State s, VECTOR(long) first, long pace)
{
    s.index = first + CONVERT(long, s.step) * pace;
    return s;
}

INLINE State combine(State a, State b)
{
    const VECTOR(SIGNED) earlier = CONVERT(SIGNED, b.index < a.index);
    const VECTOR(SIGNED) wins = BEATS(b.value, a.value) | (!BEATS(a.value, b.value) & earlier);
    a.value = wins ? b.value : a.value;
    a.index = CONVERT(long, wins) ? b.index : a.index;
    return a;
}

INLINE VECTOR(long) finish(State s) { return s.index; }

#else
#define FIELDS(X) X(REAL, SIGNED, value)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(WORST)}; }

INLINE State accumulate(State s, T x, int step)
{
    return (State){BETTER(x, s.value) | (x != x) ? x : s.value};
}

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }
INLINE State combine(State a, State b) { return accumulate(a, b.value, 0); }
INLINE T finish(State s) { return s.value; }
#endif
