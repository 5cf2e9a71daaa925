import numpy as np
import pytest
from numpy.testing import assert_allclose

import clxp as xp
from tests.support import COMPLEX, FLOAT, INF, check, laid_out, narrow, sample


def close(x, want):
    want = np.asarray(want)
    assert (x.shape, x.dtype) == (want.shape, narrow(want.dtype))
    tolerance = 200 * np.finfo(x.dtype).eps
    assert_allclose(xp.asnumpy(x), want, tolerance, tolerance * np.abs(want).max(initial=0))


@pytest.mark.parametrize("dtype", ["int16", "float32", COMPLEX], ids=str)
@pytest.mark.parametrize("order", [2, 1, 0, INF, -INF, -1, 3.5])
def test_vector_norm(rng, auto, dtype, order):
    a, x = laid_out(sample(rng, (4, 37, 3), dtype), "permuted", auto)
    for axis, keepdims in ((None, False), (1, True), ((0, -1), True), ((), False)):
        want = np.linalg.vector_norm(a, axis=axis, keepdims=keepdims, ord=order)
        close(xp.linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=order), want)


@pytest.mark.parametrize("dtype", ["float32", COMPLEX], ids=str)
@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, INF, -INF])
def test_matrix_norm(rng, auto, dtype, order):
    a, x = laid_out(sample(rng, (2, 9, 4), dtype), "F", auto)
    for keepdims in (False, True):
        want = np.linalg.matrix_norm(a, keepdims=keepdims, ord=order)
        close(xp.linalg.matrix_norm(x, keepdims=keepdims, ord=order), want)


def test_norms_of_nothing_are_zero():
    for order in (2, 1, INF):
        check(xp.linalg.vector_norm(xp.zeros(0), ord=order), 0, FLOAT)
        check(xp.linalg.matrix_norm(xp.zeros((2, 0, 3)), ord=order), [0, 0], FLOAT)


def test_unknown_orders_are_refused():
    with pytest.raises(ValueError, match="ord"):
        xp.linalg.vector_norm(xp.ones(2), ord="fro")
    with pytest.raises(ValueError, match="ord"):
        xp.linalg.matrix_norm(xp.ones((2, 2)), ord=3)


def test_cross_and_outer(rng, auto):
    a, x = laid_out(sample(rng, (5, 3, 1), "int32"), "reversed", auto)
    b, y = laid_out(sample(rng, (3, 4), "int8"), "C", auto)
    check(xp.linalg.cross(x, y, axis=-2), np.linalg.cross(a, b, axis=-2))
    check(xp.linalg.outer(x[:, 0, 0], y[0, :]), np.linalg.outer(a[:, 0, 0], b[0]))
    with pytest.raises(ValueError, match=r"\(3, 4\) and \(3, 4\)"):
        xp.linalg.cross(y, y)
    with pytest.raises(ValueError, match=r"\(3, 4\) and \(4,\)"):
        xp.linalg.outer(y, y[0, :])


@pytest.mark.parametrize("offset", [0, 2, -1, 5, -9, 2**70])
def test_diagonal_and_trace(rng, auto, offset):
    a, x = laid_out(sample(rng, (2, 4, 6), "int8"), "reversed", auto)
    want = np.linalg.diagonal(a, offset=min(offset, 6))
    view = xp.linalg.diagonal(x, offset=offset)
    check(xp.linalg.trace(x, offset=offset), want.sum(-1))
    check(xp.linalg.trace(x, offset=offset, dtype=xp.int8), want.sum(-1, "int8"))
    x += 1
    check(view, want + 1)
    assert not view.flags.writeable


@pytest.mark.parametrize("n", [0, 1, 2, 7, 12])
def test_matrix_power(rng, auto, n):
    a, x = laid_out(sample(rng, (2, 5, 5), "int32"), "F", auto)
    power = xp.linalg.matrix_power(x, n)
    check(power, np.linalg.matrix_power(a, n))
    power[...] = 0
    check(x, a)
    b = (np.eye(5) + rng.random((5, 5)) / 10).astype(FLOAT)
    close(xp.linalg.matrix_power(xp.asarray(b, device=auto), -n), np.linalg.matrix_power(b, -n))
