cimport cython

from clxp._core.graph cimport Node, Storage, value_of
from clxp._planner.signature cimport Part, Signature, part_of


@cython.final
cdef class Route:
    cdef public object function, op


@cython.final
cdef class _Above:
    cdef public type array
    cdef public object get_item, set_item, takes


cdef Route _add, _subtract, _multiply, _divide
cdef _Above _above


cdef class ArrayBase:
    cdef object __weakref__
    # The storage has no C type, so that its node is never read as a field by mistake.
    cdef public object _layout, _offset, _storage
    cdef public bint _is_scalar, _writable
    cdef public Part _part


cdef _operate(Route route, x1, x2, other, out)


@cython.locals(x=ArrayBase, array=type)
cpdef ArrayBase placed(storage, layout, Part part, offset)


@cython.locals(x=ArrayBase)
cpdef ArrayBase wrap(storage, layout, bint writable=*, bint scalar=*)


cpdef ArrayBase result_of(Storage storage, Signature signature)


cpdef Node node_in(ArrayBase x)


cpdef Part part_in(ArrayBase x, Node node)
