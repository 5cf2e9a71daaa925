cimport cython

from clxp cimport _native

cdef object _MISSING
cdef size_t _PLACES


@cython.final
cdef class CallCache:
    cdef dict _older, _recent
    cdef list _latest
    cdef Py_ssize_t _room

    @cython.locals(latest=tuple, place=size_t)
    cpdef result(self, tuple call)
