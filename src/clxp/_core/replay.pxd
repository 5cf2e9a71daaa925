cimport cython

from clxp._core.base cimport ArrayBase, node_in, part_in, placed
from clxp._core.graph cimport Node, Storage
from clxp._core.storage cimport defer_signature
from clxp._planner.signature cimport Part, Signature


@cython.final
cdef class _Step:
    cdef Signature signature
    cdef list sources, views
    cdef public tuple result
    cdef object shared
    cdef tuple values


@cython.final
cdef class Tape:
    cdef bint is_list
    cdef list offsets
    cdef public list steps

    @cython.locals(step=_Step, storage=Storage, x=ArrayBase)
    cpdef replay(self, list nodes, list offsets)


@cython.locals(node=Node, part=Part, tape=Tape, x=ArrayBase, call=list, nodes=list, offsets=list)
cdef _replayed(compute, tuple arrays, tuple options)
