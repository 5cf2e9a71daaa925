"""Making every device report lower limits, and holding clxp to them."""

from contextlib import ExitStack, contextmanager
from unittest import mock

import pyopencl as cl

from clxp._runtime.backend import Backend, Pool
from clxp._runtime.programs import Compiler

#: The extensions that a device can be denied, and the words that a kernel then cannot use.
_WORDS = {
    "cl_khr_fp64": ["double", "double2", "double16"],
    "cl_khr_int64_base_atomics": ["atom_add", "atom_cmpxchg", "atom_xchg"],
    "cl_khr_int64_extended_atomics": ["atom_max", "atom_min", "atom_or"],
}
#: The device of `pytest --small-device`.
SMALL = {
    "without": tuple(_WORDS),
    "max_work_group_size": 64,
    "local_mem_size": 16 << 10,
    "max_parameter_size": 1024,
    "max_mem_alloc_size": 128 << 20,
}


def check_buffer(backend, buffer):
    nbytes = buffer.get_info(cl.mem_info.SIZE)
    assert nbytes <= backend.limits.buffer_bytes, f"a buffer of {nbytes:,} bytes"


def check_launch(backend, kernel, label, groups, group_size, args, receipt):
    """Take the arguments of `Backend.launch`, and require them to be within the limits."""
    limits, info = backend.limits, cl.kernel_work_group_info.LOCAL_MEM_SIZE
    local_bytes = kernel.get_work_group_info(info, backend.hardware)
    nbytes = sum(len(arg) if isinstance(arg, bytes) else getattr(arg, "nbytes", 8) for arg in args)
    assert group_size <= limits.group_size, f"{label} has work-groups of {group_size}"
    assert local_bytes <= limits.local_bytes, f"{label} has {local_bytes:,} bytes of local memory"
    assert nbytes <= limits.argument_bytes, f"{label} has {nbytes:,} bytes of arguments"
    for arg in args:
        if isinstance(arg, cl.MemoryObjectHolder):
            check_buffer(backend, arg)


@contextmanager
def limited(without=(), **most):
    """Cap these properties of pyopencl's devices, and deny them the extensions `without`.

    That holds for each `Device` that is opened inside the block.
    """
    allocate, launch, build = Pool.allocate, Backend.launch, Compiler._build
    denial = "".join(f"#undef {name}\n" for name in without)
    denial += "".join(f"#define {word} no_{word}\n" for name in without for word in _WORDS[name])

    def checked_allocate(pool, nbytes):
        check_buffer(pool.backend, buffer := allocate(pool, nbytes))
        return buffer

    def checked_launch(*arguments):
        check_launch(*arguments)
        launch(*arguments)

    def denying_build(compiler, *origin):
        origin = [f"{denial}#line 1\n{own}" if isinstance(own, str) else own for own in origin]
        return build(compiler, *origin)

    with ExitStack() as stack:

        def patch(owner, name, value):
            stack.enter_context(mock.patch.object(owner, name, value))

        def report(name, change):
            real = getattr(cl.Device, name)
            patch(cl.Device, name, property(lambda device: change(real.__get__(device))))

        for name, value in most.items():
            report(name, lambda real, value=value: min(real, value))
        if without:
            report("extensions", lambda real: " ".join(n for n in real.split() if n not in without))
            # The version keys the disk cache, which must not mix these binaries with the usual.
            report("driver_version", lambda real: f"{real} without {' '.join(without)}")
            patch(Compiler, "_build", denying_build)
        patch(Pool, "allocate", checked_allocate)
        patch(Backend, "launch", checked_launch)
        patch(Backend, "launches_directly", False)
        yield
