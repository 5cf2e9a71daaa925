cimport cython


@cython.final
cdef class Kernel:
    cdef object _backend, _direct, _label, _name, _program, _signature
    cdef bint _by_value

    cpdef launch(self, groups, group_size, buffers, struct, receipt=*)
