cimport cython

from clxp cimport _native
from clxp._native cimport Link
from clxp._planner.signature cimport NodeType, Part, Signature, part_of

cdef long long _serial, _NEGLIGIBLE_BYTES
cdef object _disown, _nobody


@cython.final
cdef class Node:
    cdef object __weakref__
    cdef public object alias_set, buffer, dtype, exports, layout, note, operation, owner, pool
    cdef public Link link, reader
    cdef public list earlier
    cdef Py_ssize_t slot
    cdef public long long serial
    cdef public Signature signature
    cdef public NodeType type
    cdef public tuple sources, values


cdef class Storage:
    cdef object __weakref__
    cdef public Link link
    cdef public Node node
    cdef public long long writes


@cython.locals(plain=Storage)
cpdef Node value_of(storage)


@cython.locals(storage=Storage)
cdef Storage _empty_storage()


@cython.locals(node=Node)
cdef Node _new_node(NodeType node_type)


@cython.locals(node=Node, source=Node)
cpdef Node node_of(Signature signature, tuple sources, tuple values)


@cython.locals(node=Node)
cdef Node _pending(link)


cpdef list pending_among(list links)


@cython.locals(node=Node)
cpdef list links_to(list nodes)


@cython.locals(size=Py_ssize_t)
cdef _prune(list readers)


@cython.locals(found=list)
cpdef list pending_readers(Node node)


cpdef Node last_reader(Node node)


@cython.locals(storage=Storage)
cpdef mark_stored(Node node, buffer, bint is_kept)


cpdef Storage new_storage(Node node)


cpdef attach(Storage storage, Node node)


@cython.locals(old=Node)
cpdef replace(Storage storage, Node node)


@cython.locals(node=Node, nodes=list, reader=Node, readers=list, seen=set)
cpdef list dependants(Node origin, ignored=*, double most=*)
