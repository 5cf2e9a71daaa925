import gc
import itertools

import numpy as np
import pyopencl as cl
import pytest

import clxp as xp
from clxp._planner import policy
from clxp._runtime import kernel
from clxp._runtime.transfer import Transfers
from tests.conftest import new_device
from tests.faults.scenarios import OPERATIONS, State, outcomes
from tests.support import bytes_per_mapping


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_refusal_at_any_allocation_changes_nothing(auto, monkeypatch, name):
    monkeypatch.setattr(policy, "CHEAP_COPY_BYTES", 0)
    monkeypatch.setattr(auto._backend, "reclaim", lambda: None)
    pool, (before, after) = xp.memory_pool(auto), outcomes(OPERATIONS[name], 64)
    gc.collect()  # Garbage that goes later would make room.
    for room in itertools.count(0, 128):
        state, error = State(64, auto), None
        pool.limit = pool.used_bytes + room
        try:
            OPERATIONS[name](xp, state)
        except MemoryError as refusal:
            error = refusal  # Its traceback keeps the half-made nodes alive.
        finally:
            pool.limit = None
        # A write never fails. The kernel that it leaves for a later read may.
        assert np.array_equal(state.go_on(), before if error and name == "scatter" else after)
        if error is None:
            break
    # A write is deferred, and needs no memory yet.
    assert (room == 0) == (name in ("update", "strided write", "overlapping write", "one element"))


@pytest.mark.parametrize("call", ["enqueue_nd_range_kernel", "enqueue_copy"])
def test_a_late_failure_frees_every_pool_and_is_retried(auto, monkeypatch, call):
    real, failures = getattr(cl, call), [MemoryError()]
    code = cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE

    def failing(*arguments, **options):
        if failures and failures.pop():
            raise cl.MemoryError(cl._cl._ErrorRecord(msg="full", code=code, routine=call))
        return real(*arguments, **options)

    # Where a direct launch fails, pyopencl is asked next.
    monkeypatch.setattr(kernel, "_profiles", lambda: True)
    x = xp.asarray([1, 2], dtype="int32", device=auto)
    xp.empty(1 << 20, device=auto, usm_type="shared")
    monkeypatch.setattr(cl, call, failing)
    assert (x * 2).tolist() == [2, 4] and not failures
    assert xp.memory_pool(auto, "shared").held_bytes < 1 << 20
    failures += [True, True]
    pending = x * 3
    with pytest.raises(MemoryError, match=r"cannot .* bytes on .* bytes in use"):
        pending.tolist()
    assert pending.tolist() == [3, 6]


def copied_async(x):
    host = np.zeros(x.shape, x.dtype)
    xp.copy_async(host, x).wait()
    return host


def mapped(x):
    with x.map_to_host() as view:
        return view.copy()


@pytest.mark.parametrize(
    ("call", "use"),
    [
        ("enqueue_copy", copied_async),
        ("enqueue_map_buffer", mapped),
        ("enqueue_copy", lambda x: xp.fft.ifft(xp.fft.fft(x)).real.finish()),
    ],
    ids=["copy_async", "mapping", "FFT table"],
)
def test_every_command_is_retried(monkeypatch, call, use):
    device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    values = np.arange(1 << 17, dtype="float32")
    x = xp.asarray(values, device=device, usm_type="shared")
    mapped(x)  # The first mapping also tries out the driver.
    if bytes_per_mapping(x):
        call = "enqueue_copy"
    real, failures = getattr(cl, call), [MemoryError()]

    def failing(*arguments, **options):
        if failures:
            raise failures.pop()
        return real(*arguments, **options)

    monkeypatch.setattr(cl, call, failing)
    result = use(x)
    assert not failures
    np.testing.assert_allclose(np.asarray(result), values, atol=0.1)


def out_of_resources(*arguments, **options):
    code = cl.status_code.OUT_OF_RESOURCES
    raise cl.RuntimeError(cl._cl._ErrorRecord(msg="full", code=code, routine="any"))


def test_a_timed_kernel_that_is_queued_does_not_run_again(auto, monkeypatch, tmp_path):
    x = xp.zeros(1 << 20, dtype="int32", device=auto).finish()
    monkeypatch.setattr(cl, "enqueue_barrier", out_of_resources)
    with xp.profile(trace=tmp_path / "trace.json"):
        x[:1000] += 1
        x.finish()
    assert int(xp.sum(x)) == 1000


def test_a_retry_does_not_hide_the_failure_of_earlier_work(monkeypatch):
    x = xp.zeros(1 << 20, dtype="int32", device=new_device(CLXP_FUSION="auto")).finish()
    monkeypatch.setattr(x.device._backend, "next_checkpoint", 0)
    monkeypatch.setattr(x.device._backend, "checkpoint", out_of_resources)
    x[5] += 1
    with pytest.raises(cl.RuntimeError, match="OUT_OF_RESOURCES"):
        x.finish()
    monkeypatch.undo()
    assert int(x[5]) == 1


def test_a_request_above_the_largest_buffer(auto):
    pool = auto._backend.pools["device"]
    with pytest.raises(MemoryError, match=f"{pool._largest + 1:,} bytes .* largest buffer"):
        pool.allocate(pool._largest + 1)


def test_a_buffer_near_the_largest_is_not_rounded_up(auto, monkeypatch):
    monkeypatch.setattr(auto._backend.pools["device"], "_largest_pooled", 1000)
    x = xp.asarray(np.arange(1001, dtype="uint8"), device=auto)
    assert x._storage.node.buffer.size == 1001 and int(x[1000]) == 1000 % 256
    gc.collect()
    used = xp.memory_pool(auto).used_bytes
    del x
    assert xp.memory_pool(auto).used_bytes == used - 1001


def test_the_memory_for_reading_an_element_is_asked_for_again(monkeypatch):
    x = xp.asarray([7, 8], dtype="int32", device=new_device(CLXP_FUSION="auto")) + 1
    x.finish()
    real, failures = Transfers.pinned, [MemoryError()]

    def failing(*arguments):
        if failures:
            raise failures.pop()
        return real(*arguments)

    monkeypatch.setattr(Transfers, "pinned", failing)
    assert int(x[1]) == 9 and not failures
