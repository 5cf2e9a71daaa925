/* Products, in the form that sum.cl describes. */

#if KIND >= KIND_FLOAT
/* Terms meet out of order, so a part of a product may overflow where the whole does not. A state
 * therefore stands for its value times UNIT to the power `units`, and that value is brought
 * between 1 / EDGE and EDGE before it is multiplied. */
#if BITS == 32
#define EDGE 0x1p60f
#define UNIT 0x1p96f
#else
#define EDGE 0x1p500
#define UNIT 0x1p768
#endif
#define POWER(up, down) ((up) ? N(UNIT) : (down) ? N(1 / UNIT) : N(1))

#if KIND == KIND_COMPLEX
/* Multiplying by 1 + 0j turns an infinity into a NaN, so `used` marks a state that has a term. */
#define FIELDS(X) X(REAL, SIGNED, x) X(REAL, SIGNED, units) X(REAL, SIGNED, y) X(REAL, SIGNED, used)
#define MAGNITUDE(s) fmax(fabs(s.x), fabs(s.y))
#define SCALE(s, factor) s.x *= factor, s.y *= factor
#else
#define FIELDS(X) X(REAL, SIGNED, x) X(REAL, SIGNED, units)
#define MAGNITUDE(s) fabs(s.x)
#define SCALE(s, factor) s.x *= factor
#endif
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State in_range(State s)
{
    const VECTOR(SIGNED) small = MAGNITUDE(s) < N(1 / EDGE);
    const VECTOR(SIGNED) large = (MAGNITUDE(s) > N(EDGE)) & (MAGNITUDE(s) < N(INFINITY));
    s.units += small ? N(-1) : large ? N(1) : N(0);
    SCALE(s, POWER(small, large));
    return s;
}

/* Three units take any value beyond what the dtype holds. */
INLINE State without_units(State s)
{
    for (int done = 0; done < 3; ++done)
        SCALE(s, POWER(s.units > N(done), s.units < N(-done)));
    return s;
}
#endif

#if KIND == KIND_COMPLEX

INLINE State identity(void) { return (State){N(1), N(0), N(0), N(0)}; }

INLINE State combine(State a, State b)
{
    const State p = in_range(a), q = in_range(b);
    const State both = {p.x * q.x - p.y * q.y, p.units + q.units, p.x * q.y + p.y * q.x, N(1)};
    State chosen;
#define UNLESS_ALONE(type, mask_type, name) \
    chosen.name = a.used == N(0) ? b.name : b.used == N(0) ? a.name : both.name;
    FIELDS(UNLESS_ALONE)
    return chosen;
}

INLINE State accumulate(State s, T x, int step) { return combine(s, (State){x.x, N(0), x.y, N(1)}); }

INLINE T finish(State s)
{
    s = without_units(s);
    return Z(s.x, s.y);
}

#elif KIND == KIND_FLOAT

INLINE State identity(void) { return (State){N(1), N(0)}; }

INLINE State combine(State a, State b)
{
    a = in_range(a), b = in_range(b);
    return (State){a.x * b.x, a.units + b.units};
}

INLINE State accumulate(State s, T x, int step) { return combine(s, (State){x, N(0)}); }
INLINE T finish(State s) { return without_units(s).x; }

#else

#define FIELDS(X) X(REAL, SIGNED, x)
typedef struct { FIELDS(DECLARE_FIELD) } State;

INLINE State identity(void) { return (State){N(1)}; }
INLINE State combine(State a, State b) { return (State){WRAP(UNSIGNED(a.x) * UNSIGNED(b.x))}; }
INLINE State accumulate(State s, T x, int step) { return combine(s, (State){x}); }
INLINE T finish(State s) { return s.x; }

#endif

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }
