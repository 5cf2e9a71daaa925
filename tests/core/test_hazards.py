"""Programs that once went wrong through a rare turn of the planner or the barrier."""

import sys
import threading

import numpy as np
import pytest

import clxp as xp
from tests.support import check


def test_a_loop_that_keeps_a_history_keeps_few_of_its_states():
    x, history = xp.asarray(np.zeros(1 << 18, "float32")), []
    with xp.profile() as p:
        for _ in range(300):
            x = xp.sin(x) + 1
            history.append(xp.sum(x))
    assert p.peak_bytes < 80 * x.nbytes
    assert float(history[0]) == x.size


def test_a_view_that_meets_some_elements_twice_does_not_pass_for_the_whole(device_with):
    device = device_with(CLXP_FUSION="always")
    sums = xp.sum(xp.asarray(np.arange(8).reshape(4, 2), device=device), axis=1)
    flat = xp.reshape(sums + xp.zeros((3, 4), dtype=xp.int64, device=device), (-1,))
    skewed = xp.reshape(flat[:10], (2, 5))[:, :2] + 1
    del flat
    check(skewed, [[2, 6], [6, 10]])
    check(sums, [1, 5, 9, 13])


def test_an_element_keeps_its_value_while_another_thread_overwrites_its_origin():
    x = xp.asarray(np.zeros(1 << 17, "int32"))
    latest, done = [(0, x[0])], threading.Event()

    def overwrite():
        while not done.is_set():
            x[0] = step = latest[0][0] + 1
            latest[0] = (step, x[0])

    interval, writer = sys.getswitchinterval(), threading.Thread(target=overwrite)
    sys.setswitchinterval(1e-5)
    writer.start()
    try:
        for _ in range(2000):
            step, element = latest[0]
            assert int(element) == step
    finally:
        done.set()
        writer.join()
        sys.setswitchinterval(interval)


def test_host_memory_that_repeats_is_not_shared_for_writing():
    repeating = np.lib.stride_tricks.as_strided(np.zeros(4, "float32"), (3, 4), (0, 4))
    # A GPU refuses to share it at all.
    with pytest.raises(ValueError, match=r"read-only|host memory"):
        xp.asarray(repeating, copy=False).__itruediv__(xp.ones((3, 4), dtype=xp.float32))


def test_a_mask_from_the_sign_of_nan_is_counted_and_followed_alike(cold_device):
    def pick(values):
        values = xp.asarray(np.asarray(values, "float32"), device=cold_device)
        ones = xp.asarray(np.ones(values.size, "float32"), device=cold_device)
        return xp.arange(values.size, device=cold_device)[xp.signbit(ones - (-values))].tolist()

    assert pick(np.ones(70_000)) == []
    assert pick([-np.nan] * 8) in ([], list(range(8)))
    assert pick([-3] + [np.nan] * 7) in ([0], list(range(8)))


def test_the_order_of_a_scan_does_not_depend_on_how_fused_operands_merge(rng):
    a = xp.asarray((1 + rng.normal(size=(2000, 4, 20)) * 1e-3).astype("float32"))
    b = xp.asarray(np.ones((4, 1), "float32"))
    stored = xp.cumulative_prod((a * b).finish(), axis=0)
    check(xp.cumulative_prod(a * b, axis=0), xp.asnumpy(stored))


def test_a_product_of_one_complex_term_is_that_term():
    terms = np.array([[complex(np.inf, 1)], [1e20 + 1e-20j]], "complex64")
    check(xp.cumulative_prod(xp.asarray(terms), axis=1), terms)
