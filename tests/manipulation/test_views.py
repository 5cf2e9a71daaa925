"""The functions that give views: their values, their strides and the memory that they share."""

import numpy as np
import pytest
from numpy.exceptions import AxisError

import clxp as xp
from tests.support import LAYOUTS, check, laid_out, laid_out_with_bases, sample

SHAPE = (4, 1, 3, 2)
VIEWS = {
    "permute_dims": lambda ns, x: ns.permute_dims(x, (2, 0, 3, 1)),
    "permute_dims negative": lambda ns, x: ns.permute_dims(x, (-1, 0, -2, 1)),
    "expand_dims": lambda ns, x: ns.expand_dims(x, axis=0),
    "expand_dims last": lambda ns, x: ns.expand_dims(x, -1),
    "expand_dims tuple": lambda ns, x: ns.expand_dims(x, axis=(-1, 0, 3)),
    "squeeze": lambda ns, x: ns.squeeze(x, axis=1),
    "squeeze tuple": lambda ns, x: ns.squeeze(x[1:2, ...], (-3, 0)),
    "flip": lambda ns, x: ns.flip(x),
    "flip one": lambda ns, x: ns.flip(x, axis=-2),
    "flip tuple": lambda ns, x: ns.flip(x, axis=(0, 3)),
    "flip none": lambda ns, x: ns.flip(x, axis=()),
    "T": lambda ns, x: x[:, 0, :, 1].T,
    "mT": lambda ns, x: x.mT,
    "reshape": lambda ns, x: ns.reshape(x, (2, 2, 3, 1, 2)),
}
every_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def steps(x):
    """Return the strides that matter: those of the axes longer than one."""
    return [stride for stride, n in zip(x.strides, x.shape, strict=True) if n > 1]


@every_view
def test_views_share_memory_with_their_base(rng, auto, view):
    for layout in LAYOUTS:
        a, x, host_base, base = laid_out_with_bases(sample(rng, SHAPE, "int32"), layout, auto)
        want, got = view(np, a), view(xp, x)
        check(got, want, note=layout)
        assert steps(got) == steps(want), layout
        values = sample(rng, want.shape, "int32")
        want[...], got[...] = values, xp.asarray(values, device=auto)
        check(base, host_base, note=layout)


@every_view
def test_views_of_a_pending_value(rng, view):
    a = sample(rng, SHAPE, "int32")
    pending, want = xp.asarray(a) + 1, a + 1
    got = view(xp, pending)
    check(got * 2, view(np, want) * 2)
    got[0, ...] = view(np, want)[0, ...] = 5
    check(pending, want)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(-1,), (4, 6), (12, -1), (2, 2, 3, 2), (3, 8), (1, 24)], ids=str)
def test_reshape_copies_only_when_it_must(rng, auto, layout, shape):
    for copy in (None, True, False):
        a, x = laid_out(sample(rng, (4, 3, 2), "int32"), layout, auto)
        if copy is False and not np.shares_memory(a, a.reshape(shape)):
            with pytest.raises(ValueError):
                xp.reshape(x, shape, copy=False)
            continue
        want = a.reshape(shape).copy() if copy else a.reshape(shape)
        got = xp.reshape(x, shape, copy=copy)
        check(got, want)
        got[...] = want[...] = 0
        check(x, a)


@pytest.mark.parametrize(
    "old, new", [((), (1, 1)), ((1, 1), ()), ((), (-1,)), ((0, 3), (3, 0, 5)), ((0, 3), (-1, 2))]
)
def test_reshape_of_scalars_and_empty_arrays(old, new):
    a = np.ones(old, "int8")
    check(xp.reshape(xp.asarray(a), new), a.reshape(new))


@pytest.mark.parametrize("n", [4, 300])
def test_reshape_of_a_pending_broadcast(rng, n):
    a, b = sample(rng, (n, 1), "int32"), sample(rng, n + 2, "int32")
    for shape in [(-1,), (n + 2, n), (2, n // 2, n + 2)]:
        got = xp.reshape(xp.asarray(a) - xp.asarray(b), shape)
        check(got[::-1, ...] + 1, (a - b).reshape(shape)[::-1] + 1)


@pytest.mark.parametrize(
    "old, new", [((), (2, 3)), ((3,), (2, 3)), ((3, 1), (2, 3, 4)), ((1,), (0,)), ((2,), (2,))]
)
def test_broadcast_to(rng, old, new):
    a = sample(rng, old, "int16")
    x = xp.asarray(a)
    view = xp.broadcast_to(x, new)
    check(view, np.broadcast_to(a, new))
    x[...] = 3
    check(view, np.full(new, 3, "int16"))


def test_a_broadcast_and_its_views_are_read_only():
    x = xp.broadcast_to(xp.asarray([1, 2, 3]), (2, 3))
    for view in (x, x.T, x[0, :], xp.flip(x)):
        assert not view.flags.writeable
        with pytest.raises(ValueError):
            view[...] = 0
        with pytest.raises(ValueError):
            view += 1
    for result in (x + 0, xp.reshape(x, (6,)), xp.asarray(x, copy=True)):
        assert result.flags.writeable
    check(x, [[1, 2, 3]] * 2, "int64")


@pytest.mark.parametrize(
    "name, argument, error",
    [
        *[("reshape", shape, ValueError) for shape in [(5,), (-1, 4), (-1, -1), (-2, -3), (0, -1)]],
        ("reshape", (6,) + (1,) * 32, ValueError),
        ("reshape", (1.5, 4), TypeError),
        *[("permute_dims", axes, ValueError) for axes in [(0, 1), (0, 1, 1)]],
        ("permute_dims", (0, 1, 3), AxisError),
        *[("broadcast_to", shape, ValueError) for shape in [(3,), (2, 1, 1), (4, 1, 3)]],
        ("broadcast_to", (2, -1, 3), ValueError),
        *[("expand_dims", axis, AxisError) for axis in [4, -5, (0, 5)]],
        ("expand_dims", (0, -5), ValueError),
        *[("squeeze", axis, ValueError) for axis in [0, (1, 2), (1, 1)]],
        ("squeeze", 3, AxisError),
    ],
    ids=str,
)
def test_bad_arguments(name, argument, error):
    x = xp.ones((2, 1, 3))
    with pytest.raises(error):
        getattr(xp, name)(x, argument)


def test_flip_refuses_a_bad_axis():
    with pytest.raises(AxisError):
        xp.flip(xp.ones((2, 3)), axis=2)


@pytest.mark.parametrize("ndim", [0, 1])
def test_a_matrix_transpose_needs_matrices(ndim):
    with pytest.raises(ValueError):
        _ = xp.ones((2,) * ndim).mT


@pytest.mark.parametrize("shape", [(), (2,), (2, 3, 4)], ids=str)
def test_a_transpose_reverses_any_number_of_axes(rng, shape):
    a = rng.integers(0, 99, shape, "int32")
    check(xp.asarray(a).T, a.T)
