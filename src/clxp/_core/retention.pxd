cimport cython

from clxp._core cimport weak
from clxp._core.graph cimport Node


@cython.final
cdef class Retained:
    cdef object _bytes_since_sweep
    cdef list _nodes

    @cython.locals(node=Node)
    cpdef list wasteful(self)
