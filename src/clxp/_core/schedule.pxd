cimport cython

from clxp._core.graph cimport Node, mark_stored
from clxp._runtime.kernel cimport Kernel

cdef class Progress

cdef Progress _progress
cdef object _profiles


@cython.final
cdef class _Launch:
    cdef object arguments, group_size, launch, own_buffer, pack, traffic
    cdef list buffers
    cdef public list passes
    cdef Kernel kernel

    @cython.locals(kernel=Kernel, own=list)
    cdef run(self, list buffers, list values, receipt)


@cython.final
cdef class _Step:
    cdef object call
    cdef list computed, freed, fresh, scalars, stored, taken, views
    cdef public list launches

    @cython.locals(node=Node, own=_Launch, place=Py_ssize_t, donor=Py_ssize_t)
    cdef run(self, list nodes, list buffers, list values, outer)

    @cython.locals(node=Node, place=Py_ssize_t)
    cpdef record(self, list nodes, list buffers)

    cdef called(self, Node result, list nodes, list values)


@cython.final
cdef class Progress:
    cdef public bint is_calling
    cdef public object unrecorded

    cpdef record(self)


@cython.final
cdef class Schedule:
    cdef list _constants, _guards, _shifted, _slots, _steps
    cdef public list plans

    cpdef bint suits(self, list values) except -1

    @cython.locals(step=_Step, nodes=list, buffers=list, own=Progress)
    cpdef run(self, list everything, list values)


@cython.locals(node=Node)
cdef list _buffers_of(list nodes)
