"""A device on a user's queue lives for as long as it can be used, and no longer."""

import gc
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

import clxp as xp
from clxp._runtime.programs import Compiler
from tests.process import run_python
from tests.queues import gate
from tests.support import check

A = np.arange(1, 17, dtype="float32")
KEY, MASK = np.array([1, 2]), A > 3
TWICE = xp.ElementwiseKernel("T x", "T y", "y = 2 * x", "twice")


def new_queue():
    queue = xp.default_device().queue
    return cl.CommandQueue(queue.context, queue.device)


def watched(queue):
    """Return a weak reference to what has the pools, programs and queue of a queue's device."""
    return weakref.ref(xp.Device(queue)._backend)


def written(x):
    x[1:] += 1
    return x


def mapped(x):
    with x.map_to_host() as view:
        view[0] = 0
    return x


USES = {
    "elementwise": lambda x: xp.where(x > 1, 2 * -x, x + x),
    "creation": lambda x: xp.ones_like(x, usm_type="shared") + xp.arange(16, device=x.device),
    "copy": lambda x: x.astype(xp.int32).view(xp.uint32),
    "replayed": lambda x: xp.sum(xp.roll(x, 1)),
    "write": written,
    "indexing": lambda x: x[xp.asarray([1, 2], device=x.device)],
    "NumPy indices that live on": lambda x: x[KEY],
    "NumPy mask that lives on": lambda x: x[MASK],
    "routine": lambda x: xp.sort(x),
    "product": lambda x: x.reshape(4, 4) @ x.reshape(4, 4),
    "tables": lambda x: xp.fft.fft(x),
    "random": lambda x: xp.random.default_rng(0, device=x.device).random(4, dtype=xp.float32),
    "mapping": mapped,
    "user's kernel": TWICE,
}


@pytest.mark.parametrize("use", USES)
def test_a_device_goes_with_its_queue_and_its_arrays(use):
    queue = new_queue()
    backend, result = watched(queue), USES[use](xp.asarray(A, device=queue))
    del queue
    gc.collect()
    assert result.device is xp.Device(result.queue) is backend().device
    assert xp.asnumpy(result).shape == result.shape
    del result
    gc.collect()
    assert backend() is None


def test_the_queue_itself_is_released():
    queue = new_queue()
    witness = cl.CommandQueue.from_int_ptr(queue.int_ptr)
    # PoCL counts the last command too.
    cl.enqueue_marker(queue).wait()
    with_the_users = witness.reference_count
    check(xp.asarray(A, device=queue) + 1, A + 1)
    del queue
    gc.collect()
    xp.asarray(A).finish()
    witness.finish()
    xp.asarray(A).finish()
    assert witness.reference_count < with_the_users


def test_an_array_elsewhere_does_not_keep_the_devices_that_shared_it():
    x, queue = xp.asarray(A), new_queue()
    backend = watched(queue)
    check(x.to_device(queue) + 1, A + 1)
    imported = xp.asarray(cla.to_device(queue, A), device=x.device)
    del queue
    gc.collect()
    assert backend() is None
    check(written(x) - imported, [0] + [1] * 15, "float32")


def test_an_array_forgets_the_queues_that_are_done_with_it():
    x = xp.asarray(A)
    for _ in range(8):
        x.to_device(new_queue()).finish()
    aliases = x._storage.node.alias_set
    assert len(aliases.queues) == 2 and len(aliases.reads) < 4


def test_a_write_waits_for_the_read_of_a_queue_that_is_forgotten():
    x, queue = xp.asarray(A), new_queue()
    check(x.to_device(queue) + 1, A + 1)
    written(xp.asarray(A)).finish()
    with gate(queue.context) as event:
        cl.enqueue_barrier(queue, wait_for=[event])
        result = x.to_device(queue) + 1
        assert result.events
        x.view(xp.int32)
        assert written(x).events
    check(result, A + 1)


@pytest.mark.parametrize("held", ["queue", "second handle", "context"])
def test_kernels_last_while_the_user_has_the_queue(held, monkeypatch):
    context = cl.Context([xp.default_device().queue.device])
    queue = cl.CommandQueue(context)
    if held == "second handle":
        first, queue = xp.Device(queue), cl.CommandQueue.from_int_ptr(queue.int_ptr)
        assert xp.Device(queue) is first
        del first
    source = cla.to_device(queue, A).with_queue(None) if held == "context" else A
    device = None if held == "context" else queue
    check(xp.asarray(source, device=device) + 1, A + 1)
    monkeypatch.setattr(Compiler, "build", lambda *_: pytest.fail("a kernel was built again"))
    gc.collect()
    check(xp.asarray(source, device=device) + 1, A + 1)


def test_a_device_that_clxp_opened_in_a_users_context_goes_with_it():
    context = cl.Context([xp.default_device().queue.device])
    x = xp.asarray(cla.Array(context, A.shape, A.dtype))
    backend = watched(x.queue)
    del x, context
    gc.collect()
    assert backend() is None


def test_dropped_devices_do_not_pile_up_between_collections():
    living = sum(isinstance(own, xp.Device) for own in gc.get_objects())
    gc.disable()
    try:
        backends = [watched(new_queue()) for _ in range(4 * living + 8)]
        assert sum(backend() is not None for backend in backends) <= living + 3
    finally:
        gc.enable()


def test_a_device_may_go_while_its_queue_has_work():
    process = run_python(
        """
        import gc, signal, weakref, numpy as np, pyopencl as cl, clxp as xp
        getattr(signal, "alarm", int)(30)
        context = cl.Context([xp.default_device().queue.device])
        queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
        (xp.asarray(np.ones(8, "int32"), device=queue) + 1).finish()
        cl.enqueue_barrier(queue, wait_for=[gate])
        result, backend = np.zeros(8, "int32"), weakref.ref(xp.Device(queue)._backend)
        done = xp.copy_async(result, xp.asarray(np.ones(8, "int32"), device=queue) + 1)
        del queue, context
        gc.collect()
        gate.set_status(cl.command_execution_status.COMPLETE)
        done.wait()
        print(backend(), result.sum())
        """
    )
    assert (process.returncode, process.stdout.strip(), process.stderr) == (0, "None 16", "")
