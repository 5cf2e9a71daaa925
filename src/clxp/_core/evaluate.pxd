cimport cython

from clxp._core.graph cimport Node, links_to, pending_among
from clxp._core.known cimport Known
from clxp._core.retention cimport Retained
from clxp._core.schedule cimport Progress, Schedule
from clxp._core.snapshot cimport in_order, snapshot
from clxp._core.stages cimport lines_of_window, stages
from clxp._runtime.window cimport Window

cdef Retained _retained


@cython.locals(known=Known, schedule=Schedule, nodes=list, values=list)
cdef _evaluate(backend, list roots, role)


@cython.locals(window=Window)
cdef _keep_in_window(backend, list nodes)
