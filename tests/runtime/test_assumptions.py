"""What OpenCL and DLPack demand or leave open, although the drivers at hand may forgive it."""

import dataclasses

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

import clxp as xp
from clxp._interop.dlpack import _contents
from tests.conftest import new_device
from tests.support import check, check_ulps


def buffer_on(device, flags, **source):
    return cl.Buffer(device.queue.context, flags, **source)


def test_a_buffer_that_kernels_may_not_read_is_refused(auto):
    theirs = cla.Array(auto.queue, 4, "i4", data=buffer_on(auto, cl.mem_flags.WRITE_ONLY, size=16))
    with pytest.raises(ValueError, match="WRITE_ONLY"):
        xp.asarray(theirs)


def test_a_buffer_on_misaligned_host_memory_is_not_read_as_vectors(auto):
    parts = np.arange(12, dtype="f4")
    start = 1 + parts.ctypes.data % 8 // 4
    values = parts[start : start + 8].view("c8")
    buffer = buffer_on(auto, cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR, hostbuf=values)
    theirs = cla.Array(auto.queue, 4, "c8", data=buffer)
    with pytest.raises(ValueError, match="misaligned"):
        xp.asarray(theirs, copy=False)
    check(xp.asarray(theirs), values)


def test_a_sub_buffer_may_overlap_its_parent(auto):
    skip = auto.queue.device.mem_base_addr_align // 32
    a = np.arange(4 * skip, dtype="i4")
    parent = cla.to_device(auto.queue, a)
    part = parent.base_data.get_sub_region(4 * skip, 12 * skip)
    whole, tail = xp.asarray(parent), xp.asarray(cla.Array(auto.queue, 3 * skip, "i4", data=part))
    tail[...] = whole[:-skip]
    check(whole, np.concatenate([a[:skip], a[:-skip]]))


def test_shared_host_memory_must_fit_one_buffer(auto, monkeypatch):
    limits = dataclasses.replace(auto._backend.limits, buffer_bytes=64)
    monkeypatch.setattr(auto._backend, "limits", limits)
    cause = "spans 65 bytes.*at most 64" if auto.kind == "cpu" else "cannot use host memory"
    with pytest.raises(ValueError, match=cause):
        xp.asarray(np.zeros(65, "u1")[::64], device=auto, copy=False)


@pytest.mark.parametrize("copy", [None, True])
@pytest.mark.parametrize("version", [None, (1, 0)])
def test_an_empty_tensor_has_no_data_pointer(version, copy):
    capsule = xp.zeros((0, 3), usm_type="host").__dlpack__(max_version=version, copy=copy)
    assert _contents(capsule).tensor.data is None


def test_a_device_may_flush_subnormal_floats_to_zero(tmp_path):
    device = new_device(CLXP_FUSION="always", CLXP_CACHE_DIR=str(tmp_path))
    device._backend.compiler._options += " -cl-denorms-are-zero"
    with xp.use_device(device):
        subnormal = np.float32([3e-45, -1e-40, 1e-39])
        check(xp.flip(xp.asarray(subnormal)).copy(), subnormal[::-1])
        halves = np.arange(2**11, dtype="u2").view("f2")
        check(xp.astype(xp.astype(xp.asarray(halves), xp.float32), xp.float16), halves)
        # The reciprocals of the large ones are subnormal, and so are the squares of the small.
        sizes = np.float32([3e38, 1e38, 1e-20, 2e-38])
        x = xp.asarray(sizes)
        check_ulps(xp.hypot(x, x / 2**12), sizes, 2)
        z = xp.asarray(sizes * (1 + 1j))
        check_ulps(z / z, np.ones(4, "c8"), 2)
