/* CUDA's atomicAdd, for users' C. OpenCL has no atomic addition of floats, so that one retries. */
#define _ATOMIC_ADD(I, add) \
    _OVERLOADED I atomicAdd(volatile __global I *p, I x) { return add(p, x); }
#define _ATOMIC_ADD_FLOAT(F, I, exchange)                                        \
    _OVERLOADED F atomicAdd(volatile __global F *p, F x)                         \
    {                                                                            \
        volatile __global I *bits = (volatile __global I *)p;                    \
        I seen = *bits, expected;                                                \
        do {                                                                     \
            expected = seen;                                                     \
            seen = exchange(bits, expected, as_##I(as_##F(expected) + x));       \
        } while (seen != expected);                                              \
        return as_##F(seen);                                                     \
    }
_ATOMIC_ADD(int, atomic_add)
_ATOMIC_ADD(uint, atomic_add)
_ATOMIC_ADD_FLOAT(float, uint, atomic_cmpxchg)
#ifdef cl_khr_int64_base_atomics
_ATOMIC_ADD(long, atom_add)
_ATOMIC_ADD(ulong, atom_add)
#ifdef cl_khr_fp64
_ATOMIC_ADD_FLOAT(double, ulong, atom_cmpxchg)
#endif
#endif
