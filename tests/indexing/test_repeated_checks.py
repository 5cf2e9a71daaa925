"""An index array is checked once, and again whenever it may have changed."""

import itertools
import weakref

import numpy as np
import pytest

import clxp as xp
from clxp._indexing import bounds
from clxp._indexing.uploads import uploaded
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


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except IndexError:
        return None


def same_outcome(x, a, key, host):
    got, want = outcome(x.__getitem__, key), outcome(a.__getitem__, host)
    assert (got is None) == (want is None), host
    if want is not None:
        check(got, want)


@pytest.mark.parametrize("stored", [True, False])
@pytest.mark.parametrize("length", [1, 2, 3, 6])
def test_neighbours_of_checked_indices(auto, stored, length):
    a = np.arange(length * 9).reshape(length, 9)
    x, j = xp.asarray(a, device=auto), xp.asarray([0, 3], device=auto)
    for pair in itertools.product(range(-length, length), repeat=2):
        host = np.array(pair)
        i = xp.asarray(host, device=auto) if stored else xp.asarray(host, device=auto) | 0
        for shift in (0, 1, -1, 2, 3, -2):
            same_outcome(x, a, (i + shift if shift else i, j), (host + shift, [0, 3]))


STEPS = [
    lambda ns, i, n: i + n,
    lambda ns, i, n: n - i,
    lambda ns, i, n: i * n,
    lambda ns, i, n: i * 64 * 2,
    lambda ns, i, n: i % (n or 1),
    lambda ns, i, n: ns.minimum(i, n),
    lambda ns, i, n: ns.maximum(i, n),
    lambda ns, i, n: i + i[::-1],
    lambda ns, i, n: i * i,
    lambda ns, i, n: i[1:] - i[:1],
    lambda ns, i, n: i[::-1],
    lambda ns, i, n: ns.astype(i, ns.int8),
    lambda ns, i, n: ns.astype(ns.astype(i, ns.uint8), ns.int16),
]


def test_the_bounds_of_computed_indices(rng, auto):
    a = np.arange(40) * 3
    with xp.use_device(auto):
        x = xp.asarray(a)
        for _ in range(400):
            if rng.random() < 0.5:
                start, step = int(rng.integers(-9, 9)), int(rng.choice([-2, 1, 3]))
                host, i = (ns.arange(start, start + 6 * step, step) for ns in (np, xp))
            else:
                x[i := xp.asarray(host := rng.integers(rng.choice([-40, 0]), 40, 6))]
            for number in rng.integers(0, len(STEPS), rng.integers(1, 5)):
                n = int(rng.integers(-7, 8))
                host, i = STEPS[number](np, host, n), STEPS[number](xp, i, n)
            same_outcome(x, a, i, host)


def test_a_neighbour_has_the_bounds_of_the_values_that_it_was_made_from(x):
    i = xp.asarray([3, 3], device=x.device)
    early = i + 1
    i[:] = 0
    x[i]
    with pytest.raises(IndexError, match="index 4 "):
        x[early]
    xp.put(i, [0], 3)
    with pytest.raises(IndexError, match="index 4 "):
        x[i + 1]


def test_one_array_for_two_axes(auto):
    x, i = xp.zeros((3, 9), device=auto), xp.asarray([1, 2], device=auto)
    with xp.profile() as p:
        x[i, i]
    assert p.bytes_to_host == 8
    with pytest.raises(IndexError, match=r"index 3 .* axis 1"):
        x.T[i + 1, i + 1]


@pytest.mark.parametrize("bad", range(4))
def test_each_of_many_arrays_is_checked(auto, bad):
    key = [xp.asarray([[0, 1], [1, 1 + (axis == bad)]], device=auto) for axis in range(4)]
    with pytest.raises(IndexError, match=f"index 2 .* axis {bad}"):
        xp.zeros((2,) * 4, device=auto)[tuple(key)]


def test_a_gather_that_is_repeated_follows_its_views(auto):
    a, host = np.arange(120).reshape(4, 5, 6), np.array([[0, -1, 2], [3, 3, -4], [1, 0, 0]])
    x, i = xp.asarray(a, device=auto), xp.asarray(host, device=auto)
    for n, row in [*itertools.product(range(4), range(3))] * 2:
        check(x[n][i[row]], a[n][host[row]])
        check(x[n][:, i[row]], a[n][:, host[row]])
        check(x[i[row], :, i[0]], a[host[row], :, host[0]])


VALUES = {
    "its own": lambda ns, x, y, i: x[i] * 2,
    "another length": lambda ns, x, y, i: y[i],
    "the indices": lambda ns, x, y, i: x[i] + i,
    "positions": lambda ns, x, y, i: x[i] + ns.arange(i.size, device=x.device),
    "reversed": lambda ns, x, y, i: (x[i] * 2)[::-1],
    "other indices": lambda ns, x, y, i: x[i[::-1]] + x[i],
    "a scan": lambda ns, x, y, i: ns.cumulative_sum(x[i]),
}


@pytest.mark.parametrize("value", VALUES)
def test_the_last_of_repeated_indices_wins(rng, auto, value):
    """Threads that raced for a place would seldom end with the last value."""
    host = [np.arange(5000), np.arange(6000), rng.integers(-5000, 5000, 200_000)]
    x, y, i = (xp.asarray(v, device=auto) for v in host)
    x[i] = VALUES[value](xp, x, y, i)
    host[0][host[2]] = VALUES[value](np, *host)
    check(x, host[0])


def test_a_numpy_key_is_checked_for_each_axis_and_after_a_change(x):
    key = np.array([0, 3])
    check(x[key], [10, 13], "int64")
    with pytest.raises(IndexError, match="index 3 "):
        x[:3][key]
    key[0] = -5
    with pytest.raises(IndexError, match="index -5 "):
        x[key]


def test_an_upload_dies_with_its_numpy_key(x):
    key = np.array([0, 3])
    storage = weakref.ref(uploaded(key, xp.int64, x)[0]._storage)
    assert storage() is not None
    del key
    assert storage() is None


def test_indices_that_change_during_their_check(x, monkeypatch):
    """So it is if another thread writes to them while this one waits."""
    i, finish = xp.asarray([0, 1], device=x.device), bounds._finish
    monkeypatch.setattr(bounds, "_finish", lambda own: [finish(own), i.__setitem__(0, 4)])
    with pytest.raises(IndexError, match="index 4 "):
        x[i]
    i[0] = 0
    monkeypatch.setattr(bounds, "_finish", lambda own: [finish(own), i.__setitem__(0, 2)])
    check(x[i], [12, 11], "int64")
