cimport cython

from clxp._core.graph cimport Node, Storage, mark_stored, new_storage, node_of, value_of
from clxp._native cimport Lock
from clxp._planner.signature cimport Signature
from clxp._runtime.window cimport Window

cdef Lock _lock


@cython.locals(window=Window)
cpdef Storage defer_signature(Signature signature, tuple sources, tuple values)


@cython.locals(storage=Storage, source=Node, can_wait=bint)
cdef Storage _deferred(Signature signature, tuple sources, tuple values)


@cython.locals(window=Window)
cpdef look_at_window(backend)


cdef bint _is_read_whole(Node node, size=*) except -1


@cython.locals(node=Node)
cdef _element(storage, position)
