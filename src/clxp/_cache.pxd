cimport cython

cdef object _MISSING


@cython.final
cdef class CallCache:
    cdef dict _older, _recent

    cpdef result(self, tuple call)
