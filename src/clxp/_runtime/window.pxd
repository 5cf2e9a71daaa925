cimport cython


@cython.final
cdef class Window:
    cdef public list nodes
    cdef public Py_ssize_t due, limit
