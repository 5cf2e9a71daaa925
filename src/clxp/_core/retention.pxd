cimport cython

from clxp._core.graph cimport Node, dependants
from clxp cimport _native


@cython.final
cdef class Retained:
    cdef object _bytes_since_sweep
    cdef list _nodes

    @cython.locals(node=Node)
    cpdef list wasteful(self)
