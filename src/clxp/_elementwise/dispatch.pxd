cimport cython

from clxp._core.base cimport ArrayBase, node_in, part_in, result_of
from clxp._core.graph cimport Node
from clxp._core.storage cimport defer_signature
from clxp._core.writes cimport put_result
from clxp._planner.signature cimport Part, Signature


@cython.final
cdef class _Prepared:
    cdef list converters
    cdef double limit
    cdef Signature signature


@cython.locals(number=double)
cdef _converted(_Prepared prepared, Py_ssize_t place, scalar)


@cython.locals(prepared=_Prepared, x=ArrayBase, part=Part, sources=list, signature=Signature)
cpdef apply(op, given, out)


@cython.locals(prepared=_Prepared, own=ArrayBase, node=Node, part=Part)
cpdef unary(op, x, out)


@cython.locals(
    prepared=_Prepared, x=ArrayBase, y=ArrayBase, node=Node, second=Node, part=Part,
    signature=Signature, sources=tuple, values=tuple, is_first=bint,
)
cpdef binary(op, x1, x2, out)


cdef class Caller:
    cdef public Py_ssize_t nin, nout
    cdef public object _call, _function
