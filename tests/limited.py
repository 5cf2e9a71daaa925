"""Making every device report lower limits, and holding clxp to them."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest import mock

import pyopencl as cl

from clxp._runtime.backend import Backend, Pool
from clxp._runtime.programs import Compiler
from clxp._runtime.quirks import quirks_of


def _narrow(*calls):
    """NVIDIA's 32-bit atomics are macros for these, so only wider operands can be refused."""
    return "".join(
        f"#define {call} (sizeof(char[sizeof(*(p)) == 4 ? 1 : -1]), {call})\n" for call in calls
    )


#: The extensions that a device can be denied, and what keeps a kernel from using them.
_DENIALS = {
    "cl_khr_fp64": "".join(f"#define double{n} no_double{n}\n" for n in ("", 2, 16)),
    "cl_khr_int64_base_atomics": _narrow(
        "atom_add(p, a)", "atom_xchg(p, a)", "atom_cmpxchg(p, a, b)"
    ),
    "cl_khr_int64_extended_atomics": _narrow("atom_max(p, a)", "atom_min(p, a)", "atom_or(p, a)"),
}
#: The device of `pytest --small-device`.
SMALL = {
    "without": tuple(_DENIALS),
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
    denial = "".join(f"#undef {name}\n{_DENIALS[name]}" for name in without)

    def within_limits(device):
        return replace(quirks_of(device), grants_larger_buffers=False, makes_progress=False)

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
        stack.enter_context(mock.patch("clxp._runtime.backend.quirks_of", within_limits))
        patch(Pool, "allocate", checked_allocate)
        patch(Backend, "launch", checked_launch)
        patch(Backend, "launches_directly", False)
        yield
