cimport cython

from clxp._core.graph cimport Node, Storage, mark_stored, node_of, value_of
from clxp._core cimport weak
from clxp._planner.signature cimport Signature
from clxp._runtime.window cimport Window


@cython.locals(storage=Storage, node=Node, source=Node, can_wait=bint, window=Window)
cpdef Storage defer_signature(Signature signature, list sources, tuple values)


@cython.locals(window=Window)
cpdef look_at_window(backend)


cdef bint _is_read_whole(Node node, size=*) except -1


@cython.locals(node=Node)
cdef _element(storage, position)
