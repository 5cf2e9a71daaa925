cimport cython

from clxp._core.graph cimport Node
from clxp._core cimport weak


@cython.locals(node=Node, nodes=list, records=list, slots=dict, values=list)
cpdef tuple snapshot(roots)


@cython.locals(node=Node)
cpdef list in_order(list nodes)
