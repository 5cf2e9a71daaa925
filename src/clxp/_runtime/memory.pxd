cdef class Allocator:
    cdef object __weakref__
    cdef public object backend, host_visible, limit, maps_in_place, usm_type
    cdef public object _flags, _own_references, _pool, _unpooled
    cdef public long long _huge_from, _idle_floor, _largest, _largest_pooled, _peak
