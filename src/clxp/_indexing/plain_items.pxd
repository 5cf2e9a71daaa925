cimport cython

from clxp._core.base cimport ArrayBase, node_in, part_in, placed, result_of
from clxp._core.graph cimport Node
from clxp._core.storage cimport defer_signature
from clxp._core.writes cimport put
from clxp._planner.signature cimport Part, Signature


@cython.final
cdef class _Pick:
    cdef Signature element
    cdef list integers
    cdef object layout
    cdef long long offset
    cdef Part part


cdef bint _is_plain(bound) noexcept


@cython.locals(own=slice, entries=tuple, call=list)
cdef _Pick _pick(Part whole, key)


@cython.locals(number=Py_ssize_t, index=cython.longlong, stride=cython.longlong)
cdef long long _moved(_Pick pick, key, long long offset) except? -2


@cython.locals(pick=_Pick, node=Node, offset=cython.longlong, view=ArrayBase)
cpdef get_item(ArrayBase x, key)


@cython.locals(pick=_Pick, given=ArrayBase, offset=cython.longlong)
cdef bint _has_put(ArrayBase x, key, value) except -1


cpdef set_item(ArrayBase x, key, value)
