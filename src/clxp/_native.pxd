cimport cython
from cpython.object cimport PyObject
from cpython.pythread cimport PyThread_get_thread_ident
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE

cdef extern from *:
    """
    #define clxp_count(target) Py_REFCNT(target)
    #define clxp_item_count(items, number) Py_REFCNT(PyList_GET_ITEM(items, number))
    """
    Py_ssize_t clxp_count(PyObject *target)
    Py_ssize_t clxp_item_count(list items, Py_ssize_t number)


cdef enum:
    IS_COMPILED = 1


@cython.final
cdef class Link:
    cdef PyObject *target


cdef Link link_to(target)


cdef inline void cut(Link link) noexcept:
    if link is not None:
        link.target = NULL


cdef inline object referent(reference):
    if type(reference) is not Link:
        return reference()
    cdef PyObject *target = (<Link>reference).target
    # A target that is being freed may not have come to its `cut` yet.
    return <object>target if target and clxp_count(target) else None


cdef inline size_t mixed(tuple items) noexcept:
    cdef unsigned long long mix = 0
    cdef Py_ssize_t number
    for number in range(PyTuple_GET_SIZE(items)):
        mix = (mix + <size_t>PyTuple_GET_ITEM(items, number)) * 0x9E3779B97F4A7C15ULL
        mix ^= mix >> 32
    return <size_t>mix


cdef inline bint are_same(tuple these, tuple those) noexcept:
    cdef Py_ssize_t number
    if PyTuple_GET_SIZE(these) != PyTuple_GET_SIZE(those):
        return False
    for number in range(PyTuple_GET_SIZE(these)):
        if PyTuple_GET_ITEM(these, number) != PyTuple_GET_ITEM(those, number):
            return False
    return True


cdef inline Py_ssize_t references(list items, Py_ssize_t number) noexcept:
    return clxp_item_count(items, number) if 0 <= number < len(items) else 0


@cython.final
cdef class Lock:
    cdef object gate
    cdef long owner
    cdef Py_ssize_t depth, waiting

    cdef bint take(self) noexcept
    cpdef release(self)
