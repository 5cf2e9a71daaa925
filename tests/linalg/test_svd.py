import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import clxp as xp
from tests.linalg.decompositions import (
    adjoint,
    cases,
    check_errors,
    device_in,
    fetched,
    hard_matrices,
    normal,
    residual,
    skewness,
)
from tests.support import COMPLEX, FLOAT, LAYOUTS, check, laid_out

STYLES = ["cpu", "gpu"]
EPS = np.finfo(FLOAT).eps
SHAPES = [(3, 3), (7, 3), (3, 5), (17, 17), (32, 32), (801, 20), (20, 401), (90, 37)]
CASES = cases(
    [(style, shape) for style in STYLES for shape in SHAPES],
    [("weak", (15, 70))],
    [("gpu", (2003, 4))],
)


def errors(a, u, s, vh):
    k = len(s)
    return [residual(a, u[:, :k], s[:, None] * vh[:k]), skewness(u), skewness(adjoint(vh))]


def check_svd(stack, device, full):
    x = xp.asarray(stack, device=device)
    u, s, vh = fetched(xp.linalg.svd(x, full_matrices=full))
    values = xp.asnumpy(xp.linalg.svdvals(x))
    assert (u.dtype, s.dtype, vh.dtype) == (stack.dtype, stack.real.dtype, stack.dtype)
    assert (s[:, :-1] >= s[:, 1:]).all()
    assert not np.signbit(s).any()
    for k, a in enumerate(stack):
        lapacks = scipy.linalg.svd(a, full_matrices=full)
        assert [u[k].shape, s[k].shape, vh[k].shape] == [part.shape for part in lapacks]
        ours, theirs = errors(a, u[k], s[k], vh[k]), errors(a, *lapacks)
        check_errors(ours, theirs, a.dtype, f"matrix {k}")
        # Singular values move no further than the matrix does.
        moved = residual(lapacks[1][None], np.eye(1), values[k][None])
        check_errors([moved], theirs[:1], a.dtype, f"values of matrix {k}")


@pytest.mark.parametrize(("style", "shape", "dtype"), CASES, ids=str)
def test_as_accurate_as_lapack(rng, style, shape, dtype):
    stack = hard_matrices(rng, shape, dtype)
    # A CPU leaves short stacks of small matrices to LAPACK.
    check_svd(np.tile(stack, (4, 1, 1)) if stack.size < 1000 else stack, device_in(style), False)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", [(5, 3), (3, 14), (270, 30), (35, 50)], ids=str)
def test_full_matrices(rng, style, shape):
    stack = hard_matrices(rng, shape, FLOAT)
    check_svd(
        np.tile(stack, (4, 1, 1)) if stack.size < 1000 else stack[::3], device_in(style), True
    )


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), (FLOAT, 4500 * EPS)])
def test_svd_and_qr_of_rank_deficient_matrices(style, dtype, tolerance):
    def close(got, want):
        assert_allclose(got, want, rtol=0, atol=tolerance)

    for a, singular_values in [
        (np.zeros((4, 3)), [0, 0, 0]),
        (np.outer([1, 1, -1, 1], [0, 3, 4]), [10, 0, 0]),
        (np.outer([2, 1, 2], [1, -1, 1, 1]), [6, 0, 0]),
        (np.diag([2, 0, 2]), [2, 2, 0]),
    ]:
        x = xp.asarray(a.astype(dtype), device=device_in(style))
        u, s, vh = fetched(xp.linalg.svd(x, full_matrices=False))
        q, r = fetched(xp.linalg.qr(x))
        close(s, singular_values)
        close(u * s @ vh, a)
        close(q @ r, a)
        close(np.tril(r, -1), 0)
        for columns in (u, vh.T, q):
            close(columns.T @ columns, np.eye(3))
        assert int(xp.linalg.matrix_rank(x)) == np.count_nonzero(singular_values)


def test_no_singular_value_is_a_negative_zero():
    x = xp.asarray(np.diag([1.0, -0.0]).astype(FLOAT), device=device_in("cpu"))
    check(xp.linalg.svd(x).S, [1, 0], FLOAT)
    check(xp.linalg.svdvals(x), [1, 0], FLOAT)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_the_input_is_kept(rng, layout):
    a, x = laid_out(normal(rng, (5, 7, 3, 3), FLOAT), layout, device_in("gpu"))
    result = xp.linalg.svd(x)
    assert result._fields == ("U", "S", "Vh")
    u, s, vh = fetched(result)
    assert_allclose(u * s[..., None, :] @ vh, a, atol=50 * EPS, rtol=0, strict=True)
    check(x, a)


@pytest.mark.parametrize(
    ("shape", "core_side"),
    [((5000, 20), 0), ((20, 5000), 0), ((99, 3, 3), 0), ((8, 40, 40), 0), ((400, 40), 40)],
    ids=str,
)
def test_at_most_the_core_goes_to_the_host(rng, shape, core_side):
    x = xp.asarray(normal(rng, shape, FLOAT), device=device_in("gpu"), usm_type="shared")
    with xp.profile() as p:
        results = [part.finish() for part in xp.linalg.svd(x + 1, full_matrices=False)]
    assert p.host_calls == (core_side > 0)
    # One byte tells whether there is a NaN.
    assert p.bytes_to_host <= max(core_side**2 * x.itemsize, 1)
    assert {(part.device, part.usm_type) for part in results} == {(x.device, "shared")}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("shape", [(70, 3, 3), (2, 20, 20), (2, 900, 20), (2, 50, 40)], ids=str)
def test_values_that_are_not_finite(rng, style, shape):
    a = normal(rng, shape, FLOAT)
    want = np.linalg.svdvals(a)
    a[0, -1, 0] = np.inf
    _, s, _ = fetched(xp.linalg.svd(xp.asarray(a, device=device_in(style)), full_matrices=False))
    assert np.isnan(s[0]).all()
    assert_allclose(s[1:], want[1:], rtol=0, atol=50 * EPS * want.max())
    a[0, -1, 0] = np.nan
    for function in (xp.linalg.svd, xp.linalg.svdvals, xp.linalg.pinv, xp.linalg.matrix_rank):
        with pytest.raises(np.linalg.LinAlgError, match="holds NaN"):
            function(xp.asarray(a, device=device_in(style)))


@pytest.mark.parametrize("style", STYLES)
def test_only_the_value_that_is_too_large_overflows(style):
    a = np.zeros((70, 7, 3), FLOAT)
    a[:, :5, 0], a[:, 5, 1] = np.finfo(FLOAT).max, np.finfo(FLOAT).max / 4
    u, s, _ = fetched(xp.linalg.svd(xp.asarray(a, device=device_in(style))))
    assert_allclose(s[0], [np.inf, a[0, 5, 1], 0], rtol=4 * EPS)
    assert skewness(u[0]) < 10 * EPS


@pytest.mark.parametrize(
    ("style", "shape", "dtype"),
    cases([("cpu", (60, 20)), ("gpu", (60, 20)), ("gpu", (3, 5))], [("cpu", (4, 6))], []),
    ids=str,
)
def test_pinv_and_rank(rng, style, shape, dtype):
    a = normal(rng, (4, shape[0], 2), dtype) @ normal(rng, (4, 2, shape[1]), dtype)
    x = xp.asarray(a, device=device_in(style))
    check(xp.linalg.matrix_rank(x), [2] * 4)
    want = np.linalg.pinv(a, rtol=None)
    assert_allclose(xp.asnumpy(xp.linalg.pinv(x)), want, rtol=0, atol=500 * EPS, strict=True)


def test_tolerances():
    a = np.stack([np.diag([8, 4, 1]).astype("float32")] * 3)
    x, rtol = xp.asarray(a), np.array([0, 0.125, 0.5], FLOAT)
    check(xp.linalg.matrix_rank(x, rtol=0.25), [2, 2, 2])
    check(xp.linalg.matrix_rank(x, rtol=xp.asarray(rtol)), [3, 2, 1])
    check(xp.linalg.pinv(x, rtol=xp.asarray(rtol)), np.linalg.pinv(a, rtol=rtol), zero_signs=False)
    check(xp.linalg.matrix_rank(xp.asarray([[1, 2], [2, 4]])), 1)
    with pytest.raises(ValueError, match=r"shape \(2,\) does not fit a stack of shape \(3, 3, 3\)"):
        xp.linalg.pinv(x, rtol=xp.ones(2))
    with pytest.raises(TypeError, match="got complex"):
        xp.linalg.matrix_rank(x, rtol=1j)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (0, 3), (0, 4, 2), (2, 3, 0)], ids=str)
def test_empty(shape):
    a = np.zeros(shape, COMPLEX)
    x = xp.asarray(a)
    for full in (False, True):
        wanted = np.linalg.svd(a, full_matrices=full)
        for got, want in zip(xp.linalg.svd(x, full_matrices=full), wanted, strict=True):
            check(got, want)
    check(xp.linalg.svdvals(x), wanted.S)
    check(xp.linalg.pinv(x), a.mT)
    check(xp.linalg.matrix_rank(x), np.zeros(shape[:-2], "int64"))
