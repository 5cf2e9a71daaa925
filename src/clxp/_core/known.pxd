cimport cython

from clxp cimport _native
from clxp._core.schedule cimport Schedule


cdef class Variant


@cython.final
cdef class Known:
    cdef public object backend, elements, lines, lost_launches, operations, sharers, structure
    cdef public bint is_plain, is_slow_to_plan
    cdef list _pinned, _references
    cdef dict _variants

    @cython.locals(most=Py_ssize_t, slot=Py_ssize_t)
    cpdef tuple referred(self, list nodes)

    cpdef tuple _offsets(self, list values)

    @cython.locals(variant=Variant)
    cpdef Variant variant(self, tuple referred, list nodes, list values)


@cython.final
cdef class Variant:
    cdef Known _known
    cdef object _facts, _values
    cdef dict _needs, _schedules
    cdef bint _was_cold
    cdef double _lost
    cdef public Schedule settled

    @cython.locals(schedule=Schedule)
    cpdef Schedule schedule(self, list values, bint generic)
