import dataclasses
import gc

import numpy as np
import pytest

import clxp as xp
from tests.conftest import new_device
from tests.support import (
    DTYPES,
    FLOAT,
    FLOATS,
    HAS_FLOAT64,
    INF,
    LAYOUTS,
    NAN,
    check,
    laid_out,
    sample,
)


@pytest.fixture(params=["auto", "gpu"])
def device(request, device_with):
    return device_with(CLXP_KERNEL_STYLE=request.param, CLXP_FUSION="auto")


def whole_numbers(rng, shape, dtype):
    """Return data whose products and sums are exact, so that their order cannot matter."""
    if np.dtype(dtype).kind in "biu":
        return sample(rng, shape, dtype)
    values = rng.integers(-3, 4, (2, *shape))
    return (values[0] + 1j * values[1] if np.dtype(dtype).kind == "c" else values[0]).astype(dtype)


def check_product(rng, device, first, second, dtype, layouts=("C", "C")):
    a, x = laid_out(whole_numbers(rng, first, dtype), layouts[0], device)
    b, y = laid_out(whole_numbers(rng, second, dtype), layouts[1], device)
    check(x @ y, a @ b, zero_signs=False, note=f"{first} {second} {layouts}")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(rng, device, dtype):
    check_product(rng, device, (3, 5), (5, 2), dtype)
    check_product(rng, device, (67, 131), (131, 61), dtype)


@pytest.mark.parametrize(
    "rows, depth, columns",
    [
        (257, 33, 255),
        (1537, 19, 1665),
        (5003, 21, 3),
        (3, 21, 5003),
        (20, 70_001, 20),
        (2, 9001, 65),
        (700, 2, 701),
        (1, 3001, 77),
        (77, 3001, 1),
        (401, 3001, 1),
    ],
)
def test_shapes_off_the_tile_borders(rng, device, rows, depth, columns):
    for dtype, layouts in (("float32", "CC"), ("float32", "FF"), (FLOAT, "CF"), ("int32", "FC")):
        check_product(rng, device, (rows, depth), (depth, columns), dtype, layouts)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("layouts", ["CC", "CF", "FC", "FF"])
def test_equal_shapes_at_aligned_and_odd_places(rng, device, dtype, layouts):
    """Tensor cores copy aligned runs whole. NaNs show a read beyond an operand's edge."""
    for first, second in ((4, 4), (1, 4), (4, 1)):
        pairs = []
        for start, layout, shape in zip(
            (first, second), layouts, ((68, 76), (76, 44)), strict=True
        ):
            base, key = np.full((88, 88), NAN, dtype), tuple(slice(start, start + n) for n in shape)
            base[key] = whole_numbers(rng, shape, dtype)
            pairs.append([own[key] for own in laid_out(base, layout, device)])
        (a, x), (b, y) = pairs
        check(x @ y, a @ b, zero_signs=False)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_strided_operands_are_not_copied(rng, device, layout):
    check_product(rng, device, (2, 70, 45), (2, 45, 66), "float32", (layout, layout))
    _, x = laid_out(whole_numbers(rng, (600, 100), "float32"), layout, device)
    with xp.profile() as p:
        (x @ x[:50, :].T).finish()
    assert p.peak_bytes < x.nbytes and p.bytes_to_host == 0


@pytest.mark.parametrize(
    "first, second",
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 3, 5), (5,)),
        ((1001, 3, 3), (1001, 3, 3)),
        ((300, 4, 40), (40, 50)),
        ((40, 50), (9, 50, 35)),
        ((2, 1, 3, 1, 2, 4, 5), (3, 1, 2, 1, 5, 6)),
        ((3, 1, 40, 50), (2, 50, 35)),
        ((3, 5, 5000), (3, 5000, 4)),
        ((0, 3), (3, 4)),
        ((2, 0), (0, 4)),
        ((0, 2, 3), (3, 4)),
    ],
    ids=str,
)
def test_vectors_stacks_and_empty_operands(rng, device, first, second):
    check_product(rng, device, first, second, "float32")
    check_product(rng, device, first, second, "int32")


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("rows, depth", [(130, 1000), (20, 200_000), (2, 8000)])
def test_error_is_within_ten_times_that_of_blas(rng, device, dtype, rows, depth):
    a, b = rng.random((rows, depth)).astype(dtype), rng.random((depth, rows)).astype(dtype)
    exact = a[:4].astype(np.longdouble) @ b.astype(np.longdouble)
    got = xp.asnumpy(xp.asarray(a, device=device) @ xp.asarray(b, device=device))
    assert np.abs(got[:4] - exact).max() <= 10 * np.abs((a @ b)[:4] - exact).max()


@pytest.mark.parametrize("dtype", ["int32", "float32"])
def test_exact_or_wide_sums_take_no_more_scratch_for_more_depth(dtype):
    device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    backend = device._backend
    backend.limits = dataclasses.replace(backend.limits, compute_units=2)
    backend.has_float64_mma |= backend.is_cpu and HAS_FLOAT64
    if dtype == "float32" and not backend.has_float64_mma:
        pytest.skip("only tensor cores add float32 in float64")
    row, peaks = np.arange(20, dtype=dtype), []
    gc.collect()  # Earlier tests' garbage would lower a peak, if it went within a profile.
    for depth in (1 << 14, 1 << 15):
        x = xp.broadcast_to(xp.asarray(row, device=device), (depth, 20))
        with xp.profile() as p:
            gram = (x.T @ x).finish()
        peaks.append(p.peak_bytes)
        check(gram, np.outer(row, row) * depth)
    assert peaks[0] == peaks[1]


@pytest.mark.parametrize(("depth", "launches"), [(200, 1), (512, 1), (1024, 2)])
def test_only_a_long_depth_is_worth_a_second_launch(rng, depth, launches):
    device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    device._backend.limits = dataclasses.replace(device._backend.limits, compute_units=132)
    a, x = laid_out(whole_numbers(rng, (40, depth), "float32"), "C", device)
    with xp.profile() as p:
        gram = (x @ x.T).finish()
    assert p.kernels == launches
    check(gram, a @ a.T, zero_signs=False)


def test_a_permutation_is_exact_and_special_values_stay_in_their_rows(rng, device):
    a, order = sample(rng, (150, 70), "float32"), rng.permutation(70)
    x, permutation = xp.asarray(a, device=device), xp.eye(70, dtype="f4", device=device)[:, order]
    check(x @ permutation, a[:, order])
    x[3, 69], x[140, 0] = INF, NAN
    got = xp.asnumpy(x @ xp.ones_like(permutation))
    assert (got[3] == INF).all() and np.isnan(got[140]).all()
    assert np.isfinite(np.delete(got, [3, 140], axis=0)).all()


def test_a_product_with_a_vector_fuses(device):
    x = xp.asarray(np.ones((1000, 300), "float32"), device=device)
    with xp.profile() as p:
        y = xp.exp((x - 1) @ x[0, :]).finish()
    assert p.peak_bytes < x.nbytes // 10 and p.host_calls == 0
    check(y, np.ones(1000), "float32")


def test_only_large_float_products_on_a_cpu_call_the_host(device_with):
    for style in ("cpu", "gpu"):
        device = device_with(CLXP_KERNEL_STYLE=style, CLXP_FUSION="auto")
        for depth in (64, 10_000):
            x = xp.asarray(np.ones((64, depth), "float32"), device=device)
            with xp.profile() as p:
                (x @ x.T).finish()
            assert p.host_calls == (style == "cpu" and device.kind == "cpu" and depth > 64)
            assert p.bytes_to_host == p.bytes_to_device == 0


def test_in_place_and_mixed_dtypes(rng):
    a = whole_numbers(rng, (4, 4), "float32")
    x = xp.asarray(a)
    view, before = x[1, ...], x + 0
    x @= x.T
    check(view, (a @ a.T)[1], zero_signs=False)
    check(before @ xp.ones((4, 2), dtype=xp.int8), a @ np.ones((4, 2), "i1"), zero_signs=False)
    with pytest.raises(ValueError, match=r"\(4, 2\) to shape \(4, 4\)"):
        x @= x[:, :2]


@pytest.mark.parametrize("first, second", [((2, 3), (4, 2)), ((), (2,)), ((2, 1, 3), (3, 3, 1))])
def test_shape_errors_name_both_shapes(first, second):
    with pytest.raises(ValueError) as caught:
        xp.ones(first) @ xp.ones(second)
    assert f"{first} and {second}" in str(caught.value)


def test_lists_and_numpy_arrays_are_operands_but_scalars_are_not():
    x = xp.ones(2, dtype=xp.float32)
    check(x @ np.ones(2, "float32"), 2, "float32")
    check([True, True] @ x, 2, "float32")
    with pytest.raises(ValueError, match="no 0-d array"):
        x @ 2.0


@pytest.mark.parametrize("axes", [0, 1, ((0, 2), (1, 0)), ([-1, 0], [0, 1]), (1, 2)], ids=str)
def test_tensordot(rng, auto, axes):
    a, x = laid_out(whole_numbers(rng, (3, 4, 5), "complex64"), "permuted", auto)
    b, y = laid_out(whole_numbers(rng, (5, 3, 4), "float32"), "C", auto)
    check(xp.tensordot(x, y, axes=axes), np.tensordot(a, b, axes), zero_signs=False)


@pytest.mark.parametrize("axes", [2, 4, -1, ((0,), (0, 1)), ((0, 0), (1, 1)), (0, 1, 2)], ids=str)
def test_tensordot_refuses_axes_that_do_not_pair(axes):
    with pytest.raises(ValueError):
        xp.tensordot(xp.ones((3, 4, 5)), xp.ones((5, 3, 4)), axes=axes)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex64"])
def test_vecdot_conjugates_and_broadcasts(rng, auto, dtype):
    a, x = laid_out(whole_numbers(rng, (2, 37, 1), dtype), "C", auto)
    b, y = laid_out(whole_numbers(rng, (37, 3), dtype), "C", auto)
    check(xp.vecdot(x, y, axis=-2), np.vecdot(a, b, axis=-2), zero_signs=False)
    with pytest.raises(ValueError, match=r"\(2, 37, 1\) and \(37, 3\)"):
        xp.vecdot(x, y)


def test_a_broadcast_operand_of_another_dtype_is_cast_once(auto):
    stack = xp.broadcast_to(xp.ones((50, 50), dtype="i1", device=auto), (200, 50, 50))
    with xp.profile() as p:
        product = (stack @ xp.ones((50, 2), dtype="f4", device=auto)).finish()
    assert p.peak_bytes < 2 * product.nbytes
    check(product, np.full((200, 50, 2), 50), "float32")
