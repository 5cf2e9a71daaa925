cimport cython

from clxp._core.graph cimport Node
from clxp cimport _native

cdef long long _snapshots


@cython.locals(
    mine=cython.longlong, node=Node, nodes=list, records=list, slot=Py_ssize_t, source=Node,
    values=list,
)
cpdef tuple snapshot(roots)


@cython.locals(node=Node)
cpdef list in_order(list nodes)
