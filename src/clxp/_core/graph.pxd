cimport cython

from clxp._core cimport weak
from clxp._planner.signature cimport NodeType, Part, Signature, part_of

cdef long long _serial
cdef list _NO_SOURCES


# No cycle passes through a node or a storage, so the collector need not know of them.
@cython.final
@cython.no_gc
@cython.freelist(256)
cdef class Node:
    cdef object __weakref__
    cdef public object alias_set, buffer, dtype, exports, layout, note, operation, owner, pool
    cdef public list readers, sources
    cdef public long long serial
    cdef public Signature signature
    cdef public NodeType type
    cdef public tuple values


@cython.no_gc
@cython.freelist(64)
cdef class Storage:
    cdef object __weakref__
    cdef public Node node
    cdef public long long writes


@cython.locals(plain=Storage)
cpdef Node value_of(storage)


@cython.locals(node=Node, source=Node, readers=list)
cpdef Node node_of(Signature signature, list sources, tuple values)


@cython.locals(node=Node)
cpdef list pending_among(list references)


@cython.locals(size=Py_ssize_t)
cdef _prune(list readers)


cpdef list pending_readers(Node node)


@cython.locals(storage=Storage)
cpdef mark_stored(Node node, buffer, bint is_kept)


cpdef Storage new_storage(Node node)


cpdef attach(Storage storage, Node node)


@cython.locals(old=Node)
cpdef replace(Storage storage, Node node)
