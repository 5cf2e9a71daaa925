"""The Cholesky factorisation, against LAPACK in the same precision."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import clxp as xp
from tests.linalg.systems import (
    BLOCKED,
    DTYPES,
    FAMILIES,
    OTHER_DTYPES,
    SMALL,
    TINY,
    conditioned,
    largest,
    scales,
    weak_device,
    wide,
)
from tests.support import FLOAT, LAYOUTS, check, laid_out


@pytest.fixture(params=["cpu", "gpu"])
def device(request, device_with):
    return device_with(CLXP_KERNEL_STYLE=request.param)


def definite(rng, count, order, dtype=FLOAT, condition=10):
    return conditioned(rng, count, order, dtype, condition, hermitian=True)


def residual(a, lower):
    roots = np.sqrt(np.diagonal(a, axis1=1, axis2=2).real)
    error = wide(lower) @ wide(lower).conj().mT - a
    return largest(error / roots[:, None] / roots[:, :, None]).max()


def check_factors(a, factors, *, upper=False):
    assert (factors.shape, factors.dtype) == (a.shape, a.dtype)
    lower = xp.asnumpy(factors).conj().mT if upper else xp.asnumpy(factors)
    assert not np.triu(lower, 1).any()
    diagonal = np.diagonal(lower, axis1=1, axis2=2)
    assert (diagonal.real > 0).all() and not diagonal.imag.any()
    lapack = np.stack([scipy.linalg.cholesky(one, lower=True) for one in a])
    assert residual(a, lower) <= 10 * max(residual(a, lapack), np.finfo(a.dtype).eps / 2)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "order"), TINY + SMALL + BLOCKED)
def test_residuals(device, rng, dtype, count, order):
    plain, scale = definite(rng, count, order, dtype), scales(rng, (count, order, 1), dtype)
    # Any nearer to 1 / eps, and rounding makes some of the matrices indefinite.
    ill = definite(rng, count, order, dtype, 0.1 / np.finfo(dtype).eps)
    for a in (plain, ill, plain * (scale * scale.mT)):
        check_factors(a, xp.linalg.cholesky(xp.asarray(a, device=device)))


@pytest.mark.parametrize(("dtype", "upper"), [(OTHER_DTYPES[0], True), (OTHER_DTYPES[1], False)])
def test_several_blocks_on_a_weak_device(rng, dtype, upper, monkeypatch):
    monkeypatch.setattr("clxp.linalg._cholesky_kernels._BLOCK", 64)
    a = definite(rng, 2, 133, dtype)
    x = xp.asarray(a, device=weak_device())
    check_factors(a, xp.linalg.cholesky(x, upper=upper), upper=upper)


@pytest.mark.parametrize("upper", [False, True])
def test_only_the_result_and_a_flag_are_allocated(device, rng, upper):
    a = definite(rng, 2, 97, "complex64")
    x = xp.asarray(a, device=device)
    with xp.profile() as p:
        factors = xp.linalg.cholesky(x, upper=upper).finish()
    assert p.peak_bytes <= x.nbytes + 4 and factors.flags.c_contiguous
    check_factors(a, factors, upper=upper)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_the_other_triangle_is_ignored(device, rng, count, order, upper):
    a = definite(rng, count, order, "complex64")
    used = np.tri(order, dtype=bool)
    x = xp.asarray(np.where(used.T if upper else used, a, np.nan), device=device)
    check_factors(a, xp.linalg.cholesky(x, upper=upper), upper=upper)


@pytest.mark.parametrize("upper", [False, True])
def test_a_large_matrix_on_the_host(device_with, rng, upper):
    a, used = definite(rng, 1, 256, "complex64"), np.tri(256, dtype=bool)
    device = device_with(CLXP_KERNEL_STYLE="cpu")
    x = xp.asarray(np.where(used.T if upper else used, a, np.nan), device=device)
    factors = xp.linalg.cholesky(x, upper=upper)
    assert factors.flags.c_contiguous
    check_factors(a, factors, upper=upper)
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        xp.linalg.cholesky(-x, upper=upper)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_any_strides_and_the_input_is_kept(device, rng, count, order, layout):
    a, x = laid_out(definite(rng, count, order), layout, device)
    check_factors(a, xp.linalg.cholesky(x))
    check(x, a)


def test_a_pending_integer_input_in_shared_memory(device):
    x = xp.asarray([[2, 1], [1, 5]], device=device, usm_type="shared")
    factors = xp.linalg.cholesky(xp.broadcast_to(x * 2, (2, 3, 2, 2)))
    check(factors, np.broadcast_to([[2, 0], [1, 3]], (2, 3, 2, 2)), FLOAT)
    assert (factors.device, factors.usm_type) == (device, "shared")


@pytest.mark.parametrize("last", [0, -1])
@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_one_indefinite_matrix_raises(device, count, order, last):
    a = np.tile(np.eye(order, dtype=FLOAT), (count, 1, 1))
    a[-1, -1, -1] = last
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        xp.linalg.cholesky(xp.asarray(a, device=device))


@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_nan_spreads_only_below_itself(device_with, rng, count, order):
    a = definite(rng, count, order)
    want = np.linalg.cholesky(a)
    a[0, 1, 1] = np.nan
    want[0, 1:, 1:] += np.tril(np.full((order - 1, order - 1), np.nan))
    got = xp.linalg.cholesky(xp.asarray(a, device=device_with(CLXP_KERNEL_STYLE="gpu")))
    assert_array_equal(np.isnan(xp.asnumpy(got)), np.isnan(want))
    assert_allclose(xp.asnumpy(got), want, atol=100 * np.finfo(FLOAT).eps)


@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_only_a_flag_reaches_the_host(device_with, rng, count, order):
    x = xp.asarray(definite(rng, count, order), device=device_with(CLXP_KERNEL_STYLE="gpu"))
    with xp.profile() as p:
        xp.linalg.cholesky(x).finish()
    assert (p.host_calls, p.bytes_to_host) == (0, 4)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0, 0), (0, 4, 4)])
def test_empty(device, shape):
    check(xp.linalg.cholesky(xp.zeros(shape, device=device)), np.zeros(shape, FLOAT))


@pytest.mark.parametrize("shape", [(3,), (2, 3)])
def test_a_wrong_shape_is_named(shape):
    with pytest.raises(np.linalg.LinAlgError) as error:
        xp.linalg.cholesky(xp.ones(shape))
    assert str(shape) in str(error.value)
