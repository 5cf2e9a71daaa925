"""What OpenCL and DLPack demand or leave open, although the drivers at hand may forgive it."""

import dataclasses
import re
import sys
from unittest import mock

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

import clxp as xp
from clxp._codegen.c_types import cl_file
from clxp._interop.dlpack import _contents
from clxp._runtime import discovery, host_view
from clxp._runtime.programs import make_kernel
from clxp._runtime.requirements import unmet_by
from tests.conftest import new_device
from tests.support import CL_FILES, check, check_ulps


def buffer_on(device, flags, **source):
    return cl.Buffer(device.queue.context, flags, **source)


def test_a_value_outlives_the_memory_that_it_was_loaded_from(auto):
    source = """__kernel void reverse(__global int *numbers)
    {
        const int own = get_local_id(0), opposite = numbers[15 - own];
        barrier(CLK_GLOBAL_MEM_FENCE);
        numbers[own] = 0;
        barrier(CLK_GLOBAL_MEM_FENCE);
        numbers[own] += opposite;
    }"""
    numbers = cla.to_device(auto.queue, np.arange(16, dtype="i4"))
    kernel = make_kernel(auto._backend.compiler.build(source), "reverse", 1, 0)
    kernel(auto.queue, (16,), (16,), numbers.data)
    assert numbers.get().tolist() == list(range(15, -1, -1))


def test_a_kernel_that_lacks_an_argument_is_refused(auto):
    source = "__kernel void two(__global int *a, __global int *b) { *a = *b; }"
    numbers = cla.zeros(auto.queue, 1, "i4")
    with pytest.raises(TypeError, match="length of argument list"):
        make_kernel(auto._backend.compiler.build(source), "two", 1, 0)(
            auto.queue, (1,), (1,), numbers.data
        )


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
        check_ulps(xp.asinh(z[3:]).real, sizes[3:], 2)


def test_no_program_can_have_more_than_eight_constant_objects():
    sources = "\n".join(map(cl_file, CL_FILES))
    assert 0 < len(re.findall(r"^\s*(?:static )?(?:__)?constant\b", sources, re.MULTILINE)) <= 8


@pytest.mark.parametrize(
    ("answers", "need"),
    [
        ({"profile": "EMBEDDED_PROFILE", "extensions": ""}, "64-bit integers"),
        ({"endian_little": sys.byteorder != "little"}, "byte order"),
        ({"opencl_c_version": "OpenCL C 1.1 "}, "OpenCL C 1.2"),
        ({"compiler_available": 0}, "a compiler"),
        ({"single_fp_config": cl.device_fp_config.ROUND_TO_NEAREST}, "infinities"),
    ],
)
def test_a_device_without_what_clxp_needs_is_refused(auto, monkeypatch, answers, need):
    queue = cl.CommandQueue(auto.queue.context, auto.queue.device)
    for name, answer in answers.items():
        monkeypatch.setattr(cl.Device, name, answer)
    candidate = discovery.Candidate(queue.device)
    assert candidate.open() is None and need in candidate.problem
    with pytest.raises(RuntimeError, match=need):
        xp.Device(queue)


def test_an_embedded_device_with_long_integers_is_taken(auto, monkeypatch):
    monkeypatch.setattr(cl.Device, "profile", "EMBEDDED_PROFILE")
    monkeypatch.setattr(cl.Device, "extensions", "cles_khr_int64")
    assert unmet_by(auto.queue.device) is None


@pytest.mark.parametrize("owner", ["clxp", "pyopencl"])
def test_the_queue_of_an_awaited_event_is_flushed(auto, monkeypatch, owner):
    other, flushed = cl.CommandQueue(auto.queue.context, auto.queue.device), []
    theirs = cla.to_device(auto.queue, np.arange(4, dtype="i4"))
    x = xp.asarray(theirs, copy=owner == "clxp")
    event, flush = cl.enqueue_marker(other), cl.CommandQueue.flush
    # The drivers at hand may submit a command unasked. Others leave it queued.
    with monkeypatch.context() as patch:
        patch.setattr(cl.Event, "command_execution_status", cl.command_execution_status.QUEUED)
        patch.setattr(cl.CommandQueue, "flush", lambda own: (flushed.append(own), flush(own)))
        (x if owner == "clxp" else theirs).add_event(event)
        y = x + 1
    assert (other in flushed) != auto._backend.quirks.flushes_awaited_queues
    check(y, [1, 2, 3, 4], "i4")


def test_an_awaited_event_may_outlive_its_queue(auto):
    context = auto.queue.context
    gate, x = cl.UserEvent(context), xp.arange(4, dtype="i4", device=auto)
    other = cl.CommandQueue(context, auto.queue.device)
    event = cl.enqueue_marker(other, wait_for=[gate])
    try:
        x.add_event(gate)
        x.add_event(event)
    finally:
        gate.set_status(cl.command_execution_status.COMPLETE)
    del other
    x.add_event(event)
    check(x, [0, 1, 2, 3], "i4")


def test_a_driver_may_map_a_buffer_at_another_address_each_time(monkeypatch):
    real, pages = host_view.map_bytes, []

    def map_elsewhere(*arguments):
        """The first mapping is the driver's. Later ones only claim another address."""
        pages.append(memory := real(*arguments))
        if len(pages) == 1:
            return memory
        return mock.Mock(base=memory.base, ctypes=np.empty(1).ctypes)

    monkeypatch.setattr(host_view, "map_bytes", map_elsewhere)
    x = xp.arange(4, dtype="i4", device=new_device(), usm_type="shared")
    with x.map_to_host() as view:
        assert isinstance(x._storage.node.exports.view, host_view.Mirror)
        view += 1
        x *= 2
        assert view.tolist() == [2, 4, 6, 8]


def test_a_long_loop_runs_to_its_end_or_raises(auto):
    kernel = xp.ElementwiseKernel("int32 n", "uint32 z", "for (int k = 0; k < n; ++k) z += z ^ k")
    want = 0
    for k in range(70_000):
        want = (want + (want ^ k)) % 2**32
    z = kernel(xp.asarray([70_000], dtype="i4", device=auto))
    for _ in range(2):  # A launch that was cut short leaves no result for the next read.
        if auto._backend.quirks.cuts_loops:
            with pytest.raises(RuntimeError, match="loops short"):
                xp.asnumpy(z)
        else:
            check(z, [want], "u4")
