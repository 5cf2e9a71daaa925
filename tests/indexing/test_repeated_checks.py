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
