import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import clxp as xp
from tests.linalg.decompositions import (
    cases,
    check_errors,
    device_in,
    fetched,
    hard_matrices,
    normal,
    residual,
    skewness,
)
from tests.support import FLOAT, LAYOUTS, check, laid_out

STYLES = ["cpu", "gpu"]
SCIPY_MODES = {"reduced": "economic", "complete": "full"}
SHAPES = [(1, 1), (3, 3), (7, 2), (2, 5), (13, 9), (33, 32), (385, 20), (2051, 31), (1025, 1)]
SHAPES += [(70, 70), (3001, 33), (40, 75)]
CASES = cases(
    [(style, shape) for style in STYLES for shape in SHAPES],
    [("cpu", (701, 17)), ("weak", (150, 35))],
    [("cpu", (5003, 9)), ("gpu", (5003, 29))],
)


def errors(a, q, r):
    return [residual(a, q, r), skewness(q)]


def check_qr(stack, device, mode):
    q, r = fetched(xp.linalg.qr(xp.asarray(stack, device=device), mode=mode))
    assert q.dtype == r.dtype == stack.dtype
    assert not np.tril(r, -1).any()
    assert not np.diagonal(r, axis1=1, axis2=2).imag.any()
    for k, a in enumerate(stack):
        # NumPy and SciPy each bring a LAPACK of their own, and only SciPy's has single precision.
        both = np.linalg.qr(a, mode), scipy.linalg.qr(a, mode=SCIPY_MODES[mode])
        assert (q[k].shape, r[k].shape) == (both[0].Q.shape, both[0].R.shape)
        lapacks = np.max([errors(a, *factors) for factors in both], axis=0)
        check_errors(errors(a, q[k], r[k]), lapacks, a.dtype, f"matrix {k}")


@pytest.mark.parametrize(("style", "shape", "dtype"), CASES, ids=str)
def test_as_accurate_as_lapack(rng, style, shape, dtype):
    stack = hard_matrices(rng, shape, dtype)
    # A CPU leaves short stacks of small matrices to LAPACK.
    check_qr(np.tile(stack, (4, 1, 1)) if stack.size < 5000 else stack, device_in(style), "reduced")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", [(5, 2), (3, 4), (23, 7), (61, 40), (270, 30)], ids=str)
def test_complete(rng, style, shape):
    stack = hard_matrices(rng, shape, FLOAT)
    check_qr(
        np.tile(stack, (4, 1, 1)) if shape[0] < 50 else stack[::3], device_in(style), "complete"
    )


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_the_input_is_kept(rng, style, layout):
    a, x = laid_out(normal(rng, (5, 13, 14, 6), FLOAT), layout, device_in(style))
    result = xp.linalg.qr(x)
    assert result._fields == ("Q", "R")
    for got, want in zip(fetched(result), np.linalg.qr(a), strict=True):
        assert_allclose(got, want, atol=200 * np.finfo(FLOAT).eps, rtol=0, strict=True)
    check(x, a)


@pytest.mark.parametrize(
    ("style", "shape"),
    [("gpu", (3000, 20)), ("gpu", (90, 70)), ("gpu", (3, 3)), ("cpu", (3000, 20))],
    ids=str,
)
def test_nothing_goes_to_the_host(rng, style, shape):
    x = xp.asarray(normal(rng, shape, FLOAT), device=device_in(style), usm_type="shared")
    with xp.profile() as p:
        results = [part.finish() for part in xp.linalg.qr(x + 1)]
    assert (p.host_calls, p.bytes_to_host) == (0, 0)
    assert {(part.device, part.usm_type) for part in results} == {(x.device, "shared")}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", [(70, 3, 3), (2, 900, 20), (2, 50, 40)], ids=str)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_spoils_its_own_matrix_only(rng, style, shape, bad):
    a = normal(rng, shape, FLOAT)
    a[0, -1, 0] = bad
    q, r = fetched(xp.linalg.qr(xp.asarray(a, device=device_in(style))))
    assert np.isnan(q[0]).any()
    assert not np.isfinite(r[0, 0, 0])
    assert_allclose(q[1:] @ r[1:], a[1:], atol=200 * np.finfo(FLOAT).eps, rtol=0)


@pytest.mark.parametrize("mode", ["reduced", "complete"])
@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (0, 4, 2), (2, 3, 0)], ids=str)
def test_empty(shape, mode):
    a = np.zeros(shape, FLOAT)
    for got, want in zip(
        xp.linalg.qr(xp.asarray(a), mode=mode), np.linalg.qr(a, mode), strict=True
    ):
        check(got, want)


def test_bad_arguments():
    with pytest.raises(ValueError, match=r"mode must be 'reduced', .* or 'raw', got 'q'"):
        xp.linalg.qr(xp.eye(2), mode="q")
    with pytest.raises(np.linalg.LinAlgError, match=r"2 dimensions, got shape \(3,\)"):
        xp.linalg.qr(xp.ones(3))


@pytest.mark.parametrize(
    ("style", "columns", "copies"), [("cpu", 9, 1.2), ("gpu", 9, 1.2), ("gpu", 96, 2.8)]
)
def test_reflectors_take_no_buffer_of_their_own(rng, style, columns, copies):
    x = xp.asarray(normal(rng, (4000, columns), FLOAT), device=device_in(style))
    with xp.profile() as p:
        for factor in xp.linalg.qr(x):
            factor.finish()
    assert p.peak_bytes < copies * x.nbytes


@pytest.mark.parametrize("columns", [9, 40])
def test_factors_of_a_matrix_in_shared_memory_are_there_too(rng, columns):
    a = normal(rng, (300, columns), FLOAT)
    q, r = xp.linalg.qr(xp.asarray(a, device=device_in("gpu"), usm_type="shared"))
    assert q.usm_type == r.usm_type == "shared"
    assert_allclose(xp.asnumpy(q) @ xp.asnumpy(r), a, atol=100 * np.finfo(FLOAT).eps)
