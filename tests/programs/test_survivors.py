"""Handles and views that outlive the export or the mapping that they were made from."""

import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

import clxp as xp
from clxp._interop.dlpack import _contents
from clxp._runtime import host_view, memory
from clxp._runtime.transfer import Transfers
from tests.conftest import new_device
from tests.support import check

N = 4096
A = np.arange(N, dtype="int32")


@pytest.fixture(scope="module")
def discrete():
    """A device whose memory the host cannot address, like a GPU's."""
    device = new_device(CLXP_FUSION="auto")
    device._backend.pools["device"].host_visible = False
    return device


@pytest.fixture(params=["device", "shared", "discrete"])
def place(request, auto, discrete):
    if request.param == "discrete":
        return {"device": discrete, "usm_type": "device"}
    return {"device": auto, "usm_type": request.param}


def defers(x):
    x.queue.finish()
    with xp.profile() as p:
        x + 1
    return p.kernels == 0


def others(place):
    """Return arrays that take every idle block of the size of `A`."""
    return [xp.full(N, 7, dtype=xp.int32, **place).finish() for _ in range(8)]


def retained(x):
    return cl.Buffer.from_int_ptr(xp.to_pyopencl(x).data.int_ptr)


def retained_from_capsule(x):
    capsule = x.__dlpack__()
    return cl.Buffer.from_int_ptr(_contents(capsule).tensor.data)


def sub_region(x):
    return xp.to_pyopencl(x).data.get_sub_region(0, 1024)


HANDLES = {
    "sub-region": sub_region,
    "retained": retained,
    "parent of a sub-region": lambda x: sub_region(x).associated_memobject,
}


def first(queue, handle, value=None):
    """Return the first element of a buffer, after setting it to `value` if that is given."""
    host = np.zeros(1, "int32")
    if value is not None:
        cl.enqueue_copy(queue, handle, host + value)
    cl.enqueue_copy(queue, host, handle)
    return host[0]


def assert_keeps_its_memory(place, handle_of):
    pool, queue = xp.memory_pool(**place), place["device"].queue
    used = pool.used_bytes
    handle = handle_of(xp.asarray(A + 1, **place))
    later = others(place)
    assert (first(queue, handle), first(queue, handle, -1)) == (1, -1)
    assert [int(xp.min(y)) for y in later] == [7] * 8
    del handle, later
    queue.finish()
    assert pool.used_bytes <= used


def assert_stays_in_step(place, handle_of):
    x = xp.asarray(A, **place)
    handle = handle_of(x)
    before = x + 1
    first(x.queue, handle, 10)
    x += 5
    assert first(x.queue, handle) == 15
    first(x.queue, handle, 20)
    check(x[:2], [20, 6], "int32")
    check(before, A + 1)
    del handle
    assert defers(x)


each_promise = pytest.mark.parametrize("promise", [assert_keeps_its_memory, assert_stays_in_step])


@each_promise
@pytest.mark.parametrize("handle", HANDLES)
def test_a_handle_outlives_the_pyopencl_array(place, handle, promise):
    promise(place, HANDLES[handle])


@each_promise
def test_a_slice_of_the_buffer_outlives_the_pyopencl_array(auto, promise):
    promise({"device": auto}, lambda x: xp.to_pyopencl(x).data[:1024])


@each_promise
def test_a_handle_outlives_the_capsule(discrete, promise):
    promise({"device": discrete}, retained_from_capsule)


def test_a_sub_buffer_of_a_raw_handle_keeps_its_memory(place):
    assert_keeps_its_memory(place, lambda x: retained(x).get_sub_region(0, 1024))


def test_a_sub_buffer_of_a_capsule_keeps_its_memory(discrete):
    assert_keeps_its_memory({"device": discrete}, lambda x: retained_from_capsule(x)[:1024])


def test_pyopencls_own_mapping_keeps_its_memory(auto):
    theirs = xp.to_pyopencl(xp.asarray(A, device=auto)).map_to_host()
    later = others({"device": auto})
    np.testing.assert_array_equal(theirs, A)
    theirs[...] = 0
    del theirs
    assert [int(xp.min(y)) for y in later] == [7] * 8


def test_exports_in_a_loop_are_recycled_or_freed():
    device = new_device()
    x, pool = xp.asarray(A, device=device), xp.memory_pool(device)
    xp.empty(1 << 20, dtype=xp.uint8, device=device)
    for _ in range(20):
        xp.to_pyopencl(x + 1).finish()
    assert 1 << 20 < pool.held_bytes < (1 << 20) + 8 * x.nbytes
    noted = len(memory._unrecyclable)
    for _ in range(50):
        retained(x + 1)[:1024]
    assert pool.held_bytes < (1 << 20) + 8 * x.nbytes
    assert len(memory._unrecyclable) < noted + 8


def test_a_sub_buffer_comes_back_as_a_view(place):
    x, skip = xp.asarray(A, **place), N // 4
    part = xp.to_pyopencl(x).data.get_sub_region(4 * skip, 4 * skip)
    y = xp.asarray(cla.Array(x.queue, skip, "int32", data=part)[1:])
    with pytest.raises(ValueError, match=f"of a buffer that has {4 * skip}"):
        xp.asarray(cla.Array(x.queue, skip + 1, "int32", data=part))
    del part
    assert defers(x) and np.shares_memory(x, y)
    before = x + 1
    y[...] = -1
    check(before, A + 1)
    check(x, np.where((skip < A) & (2 * skip > A), -1, A))
    x += 1
    check(y, [0] * (skip - 1), "int32")


def test_a_sub_buffer_whose_parent_the_user_released_is_shared(auto):
    part = cla.to_device(auto.queue, A).data[:1024]
    check(xp.asarray(cla.Array(auto.queue, 256, "int32", data=part)), A[:256])


def sliced(x):
    with x.map_to_host() as view:
        return view[:4]


def as_memoryview(x):
    with x.map_to_host() as view:
        return memoryview(view)


def strided(x):
    with x.map_to_host() as view:
        return np.lib.stride_tricks.as_strided(view, (4,), (4,))


@pytest.mark.parametrize("survivor_of", [sliced, as_memoryview, strided])
def test_a_writable_view_keeps_the_mapping_after_its_block(place, survivor_of):
    x = xp.asarray(A, **place)
    part = survivor_of(x)
    before = x + 1
    part[0] = 10
    x += 5
    assert part[0] == 15
    part[1] = 20
    del part
    assert defers(x)
    check(x[:3], [15, 20, 7], "int32")
    check(before, A + 1)


def test_the_mapping_ends_with_the_last_slice_although_the_name_is_bound(place):
    x = xp.asarray(A, **place)
    with x.map_to_host() as view:
        part = view[1:]
    part[0] = 10
    assert not defers(x)
    del part
    assert defers(x)
    check(x[:2], [0, 10], "int32")


def test_an_ordinary_block_costs_nothing_afterwards(place):
    x = xp.asarray(A, **place)
    with x.map_to_host() as view:
        view[1:3] += 1
    with xp.profile() as p:
        (x + 1 + 1).finish()
    assert (p.bytes_to_device, p.bytes_to_host) == (0, 0) and defers(x)
    for late in (view, view[1:]):
        with pytest.raises(ValueError, match="read-only"):
            late[0] = 1


def test_views_keep_their_memory_after_the_array_and_no_longer(place):
    pool = xp.memory_pool(**place)
    used, x = pool.used_bytes, xp.asarray(A, **place)
    with xp.asarray(A, **place).map_to_host() as view:
        pass
    part, storage = sliced(x), weakref.ref(x._storage)
    del x
    later = others(place)
    part[...] = -1
    np.testing.assert_array_equal(view, A)
    assert [int(xp.min(y)) for y in later] == [7] * 8
    del view, part, later
    place["device"].queue.finish()
    pool.empty()
    place["device"].queue.finish()
    assert pool.used_bytes <= used and storage() is None


def test_a_mapping_that_the_driver_would_free_is_not_lent_out(monkeypatch):
    """Such a driver maps a copy. Here that copy is spoilt when it is unmapped."""
    copies, map_bytes, unmap = {}, host_view.map_bytes, host_view.unmap

    def map_a_copy(queue, buffer, nbytes):
        real = map_bytes(queue, buffer, nbytes)
        copy = real.copy()
        copies[id(copy)] = copy, real
        return copy

    def write_back(queue, copy):
        real = copies[id(copy)][1]
        real[...], copy[...] = copy, 0xFF
        unmap(queue, real)

    monkeypatch.setattr(host_view, "map_bytes", map_a_copy)
    monkeypatch.setattr(Transfers, "map", lambda self, *args: map_a_copy(self._queue, *args))
    monkeypatch.setattr(host_view, "unmap", write_back)
    x = xp.asarray(A, device=new_device(), usm_type="shared")
    with x.map_to_host() as view:
        view += 1
    np.testing.assert_array_equal(view, A + 1)
    check(x, A + 1)
