cimport cython

from clxp._core.graph cimport Node, last_reader
from clxp cimport _native
from clxp._core.known cimport Known
from clxp._planner.signature cimport Signature


@cython.locals(node=Node)
cdef tuple _signatures(list nodes)


@cython.locals(signature=Signature)
cdef bint _are_elementwise(tuple signatures) except -1


cpdef list lines_of_window(list nodes)


cpdef list lines_of_graph(Known known, list nodes, bint is_stage)


@cython.locals(source=Node)
cdef bint _stays_pending(Node node, bint is_read_later) except -1


@cython.locals(node=Node, latest=Node, end=cython.longlong, found=list)
cpdef list stages(list nodes, ends)
