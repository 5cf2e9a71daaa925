import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pyopencl as cl
import pytest

import clxp as xp
from clxp._runtime.lock import LOCK
from tests.process import output_of


def test_eight_threads_share_arrays(auto):
    base, total, own = (xp.asarray(np.arange(64, dtype="int32"), device=auto) for _ in range(3))
    pending = base * 2

    def work(number):
        for _ in range(100):
            xp.add(total, pending, out=total)
            own[8 * number : 8 * number + 8] += 1
            assert (pending * number).tolist() == [2 * number * k for k in range(64)]

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))
    assert total.tolist() == [1601 * k for k in range(64)]
    assert own.tolist() == list(range(100, 164))


@pytest.mark.parametrize("size", [500, 50_000, 5_000_000])
def test_a_discrete_devices_copies_are_queued_one_at_a_time_and_never_block(
    cold_device, monkeypatch, size
):
    copy, queuing, most = cl.enqueue_copy, [], []

    def slow_copy(*args, **kwargs):
        queuing.append(None)
        time.sleep(0.002)
        most.append((len(queuing), kwargs.get("is_blocking")))
        event = copy(*args, **kwargs)
        queuing.pop()
        return event

    def there_and_back(number):
        host = np.arange(size, dtype="int32") + number
        with LOCK if number % 2 else nullcontext():
            return np.array_equal(xp.asnumpy(xp.asarray(host, device=cold_device)), host)

    monkeypatch.setattr(cold_device._backend.transfers, "_staged", True)
    monkeypatch.setattr(cl, "enqueue_copy", slow_copy)
    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(there_and_back, range(8)))
    assert set(most) == {(1, False)}


def test_exit_with_work_queued_before_and_during_it():
    script = """
        import atexit
        def work():
            for _ in range(50):
                x.__iadd__(1)
            print("queued")
        atexit.register(work)
        import numpy as np, clxp as xp
        x = xp.asarray(np.zeros(1 << 20, "int32"))
        work()
    """
    assert output_of(script).split() == ["queued"] * 2


def test_large_copies_during_exit():
    script = """
        import atexit
        import numpy as np, clxp as xp
        host = np.arange(10**7)
        atexit.register(lambda: print(np.array_equal(xp.asnumpy(xp.asarray(host)), host)))
    """
    assert output_of(script) == "True"


def test_a_kernel_on_mapped_memory_hands_back_the_buffer_and_the_lock(auto):
    x = xp.asarray(np.arange(64, dtype="int32"), device=auto)
    with x.map_to_host() as view, ThreadPoolExecutor(1) as threads:
        for first in (99, -1):
            view[0] = first
            assert xp.sort(x).tolist() == sorted(view)
            assert not LOCK.is_owned()
            threads.submit(x.__setitem__, 1, first).result()
            assert view[1] == first
