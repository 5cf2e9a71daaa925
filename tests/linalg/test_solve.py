"""Solutions, inverses and determinants, against LAPACK in the same precision."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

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
    normal,
    scales,
    weak_device,
    wide,
)
from tests.support import FLOAT, LAYOUTS, check, laid_out

EPS = np.finfo(FLOAT).eps


@pytest.fixture(params=["cpu", "gpu"])
def device(request, device_with):
    return device_with(CLXP_KERNEL_STYLE=request.param)


def residual(a, b, x):
    return (largest(wide(a) @ wide(x) - b) / largest(wide(a)) / largest(wide(x))).max()


def check_solutions(a, b, found):
    assert (found.shape, found.dtype) == (b.shape, b.dtype)
    gesv = scipy.linalg.get_lapack_funcs("gesv", (a,))
    lapack = np.stack([gesv(*system)[2] for system in zip(a, b, strict=True)])
    bound = 10 * max(residual(a, b, lapack), np.finfo(a.dtype).eps / 2)
    assert residual(a, b, xp.asnumpy(found)) <= bound


def check_solve_and_inv(a, b, device):
    x = xp.asarray(a, device=device)
    check_solutions(a, b, xp.linalg.solve(x, xp.asarray(b, device=device)))
    identity = np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape)
    check_solutions(a, identity, xp.linalg.inv(x))


def check_determinants(a, x):
    tolerance = 100 * a.shape[-1] * np.finfo(a.dtype).eps
    for found, want in zip(xp.linalg.slogdet(x), np.linalg.slogdet(a), strict=True):
        assert_allclose(xp.asnumpy(found), want, tolerance, tolerance, strict=True)
    tiny = np.finfo(a.dtype).tiny
    assert_allclose(xp.asnumpy(xp.linalg.det(x)), np.linalg.det(a), tolerance, tiny, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "order"), TINY + SMALL + BLOCKED)
def test_residuals(device, rng, dtype, count, order):
    plain = normal(rng, (count, order, order), dtype)
    # At 1 / eps some of many tiny matrices have a pivot that rounds to zero.
    condition = (1 if order > 3 else 0.05) / np.finfo(dtype).eps
    ill = conditioned(rng, count, order, dtype, condition)
    scaled = plain * scales(rng, (count, order, 1), dtype) * scales(rng, (count, 1, order), dtype)
    for a in (plain, ill, scaled):
        check_solve_and_inv(a, normal(rng, (count, order, 3), dtype), device)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "order"), TINY + SMALL + BLOCKED)
def test_determinants(device, rng, dtype, count, order):
    a = conditioned(rng, count, order, dtype, 3)
    check_determinants(a, xp.asarray(a, device=device))


def test_every_number_of_spare_work_items(device, rng):
    for order in range(1, 34):
        a, b = (normal(rng, (2, order, columns), np.float32) for columns in (order, 3))
        check_solve_and_inv(a, b, device)


@pytest.mark.parametrize("dtype", OTHER_DTYPES)
def test_several_blocks_on_a_weak_device(rng, dtype, monkeypatch):
    for module in ("lu", "triangular"):
        monkeypatch.setattr(f"clxp.linalg._{module}_kernels._BLOCK", 48)
        monkeypatch.setattr(f"clxp.linalg._{module}_kernels._CHEAP_STEP_BYTES", 0)
    a = conditioned(rng, 2, 101, dtype, 3)
    check_solve_and_inv(a, normal(rng, (2, 101, 5), dtype), weak_device())
    check_determinants(a, xp.asarray(a, device=weak_device()))


@pytest.mark.parametrize(("count", "order", "columns"), [(3, 5, 6001), (600, 5, 30), (1, 35, 300)])
def test_many_right_hand_sides(device, rng, count, order, columns):
    a, b = normal(rng, (count, order, order), FLOAT), normal(rng, (count, columns, order), FLOAT)
    found = xp.linalg.solve(xp.asarray(a, device=device), xp.asarray(b, device=device).mT)
    check_solutions(a, b.mT, found)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_any_strides_and_the_inputs_are_kept(device, rng, count, order, layout):
    a, x = laid_out(conditioned(rng, count, order, FLOAT, 3), layout, device)
    b, y = laid_out(normal(rng, (count, order, 2), FLOAT), layout, device)
    check_solutions(a, b, xp.linalg.solve(x, y))
    check_determinants(a, x)
    check(x, a)
    check(y, b)


@pytest.mark.parametrize(
    ("stack", "sides"),
    [
        ((), (4,)),
        ((4,), (4,)),
        ((2, 3), (4, 2)),
        ((), (2, 3, 4, 2)),
        ((2, 1), (3, 4, 1)),
        ((3,), (2, 1, 4, 5)),
        ((1, 1), (4, 2)),
    ],
)
def test_broadcasting(device, rng, stack, sides):
    a = normal(rng, (*stack, 4, 4), FLOAT) + 8 * np.eye(4, dtype=FLOAT)
    b = normal(rng, sides, FLOAT)
    found = xp.linalg.solve(xp.asarray(a, device=device), xp.asarray(b, device=device))
    assert_allclose(xp.asnumpy(found), np.linalg.solve(a, b), atol=10 * EPS, strict=True)


def test_pending_inputs_promote_and_results_follow_them(device):
    x = xp.asarray([[0, 1], [2, 0]], dtype="float32", device=device, usm_type="shared") * 2
    y = xp.asarray([2j, 8], dtype="complex64", device=device, usm_type="host")
    found = xp.linalg.solve(x, y)
    check(found, [2, 1j], "complex64", zero_signs=False)
    assert (found.device, found.usm_type) == (device, "shared")
    check(xp.linalg.inv(xp.astype(x, xp.int8)), [[0, 0.25], [0.5, 0]], FLOAT, zero_signs=False)


@pytest.mark.parametrize("dtype", DTYPES)
def test_singular_and_indefinite_matrices_raise(device, dtype):
    def array(values):
        return xp.asarray(values, dtype=dtype, device=device)

    good, singular, indefinite = [[4, 2], [2, 5]], [[2, 4], [1, 2]], [[1, 3], [3, 1]]
    for function, bad in [
        (xp.linalg.inv, singular),
        (lambda x: xp.linalg.solve(x, array([1, 1])), singular),
        (xp.linalg.cholesky, indefinite),
    ]:
        for matrices in (bad, [good] * 70 + [bad, good]):
            with pytest.raises(np.linalg.LinAlgError):
                function(array(matrices))
    assert_allclose(xp.asnumpy(xp.linalg.cholesky(array(good))), [[2, 0], [1, 2]], 1e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_equal_rows_are_singular(device_with, rng, dtype, count, order):
    a = normal(rng, (count, order, order), dtype)
    a[-1, -1] = a[-1, 0]
    x = xp.asarray(a, device=device_with(CLXP_KERNEL_STYLE="gpu"))
    with xp.profile() as p:
        determinants, found = xp.linalg.det(x), xp.linalg.slogdet(x)
    assert (p.host_calls, p.bytes_to_host) == (0, 0)
    last = [xp.asnumpy(y)[-1] for y in (determinants, found.sign, found.logabsdet)]
    assert last == [0, 0, -np.inf]
    for function in (xp.linalg.inv, lambda x: xp.linalg.solve(x, x)):
        with xp.profile() as p, pytest.raises(np.linalg.LinAlgError, match="Singular"):
            function(x)
        assert (p.host_calls, p.bytes_to_host) == (0, 4)


@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_nan_spoils_only_its_own_matrix(device, rng, count, order):
    a = conditioned(rng, count, order, FLOAT, 3)
    a[0, 1, 1] = np.nan
    x = xp.asarray(a, device=device)
    inverses = xp.asnumpy(xp.linalg.inv(x))
    # Which other rows it reaches depends on the pivots, on which LAPACK builds differ.
    assert np.isnan(inverses[0, 1]).all()
    assert_allclose(inverses[1:], np.linalg.inv(a[1:]), atol=1000 * EPS)
    for found in (xp.linalg.det(x), xp.linalg.slogdet(x).logabsdet):
        check(xp.isnan(found), np.arange(count) == 0)


@pytest.mark.parametrize(("count", "order"), FAMILIES)
def test_partial_products_of_pivots_do_not_overflow(device, count, order):
    huge = 2.0 ** (np.finfo(FLOAT).maxexp * 3 // 4)
    pivots = np.array([huge, huge, -1 / huge] + [1] * (order - 3), FLOAT)
    x = xp.asarray(np.tile(np.diag(pivots), (count, 1, 1)), device=device)
    assert_allclose(xp.asnumpy(xp.linalg.det(x)), -huge, 1000 * EPS)
    assert_allclose(xp.asnumpy(xp.linalg.slogdet(x).logabsdet), np.log(huge), 10 * EPS)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0, 0), (0, 4, 4)])
def test_empty(device, shape):
    a, x = np.zeros(shape, FLOAT), xp.zeros(shape, device=device)
    check(xp.linalg.inv(x), a)
    check(xp.linalg.solve(x, x), a)
    check(xp.linalg.solve(x, xp.ones(shape[-1], device=device)), np.zeros(shape[:-1], FLOAT))
    check(xp.linalg.det(x), np.linalg.det(a))
    for found, want in zip(xp.linalg.slogdet(x), np.linalg.slogdet(a), strict=True):
        check(found, want)


@pytest.mark.parametrize(
    ("first", "second"),
    [((3,), (3,)), ((2, 3), (2,)), ((3, 3), ()), ((3, 3), (2, 3)), ((2, 3, 3), (4, 3, 1))],
)
def test_shape_errors_name_both_shapes(first, second):
    with pytest.raises(ValueError, match="solve needs") as error:
        xp.linalg.solve(xp.ones(first), xp.ones(second))
    assert f"{first} and {second}" in str(error.value)


@pytest.mark.parametrize("name", ["inv", "det", "slogdet"])
def test_only_square_matrices(name):
    with pytest.raises(np.linalg.LinAlgError, match=r"\(2, 3\)"):
        getattr(xp.linalg, name)(xp.ones((2, 3)))


@pytest.mark.parametrize("count", [1, 300])
def test_proportional_rows_are_singular(device, count):
    x = xp.asarray([[[3, 6], [1, 2]]] * count, dtype=FLOAT, device=device)
    assert not xp.any(xp.linalg.det(x))
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.inv(x)
