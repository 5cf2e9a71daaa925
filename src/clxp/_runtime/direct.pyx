"""Launching without pyopencl in between. This alone has no Python twin: it only calls C."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.stdint cimport uintptr_t
from libc.string cimport memcmp

cdef extern from *:
    """
    #ifdef _WIN32
    #define CL_CALL __stdcall
    #else
    #define CL_CALL
    #endif
    typedef int (CL_CALL *SetArgument)(void *, unsigned, size_t, const void *);
    typedef int (CL_CALL *Enqueue)(void *, void *, unsigned, const size_t *, const size_t *,
                                   const size_t *, unsigned, const void *, void *);
    """
    ctypedef int (*SetArgument)(void *, unsigned, size_t, const void *) noexcept
    ctypedef int (*Enqueue)(
        void *, void *, unsigned, const size_t *, const size_t *, const size_t *, unsigned,
        const void *, void *,
    ) noexcept
    const char *CLXP_SOURCES

#: The digest of the sources that all binaries were built from.
SOURCES = CLXP_SOURCES.decode()


cdef class Launcher:
    """Launches one kernel on one queue, and sets only the arguments that have changed."""

    cdef SetArgument set_argument
    cdef Enqueue enqueue
    cdef void *queue
    cdef void *kernel
    cdef object owners, pooled, allocations
    cdef list allocation_count
    cdef bytes struct
    cdef Py_ssize_t pointers
    #: The buffer that each argument was set to last, or zero if that is not to be relied on.
    cdef uintptr_t *handles

    def __cinit__(
        self, uintptr_t set_argument, uintptr_t enqueue, queue, kernel, Py_ssize_t pointers,
        pooled, list allocation_count,
    ):
        self.set_argument, self.enqueue = <SetArgument>set_argument, <Enqueue>enqueue
        self.queue, self.kernel = <void *><uintptr_t>queue.int_ptr, <void *><uintptr_t>kernel.int_ptr
        self.owners, self.pooled, self.allocation_count = (queue, kernel), pooled, allocation_count
        self.pointers, self.struct = pointers, b""
        self.handles = <uintptr_t *>PyMem_Calloc(pointers + 1, sizeof(uintptr_t))
        if not self.handles:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.handles)

    def __call__(self, size_t groups, size_t group_size, buffers, bytes struct not None, list receipt):
        """Return whether the kernel is queued."""
        cdef size_t items = groups * group_size
        cdef Py_ssize_t number = 0, size = len(struct)
        cdef uintptr_t handle
        if len(buffers) != self.pointers:
            return False
        # A new buffer may have the handle of one that is gone.
        cdef bint are_current = self.allocations is self.allocation_count[0]
        self.allocations = None
        for buffer in buffers:
            handle = 0 if buffer is None else <uintptr_t>buffer.int_ptr
            is_pooled = type(buffer) is self.pooled
            if not (are_current and is_pooled and self.handles[number] == handle):
                if self.set_argument(self.kernel, number, sizeof(void *), &handle):
                    return False
                self.handles[number] = handle if is_pooled else 0
            number += 1
        self.allocations = self.allocation_count[0]
        if size != len(self.struct) or memcmp(<char *>struct, <char *>self.struct, size):
            self.struct = b""
            if self.set_argument(self.kernel, number, size, <char *>struct):
                return False
            self.struct = struct
        if self.enqueue(self.queue, self.kernel, 1, NULL, &items, &group_size, 0, NULL, NULL):
            return False
        if receipt is not None:
            receipt.append(None)
        return True
