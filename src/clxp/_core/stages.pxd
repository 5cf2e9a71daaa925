cimport cython

from clxp._core.graph cimport Node, last_reader
from clxp cimport _native


@cython.locals(node=Node)
cpdef list lines_of_window(list nodes)


@cython.locals(source=Node)
cdef bint _stays_pending(Node node, bint is_read_later) except -1


@cython.locals(node=Node, latest=Node, end=cython.longlong, found=list)
cpdef list stages(list nodes, ends)
