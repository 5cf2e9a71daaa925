"""Small programs that must give NumPy's result or raise, in both styles of kernel."""

import gc

import dask.array as da
import numpy as np
import pyopencl as cl
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from scipy import ndimage

import clxp as xp
from tests.support import narrowed


@pytest.fixture(autouse=True, params=["cpu", "gpu"])
def style(request, device_with):
    with xp.use_device(device_with(CLXP_KERNEL_STYLE=request.param)):
        yield


def assert_lands_or_raises(write, x, expected):
    """A write may be refused, and then changes nothing. It may never vanish."""
    before = np.array(x)
    try:
        write()
    except (ValueError, TypeError, RuntimeError, IndexError, NotImplementedError):
        expected = before
    assert_array_equal(np.asarray(x), expected)


def test_write_through_a_conversion():
    x = xp.zeros(3)
    assert_lands_or_raises(lambda: np.asarray(x).fill(4), x, [4, 4, 4])


def test_filter_writes_into_its_output():
    x, y = xp.asarray([0.0, 3.0, 0.0]), xp.zeros(3)
    assert_lands_or_raises(lambda: ndimage.maximum_filter(x, 3, output=y), y, [3, 3, 3])


def test_write_through_a_strided_window():
    x = xp.zeros(4)
    assert_lands_or_raises(
        lambda: np.lib.stride_tricks.as_strided(x, (2,), (16,)).fill(1), x, [1, 0, 1, 0]
    )


def test_parts_of_a_complex_array_are_views():
    z = xp.asarray([1 + 2j, 3 + 4j])
    real = z.real
    xp.real(z)[0] = 5
    z.imag[:] = 0
    z += 1
    assert z.tolist() == [6, 4] and real.tolist() == [6, 4]


def test_running_total_keeps_its_history():
    x, history = xp.asarray([1, 2, 4]), []
    total = x[0] * 0
    for i in range(3):
        total += x[i]
        history.append(total)
    assert [int(t) for t in history] == [1, 3, 7]


def test_zero_dimensional_array_is_still_updated_in_place():
    x = xp.zeros(())
    alias = x
    x += 2
    assert float(alias) == 2


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("values", "factor"),
    [
        (np.uint8([200]), np.int64(2)),
        (np.int32([10**5]), np.array(10**5)),
        (np.float32([1e30]), np.float64(1e30)),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_numpy_scalars_keep_their_width(values, factor, swap):
    x = xp.asarray(values)
    got = factor * x if swap else x * factor
    assert_array_equal(np.asarray(got), narrowed(values * factor), strict=True)


def test_full_takes_the_dtype_of_a_numpy_scalar():
    assert xp.full(2, np.float32(1.5)).dtype == xp.float32


def test_dask_computes_the_dtype_that_it_declares():
    lazy = da.from_array(xp.asarray([10**5], dtype=xp.int32), chunks=1, asarray=False) * np.int64(
        10**5
    )
    got = lazy.compute(scheduler="synchronous")
    assert got.dtype == lazy.dtype and got.tolist() == [10**10]


def test_xarray_assignment_at_two_lists_sets_the_block():
    x = xp.zeros((3, 3))
    grid = xr.DataArray(x, dims=("y", "x"))
    assert_lands_or_raises(
        lambda: grid.__setitem__({"y": [0, 2], "x": [0, 2]}, 1.0),
        x,
        [[1, 0, 1], [0, 0, 0], [1, 0, 1]],
    )


def test_xarray_assignment_at_an_integer_and_a_list_keeps_the_axes():
    x = xp.zeros((1, 2, 2))
    cube = xr.DataArray(x, dims=("t", "y", "x"))
    assert_lands_or_raises(
        lambda: cube.__setitem__({"t": 0, "x": [0, 1]}, xp.asarray([[1.0, 2.0], [3.0, 4.0]])),
        x,
        [[[1, 2], [3, 4]]],
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_every_spelling_of_var_agrees_without_degrees_of_freedom():
    x = xp.asarray([1.0, 2.0])
    spellings = [xp.var(x, correction=2), x.var(ddof=2), np.var(x, ddof=2)]
    assert len({str(float(v)) for v in spellings}) == 1


def test_comparison_with_none_is_elementwise():
    assert (xp.zeros(2) == None).tolist() == [False, False]  # noqa: E711


def test_sub_buffer_keeps_its_memory():
    x = xp.ones(4096, dtype=xp.float32).finish()
    queue, part = x.queue, xp.to_pyopencl(x).base_data.get_sub_region(0, 1024)
    del x
    gc.collect()
    others = [xp.full(4096, 7, dtype=xp.float32).finish() for _ in range(8)]
    cl.enqueue_copy(queue, part, np.zeros(256, np.float32))
    assert [float(xp.min(other)) for other in others] == [7] * 8
