cimport cython

from clxp._core.graph cimport Node, Storage, node_of, replace, value_of
from clxp._core.storage cimport look_at_window
from clxp._planner.signature cimport Part, Signature, part_of
from clxp._runtime.window cimport Window


@cython.final
cdef class _Writing:
    cdef object aside, convert
    cdef bint is_whole
    cdef Signature signature


cdef Node _written(_Writing writing, Node old, offset, Node source, value)


cdef bint _is_private(Storage storage, Node old) except -1


@cython.locals(writing=_Writing, window=Window, old=Node, new=Node, source=Node)
cpdef bint put(Storage storage, Part part, offset, Storage given, key, value) except -1


@cython.locals(writing=_Writing, window=Window, old=Node, new=Node, source=Node)
cpdef bint put_result(
    Storage storage, Part part, offset, Signature signature, tuple sources, tuple values
) except -1
