cimport cython

from clxp._core.graph cimport Node, links_to, pending_among
from clxp._core.known cimport Known
from clxp._core.retention cimport Retained
from clxp._core.schedule cimport Progress, Schedule
from clxp._core.snapshot cimport in_order, snapshot
from clxp._core.stages cimport lines_of_graph, lines_of_window, stages
from clxp._runtime.window cimport Window

cdef Progress _progress
cdef Retained _retained
cdef object _READ, _REST, _STAGE, _GENERIC


@cython.locals(known=Known, schedule=Schedule, nodes=list, values=list)
cdef _evaluate(backend, list roots, role)


cdef bint _evaluate_in_parts(Known known, list roots, list nodes, role) except -1


@cython.locals(first=cython.longlong, node=Node)
cdef list _with_window(backend, list nodes)


cdef _evaluate_stages(backend, list nodes, list ends)


cpdef store_wasteful(end=*)


@cython.locals(window=Window)
cdef _keep_in_window(backend, list nodes)
