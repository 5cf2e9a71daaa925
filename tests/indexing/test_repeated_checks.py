"""An index array is checked once, and again whenever it may have changed."""

import weakref

import numpy as np
import pytest

import clxp as xp
from tests.support import check


@pytest.fixture
def x(auto):
    return xp.asarray([10, 11, 12, 13], device=auto)


@pytest.fixture
def indices(x):
    """Indices that have passed a check."""
    indices = xp.asarray([3, -4, 1], device=x.device)
    check(x[indices], [13, 10, 11], "int64")
    return indices


def test_unchanged_indices_cost_no_second_check(x, indices):
    with xp.profile() as p:
        taken = xp.take(x, indices).finish()
    assert p.bytes_to_host == 0
    check(taken, [13, 10, 11], "int64")


@pytest.mark.parametrize("mode", ["wrap", "clip"])
def test_confined_indices_need_no_check(x, mode):
    far = np.array([-(2**63), 2**63 - 1, -5])
    indices = xp.asarray(far, device=x.device)
    with xp.profile() as p:
        taken = xp.take(x, indices, mode=mode).finish()
    assert p.bytes_to_host == 0
    check(taken, 10 + (far % 4 if mode == "wrap" else far.clip(0, 3)))


def test_a_check_holds_only_for_its_view_and_for_axes_as_long(x, indices):
    check(x[:2][indices[2:]], [11], "int64")
    for shorter, view in [(x[:3], indices), (x[:2], indices[:1]), (x[:1], indices[2:])] * 2:
        with pytest.raises(IndexError):
            shorter[view]


def on_the_host(indices):
    with indices.map_to_host() as a:
        a[0] = 4


WRITES = {
    "element": lambda i: i.__setitem__(0, 4),
    "slice": lambda i: i[:2].__iadd__(1),
    "whole": lambda i: xp.add(i, 1, out=i),
    "scatter": lambda i: xp.put(i, [0], 4),
    "other dtype": lambda i: i.view(xp.int32).__setitem__(0, 4),
    "mapping": on_the_host,
}


@pytest.mark.parametrize("write", WRITES)
def test_a_write_brings_a_new_check(x, indices, write):
    pending = x[indices]
    WRITES[write](indices)
    with pytest.raises(IndexError, match="index 4 "):
        x[indices.finish()]
    check(pending, [13, 10, 11], "int64")


def test_indices_that_the_host_can_see_are_always_checked(x, indices):
    with indices.map_to_host() as a:
        check(x[indices], [13, 10, 11], "int64")
        a[0] = 4
        with pytest.raises(IndexError, match="index 4 "):
            x[indices]


def test_a_check_keeps_no_indices_alive(x):
    indices = xp.asarray([0], device=x.device)
    storage = weakref.ref(indices._storage)
    x[indices].finish()
    del indices
    assert storage() is None


def test_pending_indices_are_checked_once_and_again_after_a_write(x, indices):
    pending = indices - 0
    x[pending]
    with xp.profile() as p:
        check(x[pending], [13, 10, 11], "int64")
    assert p.bytes_to_host == 24
    pending += 1
    with pytest.raises(IndexError, match="index 4 "):
        x[pending]


def test_the_indices_of_nonzero_are_checked_for_a_shorter_axis(x):
    (found,) = xp.nonzero(x > 11)
    with pytest.raises(IndexError, match="index 3 "):
        x[:3][found]


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("n", [2, 17, 1025, 70_001])
def test_indices_that_nearly_increase_may_repeat(device_with, style, n):
    def keys(ns):
        for place in {1, min(16, n - 1), min(1024, n - 1), n - 1}:
            once = np.arange(n)
            once[place] -= 1
            yield ns.asarray(once)
            yield ns.asarray(once[::-1].copy())[::-1]
        yield ns.asarray(np.arange(n) * 2 - n)
        yield ns.arange(-n, n, 2)
        yield ns.arange(n) * 0
        yield ns.arange(n) & ~1
        yield ns.broadcast_to(ns.asarray([1]), (n,))
        yield np.arange(-n, n, 2)

    with xp.use_device(device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE=style)):
        for host, key in zip(keys(np), keys(xp), strict=True):
            x, want = xp.zeros(n, dtype=xp.int64), np.zeros(n, "int64")
            np.maximum.at(want, host, np.arange(n))
            x[key] = xp.arange(n)
            check(x, want)


def test_increasing_indices_vouch_only_for_their_own_axis(auto):
    rows, columns = np.arange(40)[:, None], np.arange(3000) % 2
    a, values = np.zeros((40, 2), "int64"), np.arange(120_000).reshape(40, -1)
    x, *key = (xp.asarray(v, device=auto) for v in (a, rows, columns))
    x[tuple(key)] = xp.asarray(values, device=auto)
    check(x, values[:, -2:])


def test_indices_that_were_increasing_may_come_to_repeat(auto):
    x, key = xp.zeros(70_001, dtype=xp.int64, device=auto), xp.arange(70_001, device=auto)
    x[key] = key + 1
    key[1:] = 1
    x[key] = -xp.arange(70_001, device=auto)
    check(x[:3], [0, -70_000, 3], "int64")


@pytest.mark.parametrize("bad", [0, 1])
def test_arrays_that_broadcast_far_are_all_checked(auto, bad):
    key = [np.zeros((2000, 1), "int32"), np.zeros(2000, "uint8")]
    key[bad][-1] = 5
    with pytest.raises(IndexError, match=f"index 5 .* axis {bad}"):
        xp.zeros((5, 5), device=auto)[tuple(xp.asarray(k, device=auto) for k in key)]
