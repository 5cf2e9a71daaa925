"""`moveaxis`, `unstack` and the broadcasting functions, none of which copies."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import LAYOUTS, check, laid_out, laid_out_with_bases, sample

SHAPE = (2, 3, 4, 5)


@pytest.mark.parametrize(
    "source, destination",
    [(0, -1), (-1, 0), (1, 2), (2, 2), ((0, 1), (-1, -2)), ((3, 0, 1), (1, 2, 0)), ((), ())],
    ids=str,
)
def test_moveaxis_gives_a_view(rng, auto, source, destination):
    for layout in LAYOUTS:
        a, x, host_base, base = laid_out_with_bases(sample(rng, SHAPE, "int32"), layout, auto)
        want, got = np.moveaxis(a, source, destination), xp.moveaxis(x, source, destination)
        check(got, want, note=layout)
        assert got.strides == want.strides, layout
        want[0, ...] = got[0, ...] = 5
        check(base, host_base, note=layout)


@pytest.mark.parametrize(
    "source, destination, error",
    [
        *[(4, 0, AxisError), (0, -5, AxisError), ((0, 1), (2,), ValueError)],
        *[((0, -4), (1, 2), ValueError), ((0, 1), (3, -1), ValueError)],
    ],
    ids=str,
)
def test_moveaxis_refuses_bad_axes(source, destination, error):
    with pytest.raises(error):
        xp.moveaxis(xp.ones(SHAPE), source, destination)


@pytest.mark.parametrize("shape", [(2, 3, 4), (0, 3), (3,)], ids=str)
def test_unstack(rng, auto, shape):
    a, x = laid_out(sample(rng, shape, "int32"), "reversed", auto)
    for axis in range(-a.ndim, a.ndim):
        parts = xp.unstack(x, axis=axis)
        assert type(parts) is tuple
        for got, want in zip(parts, np.unstack(a, axis=axis), strict=True):
            check(got, want)


def test_unstack_gives_views():
    x = xp.asarray([[1, 2], [3, 4]])
    (top, _), (_, right) = xp.unstack(x), xp.unstack(x, axis=1)
    top[...] = 0
    check(right, [0, 4], "int64")
    check(x, [[0, 0], [3, 4]], "int64")


def test_unstack_refuses_bad_axes():
    with pytest.raises(AxisError):
        xp.unstack(xp.ones((2, 3)), axis=2)
    with pytest.raises(ValueError):
        xp.unstack(xp.ones(()))


@pytest.mark.parametrize(
    "shapes",
    [[], [()], [(2, 3)], [(3, 1), (4,)], [(), (2, 1, 1), (3, 1), (4,)], [(1, 0), (3, 1)]],
    ids=str,
)
def test_broadcasting(rng, auto, shapes):
    assert xp.broadcast_shapes(*shapes) == np.broadcast_shapes(*shapes)
    dtypes = ["int8", "float32", "bool", "uint64"]
    hosts = [sample(rng, shape, dtype) for shape, dtype in zip(shapes, dtypes, strict=False)]
    results = xp.broadcast_arrays(*[xp.asarray(a, device=auto) for a in hosts])
    assert type(results) is tuple
    for got, want in zip(results, np.broadcast_arrays(*hosts), strict=True):
        check(got, want)


def test_broadcast_arrays_gives_read_only_views():
    column, row = xp.asarray([[1], [2]]), xp.asarray([3, 4, 5])
    views = xp.broadcast_arrays(column, row)
    column[0, 0] = row[2] = 9
    check(views[0], [[9] * 3, [2] * 3], "int64")
    check(views[1], [[3, 4, 9]] * 2, "int64")
    for view in views:
        assert not view.flags.writeable
        with pytest.raises(ValueError):
            view[...] = 0


@pytest.mark.parametrize("shapes", [[(2,), (3,)], [(0,), (2,)], [(2, 1), (3,), (4, 3)]], ids=str)
def test_shapes_that_do_not_broadcast(shapes):
    with pytest.raises(ValueError):
        xp.broadcast_shapes(*shapes)
    with pytest.raises(ValueError):
        xp.broadcast_arrays(*map(xp.ones, shapes))


def test_broadcast_shapes_refuses_a_negative_length():
    with pytest.raises(ValueError):
        xp.broadcast_shapes((-1,), (1,))
