cimport cython

from clxp._runtime.kernel cimport Kernel

cdef int _PERIOD


@cython.final
cdef class _Launch:
    cdef object group_size, groups, packed
    cdef list made, moving
    cdef public list freed, slots
    cdef Kernel kernel

    cdef run(self, list buffers, operands, bint moves)


@cython.final
cdef class Planned:
    cdef object _options, _plan, _pool, _walks

    @cython.locals(launch=_Launch, launches=list, results=list, offset=cython.longlong, moves=bint)
    cpdef list run(self, operands)
