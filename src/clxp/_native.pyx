"""`_native.py` in C. All of it relies on the interpreter's lock, and none of it checks signals."""

cimport cython

import threading


@cython.final
@cython.no_gc
@cython.freelist(256)
cdef class Link:
    def __call__(self):
        return referent(self)

    def __class_getitem__(cls, target):
        return cls


cdef Link link_to(target):
    cdef Link link = Link.__new__(Link)
    link.target = <PyObject *>target
    return link


@cython.final
cdef class Lock:
    """It asks the system for nothing until two threads want it at once."""

    def __init__(self):
        self.free_after_fork()

    cdef bint take(self) noexcept:
        cdef long thread = PyThread_get_thread_ident()
        if self.owner != thread if self.depth else self.waiting:
            return False
        self.owner = thread
        self.depth += 1
        return True

    def acquire(self, bint blocking=True):
        if self.take():
            return True
        if not blocking:
            return False
        self.waiting += 1
        try:
            self.gate.acquire()
        except BaseException:
            if self.waiting == 1 and not self.depth:
                self.gate.acquire(False)
            raise
        finally:
            self.waiting -= 1
        self.owner, self.depth = PyThread_get_thread_ident(), 1
        return True

    cpdef release(self):
        if not self.depth or self.owner != PyThread_get_thread_ident():
            raise RuntimeError("cannot release a lock that this thread does not hold")
        self.depth -= 1
        if self.waiting and not self.depth:
            self.gate.release()

    def __enter__(self):
        return self.take() or self.acquire()

    def __exit__(self, kind, error, traceback):
        self.release()

    def is_owned(self):
        return self.depth > 0 and self.owner == PyThread_get_thread_ident()

    def free_after_fork(self):
        # The gate is open only between a release and the waking of a thread that waits.
        self.gate, self.waiting = threading.Lock(), 0
        self.gate.acquire()
        if not self.is_owned():
            self.depth = 0
