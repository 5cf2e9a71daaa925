"""Memory shared between queues, and with pyopencl's arrays."""

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from pyopencl import cltypes, tools

import clxp as xp
from tests.conftest import new_device
from tests.queues import gate, is_complete, stalled, started, timed_gate, twice
from tests.support import check

# Some drivers write a log for every build, of which pyopencl warns.
pytestmark = pytest.mark.filterwarnings("ignore::pyopencl.CompilerWarning")

A = np.arange(24, dtype="int32")


@pytest.fixture(scope="module")
def other():
    return new_device(CLXP_FUSION="auto")


@pytest.fixture(scope="module")
def side(auto):
    """A queue of the user's, on which clxp runs nothing."""
    return cl.CommandQueue(auto.queue.context, auto.queue.device)


@pytest.fixture(scope="module")
def stranger(auto):
    """A queue on a context of the user's."""
    # Intel's CPU driver invalidates a context that only its queue refers to.
    context = cl.Context([auto.queue.device])
    yield cl.CommandQueue(context)


def defers(x):
    with xp.profile() as p:
        x + 1
    return p.kernels == 0


def fill(queue, array, value, wait_for=None):
    pattern = np.int32(value)
    event = cl.enqueue_fill_buffer(queue, array.base_data, pattern, 0, array.nbytes, wait_for)
    queue.flush()
    return event


def test_queues_share_memory_and_still_defer(auto, other):
    x = xp.asarray(A, device=auto)
    with xp.profile() as p:
        y = x[::-2].to_device(other.queue)
        earlier = [x + 1, y + 1]
    assert (y.device, p.kernels, p.bytes_to_host, p.bytes_to_device) == (other, 0, 0, 0)
    y[...] = 0
    check(x, np.where(A % 2, 0, A))
    check(earlier[0], A + 1)
    check(earlier[1], A[::-2] + 1)
    assert y.to_device(auto)._storage is x._storage
    assert xp.asarray(x, device=other, copy=False)._storage is y._storage


def test_what_is_copied_between_queues(auto, other, stranger):
    x = xp.asarray(A, device=auto)
    copies = [
        xp.asarray(x, device=other, copy=True),
        xp.asarray(x, device=other, dtype=xp.uint32),
        xp.asarray(x, device=other, usm_type="shared"),
        x.to_device(stranger),
    ]
    x[...] = 0
    assert [y.tolist() for y in copies] == [A.tolist()] * 4
    assert x[:0].to_device(other).device == other
    with pytest.raises(ValueError, match="copy=False"):
        xp.asarray(x, device=stranger, copy=False)


def test_a_queue_without_float64_gets_a_narrowed_copy(device_with):
    x = xp.asarray([0.1])
    check(x.to_device(device_with(CLXP_DISABLE_FLOAT64="1")), [0.1], "float32")


def test_sharing_waits_for_the_work_that_makes_the_array(auto, other):
    @twice
    def scenario(hold):
        x = xp.asarray(A, device=auto).finish()
        with hold(auto.queue):
            x[1:] += 1
            result = started(x.to_device(other) + 1)
        check(result[1:], A[1:] + 2)


@pytest.mark.parametrize("key", [np.s_[3:4], 3])
def test_a_read_waits_for_a_write_on_another_queue(auto, other, key):
    @twice
    def scenario(hold):
        x = xp.asarray(A, device=auto).finish()
        y = x.to_device(other)
        with hold(auto.queue):
            x[key] = -1
            result = started(y + 1)
        check(result, np.where(A == 3, 0, A + 1))


@pytest.mark.parametrize("keep_view", [False, True])
def test_a_write_waits_for_a_read_on_another_queue(auto, other, keep_view):
    @twice
    def scenario(hold):
        x = xp.asarray(A, device=auto).finish()
        views = [x.to_device(other)]
        with hold(other.queue):
            result = started(views[0] + 1)
            if not keep_view:
                views.clear()
            x[1:] = 0
            started(x)
        check(result, A + 1)


def test_memory_is_recycled_only_after_every_queue_is_done(other):
    home = new_device(CLXP_FUSION="auto")

    @twice
    def scenario(hold):
        y = xp.asarray(A, device=home).finish().to_device(other)
        with hold(other.queue):
            result = started(y + 1)
            del y
            xp.asarray(-A, device=home).finish()
        check(result, A + 1)
        other.queue.finish()

    xp.memory_pool(home).empty()
    other.queue.finish()
    assert xp.memory_pool(home).used_bytes == 0


@pytest.mark.parametrize("usm_type", ["device", "shared"])
def test_a_mapping_on_one_queue_holds_on_the_other(auto, other, usm_type):
    x = xp.asarray(A, device=auto, usm_type=usm_type)
    y = x.to_device(other)
    y[0] = 5
    with x.map_to_host() as mapped:
        assert mapped[0] == 5
        mapped[...] = 1
        y += 1
        assert (mapped == 2).all()
        mapped[...] = 3
    assert defers(y)
    check(y, [3] * 24, "int32")


def test_events_complete_with_the_array(auto):
    x = xp.asarray(A, device=auto)
    (x + 1).finish()
    with stalled(auto.queue):
        events = (x + 1).events
        assert not all(map(is_complete, events))
    cl.wait_for_events(events)


def test_add_event_holds_back_later_work_on_every_queue(auto, other, side):
    x = xp.asarray(A, device=auto)
    y = x.to_device(other)
    raw = cla.Array(side, x.shape, x.dtype, data=x._storage.node.buffer)
    (x + 1).finish(), (y + 1).finish()
    with gate(side.context) as event:
        x.add_event(event)
        later = [started(x + 1), started(y + 1)]
        fill(side, raw, 7).wait()
    assert [z.tolist() for z in later] == [[8] * 24] * 2


def test_add_event_queues_earlier_reads_first(auto):
    x = xp.asarray(A, device=auto)
    earlier = x + 1
    with gate(auto.queue.context) as event:
        x.add_event(event)
    with xp.profile() as p:
        check(earlier, A + 1)
    assert p.kernels == 0


def test_add_event_refuses(auto, stranger):
    x = xp.zeros(1, device=auto)
    with pytest.raises(TypeError, match="pyopencl event, got int"):
        x.add_event(3)
    with pytest.raises(ValueError, match="another context"):
        x.add_event(cl.enqueue_marker(stranger))


@pytest.mark.parametrize("key", [np.s_[:], np.s_[1:, ::2], np.s_[::-1, 2], np.s_[2:2]])
def test_a_pyopencl_array_is_shared(auto, key):
    want = A.reshape(4, 6).copy()
    theirs = cla.to_device(auto.queue, want)
    with xp.profile() as p:
        x = xp.asarray(theirs[key])
    assert (p.kernels, p.bytes_to_device, x.device) == (0, 0, auto)
    assert x.strides == want[key].strides or not x.size
    check(x, want[key])
    x += 100
    want[key] += 100
    np.testing.assert_array_equal(theirs.get(), want)
    earlier, copy = x + 1, xp.asarray(theirs[key], copy=True)
    fill(auto.queue, theirs, 0)
    check(earlier, want[key] + 1)
    check(copy, want[key])
    check(x, 0 * want[key])


def test_a_users_context_and_kernel(stranger):
    source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
    kernel = cl.Kernel(cl.Program(stranger.context, source).build(), "twice")
    x = xp.asarray(A, device=stranger)
    theirs = xp.to_pyopencl(x)
    assert theirs.queue == stranger == x.queue
    kernel(stranger, x.shape, None, theirs.data)
    check(x, 2 * A)
    check(xp.asarray(theirs, device=xp.default_device()), 2 * A)
    with pytest.raises(ValueError, match="copy=False"):
        xp.asarray(theirs, device=xp.default_device(), copy=False)


@pytest.mark.parametrize("through", ["events", "queue"])
@pytest.mark.parametrize("direction", ["import", "export"])
def test_pyopencls_work_is_waited_for(auto, side, direction, through):
    if direction == "import":
        theirs = cla.to_device(side, A)
        theirs = theirs.with_queue(None) if through == "events" else theirs
        x = xp.asarray(theirs, device=auto)
    else:
        x = xp.asarray(A, device=auto)
        theirs = xp.to_pyopencl(x)
    queue = side if through == "events" else theirs.queue
    (x + 1).finish()
    with timed_gate(side.context) as event:
        written = fill(queue, theirs, 7, [event])
        if through == "events":
            theirs[1:].add_event(written)
        check(x + 1, [8] * 24, "int32")


def test_work_queued_through_a_dead_export_is_waited_for(auto, side):
    x = xp.asarray(A, device=auto)
    (x + 1).finish()
    theirs = xp.to_pyopencl(x)
    # If queued work looks like a mapping, the sharing lasts, and the operation waits at the call.
    holding = timed_gate if auto._backend.quirks.hides_mappings else gate
    with holding(side.context) as event:
        theirs.add_event(fill(side, theirs, 7, [event]))
        del theirs
        result = started(x + 1)
    check(result, [8] * 24, "int32")


def test_the_lease_lasts_as_long_as_any_view(auto):
    x = xp.asarray(A, device=auto) + 1
    earlier = x + 1
    theirs = xp.to_pyopencl(x[2:])
    assert xp.asarray(theirs)._storage is x._storage
    assert xp.asarray(theirs.view("uint32"))._storage is x.view("uint32")._storage
    part = theirs[:4]
    del theirs
    assert not defers(x)
    part += part
    x[2] += 1
    assert part.get().tolist() == [7, 8, 10, 12]
    del part
    assert defers(x)
    check(earlier, A + 2)


def test_an_export_keeps_its_memory(auto):
    theirs = xp.to_pyopencl(xp.asarray(A, device=auto).reshape(4, 6).T)
    xp.asarray(-A, device=auto).finish()
    np.testing.assert_array_equal(theirs.get(), A.reshape(4, 6).T)
    assert xp.to_pyopencl(xp.zeros((0, 2), device=auto)).shape == (0, 2)


def test_a_read_only_array_is_exported_as_a_copy(auto):
    x = xp.asarray(A, device=auto)
    fill(auto.queue, xp.to_pyopencl(xp.broadcast_to(x, (2, 24))), 0)
    check(x, A)


def test_two_imports_of_one_buffer_overlap(auto):
    theirs = cla.to_device(
        auto.queue, A, allocator=tools.MemoryPool(tools.ImmediateAllocator(auto.queue))
    )
    x, y = xp.asarray(theirs), xp.asarray(theirs[::-1])
    x[...] = y
    with x.map_to_host() as mapped:
        mapped[0] = 99
        assert y[-1].item() == 99
    assert theirs.get().tolist() == [99, *A[-2::-1]]


def test_vectors_and_misaligned_elements(auto):
    host = np.arange(12, dtype="float32")
    theirs = cla.to_device(auto.queue, host.view(cltypes.float4))
    check(xp.asarray(theirs)["y"], host[1::4])
    odd = cla.Array(auto.queue, (3,), "int32", data=theirs.data, offset=2)
    check(xp.asarray(odd), np.frombuffer(host, "int32", 3, 2))
    with pytest.raises(ValueError, match="misaligned"):
        xp.asarray(odd, copy=False)
    with pytest.raises(ValueError, match="bytes 0 to 52 of a buffer that has 48"):
        xp.asarray(cla.Array(auto.queue, (13,), "int32", data=theirs.data))


def test_a_read_only_buffer_and_an_array_without_a_queue():
    queue = xp.default_device().queue
    flags = cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR
    buffer = cl.Buffer(queue.context, flags, hostbuf=A)
    x = xp.asarray(cla.Array(queue.context, A.shape, A.dtype, data=buffer))
    assert x.device == xp.default_device() and not x.flags.writeable
    check(x, A)


def test_shared_virtual_memory_is_refused(auto):
    pointer = cl.SVM(np.zeros(4, "int32"))
    with pytest.raises(TypeError, match="shared virtual memory"):
        xp.asarray(cla.Array(auto.queue, (4,), "int32", data=pointer))


def test_a_pyopencl_array_as_an_operand_is_named():
    x = xp.asarray(A)
    theirs = cla.to_device(x.queue, A)
    for call in (lambda: x + theirs, lambda: theirs * x, lambda: xp.sum(theirs)):
        with pytest.raises(TypeError, match="got a pyopencl array; convert it"):
            call()
