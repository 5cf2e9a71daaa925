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

EPS = np.finfo(FLOAT).eps
CASES = cases(
    [("cpu", 3), ("cpu", 9), ("gpu", 4), ("gpu", 17), ("gpu", 32)],
    [("gpu", 2), ("weak", 33)],
    [("gpu", 7)],
)


def errors(a, w, v):
    return [residual(a, v, w[:, None] * adjoint(v)), skewness(v)]


def check_eigh(stack, device):
    x = xp.asarray(stack, device=device)
    w, v = fetched(xp.linalg.eigh(x))
    values = xp.asnumpy(xp.linalg.eigvalsh(x))
    assert (w.dtype, v.dtype) == (stack.real.dtype, stack.dtype)
    assert (w[:, :-1] <= w[:, 1:]).all()
    for k, a in enumerate(stack):
        lapacks = errors(a, *scipy.linalg.eigh(a, driver="evd"))
        check_errors(errors(a, w[k], v[k]), lapacks, a.dtype, f"matrix {k}")
        bound = 20 * np.finfo(a.dtype).eps * np.abs(w[k]).max()
        assert_allclose(values[k], w[k], rtol=0, atol=bound)


@pytest.mark.parametrize(("style", "side", "dtype"), CASES, ids=str)
def test_as_accurate_as_lapack(rng, style, side, dtype):
    stack = hard_matrices(rng, (side, side), dtype, hermitian=True)
    # A CPU leaves short stacks to LAPACK.
    check_eigh(np.tile(stack, (4, 1, 1)) if side < 5 else stack, device_in(style))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_and_the_input_is_kept(rng, layout):
    a, x = laid_out(normal(rng, (5, 7, 3, 3), FLOAT), layout, device_in("gpu"))
    result = xp.linalg.eigh(x)
    assert result._fields == ("eigenvalues", "eigenvectors")
    assert result.eigenvectors.shape == a.shape
    want = np.linalg.eigvalsh(a)
    assert_allclose(xp.asnumpy(result.eigenvalues), want, rtol=0, atol=50 * EPS, strict=True)
    check(x, a)


@pytest.mark.parametrize("shape", [(3, 3, 3), (3, 20, 20), (3, 40, 40)], ids=str)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_value_counts_in_its_own_lower_triangle_only(rng, shape, bad):
    a = normal(rng, shape, FLOAT)
    want = np.linalg.eigvalsh(a)
    a[0, -1, 0] = a[1, 0, -1] = bad
    w, v = fetched(xp.linalg.eigh(xp.asarray(a, device=device_in("gpu"))))
    assert np.isnan(w[0]).all()
    assert np.isnan(v[0]).all()
    assert_allclose(w[1:], want[1:], rtol=0, atol=50 * EPS * want.max())


@pytest.mark.parametrize(
    ("style", "shape", "calls"),
    [("gpu", (3, 3), 0), ("gpu", (5, 20, 20), 0), ("gpu", (40, 40), 1), ("cpu", (99, 3, 3), 0)],
    ids=str,
)
def test_only_a_large_matrix_goes_to_the_host(rng, style, shape, calls):
    x = xp.asarray(normal(rng, shape, FLOAT), device=device_in(style))
    with xp.profile() as p:
        xp.linalg.eigh(x + 1).eigenvectors.finish()
    assert (p.host_calls, p.bytes_to_host) == (calls, calls * x.nbytes)


@pytest.mark.parametrize("style", ["cpu", "gpu"])
@pytest.mark.parametrize("dtype", ["float32", FLOAT, COMPLEX])
def test_eig_is_always_complex(rng, style, dtype):
    a = normal(rng, (2, 3, 5, 5), dtype)
    for stack in (a, a + adjoint(a)):
        x, wanted = xp.asarray(stack, device=device_in(style)), np.promote_types(dtype, "complex64")
        with xp.profile() as p:
            result = xp.linalg.eig(x)
        assert p.host_calls == 1
        check(result.eigenvalues, np.linalg.eig(stack).eigenvalues, wanted)
        check(result.eigenvectors, np.linalg.eig(stack).eigenvectors, wanted)
        check(xp.linalg.eigvals(x), np.linalg.eigvals(stack), wanted)


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0)], ids=str)
def test_empty(shape):
    x, values = xp.zeros(shape, dtype=FLOAT), np.zeros(shape[:-1])
    check(xp.linalg.eigh(x).eigenvectors, np.zeros(shape, FLOAT))
    check(xp.linalg.eig(x).eigenvectors, np.zeros(shape, COMPLEX))
    check(xp.linalg.eigvalsh(x), values, FLOAT)
    check(xp.linalg.eigvals(x), values, COMPLEX)


def test_bad_arguments():
    for function in (xp.linalg.eigh, xp.linalg.eigvalsh, xp.linalg.eig, xp.linalg.eigvals):
        with pytest.raises(np.linalg.LinAlgError, match=r"square matrices, got shape \(2, 3\)"):
            function(xp.ones((2, 3)))
    for function in (xp.linalg.eig, xp.linalg.eigvals):
        with pytest.raises(np.linalg.LinAlgError, match="infs or NaNs"):
            function(xp.asarray([[1, np.nan], [0, 1]]))
