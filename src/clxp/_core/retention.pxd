cimport cython

from clxp._core.graph cimport Node, dependants
from clxp cimport _native


@cython.final
cdef class Retained:
    cdef object _bytes_since_sweep
    cdef list _nodes, _state

    @cython.locals(due=list, node=Node)
    cpdef list wasteful(self, bint is_after_step)
