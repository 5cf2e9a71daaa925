/* Sums, and the form of every reduction. Terms are taken in blocks of at most 32 per lane:
 *
 *   identity()                       the state of no terms
 *   accumulate(state, x, step)       takes in x, the step-th term of its block
 *   close_block(state, first, pace)  ends a block whose step-th term is number first + step * pace
 *   combine(a, b)                    merges the states of closed blocks, in any order
 *   finish(state)                    the result
 *
 * Floats are added plainly within a block and with compensation between blocks, so the error does
 * not grow with the number of terms. */

#if KIND == KIND_COMPLEX
#define FIELDS(X) \
    X(REAL, SIGNED, x) X(REAL, SIGNED, x_error) X(REAL, SIGNED, y) X(REAL, SIGNED, y_error)
#elif KIND == KIND_FLOAT
#define FIELDS(X) X(REAL, SIGNED, x) X(REAL, SIGNED, x_error)
#else
#define FIELDS(X) X(REAL, SIGNED, x)
#endif
typedef struct { FIELDS(DECLARE_FIELD) } State;

/* As in NumPy, a sum starts from +0, but a running sum from its first term: only -0 leaves that. */
#ifdef RUNNING
#define NOTHING N(-0.0f)
#else
#define NOTHING N(0)
#endif

INLINE State identity(void)
{
    State s;
#define CLEAR(type, mask_type, name) s.name = NOTHING;
    FIELDS(CLEAR)
    return s;
}

INLINE State accumulate(State s, T x, int step)
{
#if KIND == KIND_COMPLEX
    s.x += x.x;
    s.y += x.y;
#elif KIND == KIND_FLOAT
    s.x += x;
#elif KIND == KIND_BOOL
    s.x |= x;
#else
    s.x = WRAP(UNSIGNED(s.x) + UNSIGNED(x));
#endif
    return s;
}

INLINE State close_block(State s, VECTOR(long) first, long pace) { return s; }

INLINE State combine(State a, State b)
{
#if KIND == KIND_COMPLEX
    a.y_error += b.y_error;
    ADD_EXACTLY(a.y, a.y_error, b.y)
#endif
#if KIND >= KIND_FLOAT
    a.x_error += b.x_error;
    ADD_EXACTLY(a.x, a.x_error, b.x)
    return a;
#else
    return accumulate(a, b.x, 0);
#endif
}

INLINE T finish(State s)
{
#if KIND == KIND_COMPLEX
    return Z(CORRECTED(s.x, s.x_error), CORRECTED(s.y, s.y_error));
#elif KIND == KIND_FLOAT
    return CORRECTED(s.x, s.x_error);
#else
    return s.x;
#endif
}
