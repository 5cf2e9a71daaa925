cimport cython

from clxp._cache cimport CallCache
from clxp._runtime.window cimport Window


cdef class NodeType


cdef class Part:
    cdef public NodeType type
    cdef public object layout
    cdef public CallCache cached


@cython.final
cdef class NodeType(Part):
    cdef public object dtype, nbytes, pool


cpdef Part part_of(NodeType whole, layout)


@cython.final
cdef class Signature:
    cdef public object backend, dtype, layout, operation, places, pool, readings, views
    cdef public bint can_wait, copies_one, has_value, is_elementwise, is_empty, is_scalar
    cdef public NodeType type
    cdef public Window window
