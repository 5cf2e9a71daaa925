"""xarray and einops hold clxp arrays, and leave them on the device."""

import itertools

import numpy as np
import pytest
import xarray as xr
from einops import array_api as einops

import clxp as xp
from tests.interop.numpy.cases import compare, lines
from tests.support import check

A = np.random.default_rng(0).random((6, 8)).astype("float32")

XARRAY = """
A * 2 + A.T | np.sin(A) | x + A | np.add(x, A) | A - A.mean("x") | A[1:] + A[:-1] | A.sum()
A.sum("x", skipna=False) | A.std("x", ddof=1) | A.min("x") | A.prod("x") | A.median("x")
A.argmax("x") | A.cumsum("x") | A.count() | (A > 0.5).any("x") | A.dot(A) | A.isel(x=1)
A.isel(x=slice(1, 4), y=[0, 3]) | A.sel(x=20) | A.where(A > 0.5) | A.where(A > 0.5, 0)
A.where(A > 0.2).mean("x") | A.where(A > 0.5).fillna(1) | xr.where(A > 0.5, 1, 0)
xr.concat([A, A], "x") | xr.concat([A, A], "new") | A.stack(z=("x", "y")) | A.astype("i8")
A.shift(x=1) | A.coarsen(x=2).mean() | A.groupby(A.x > 20).mean()
A.weighted(A).mean("x") | A.to_dataset(name="a").mean().a | xr.zeros_like(A)
"""
EINOPS = """
einops.rearrange(x, "(a b) c -> c b a", a=2) | einops.rearrange([x, x], "n a b -> a (n b)")
einops.reduce(x, "(a 2) b -> a", "max") | einops.reduce(x, "a b -> b 1", "mean")
einops.repeat(x, "a b -> a (b 2) 3") | einops.pack([x, x[:, 0]], "a *")[0]
einops.unpack(x, [[2], [2, 3]], "a *")[1]
"""


def evaluate(code, x):
    labelled = xr.DataArray(x, dims=("x", "y"), coords={"x": np.arange(6) * 10})
    result = eval(code, {"np": np, "xr": xr, "einops": einops, "x": x, "A": labelled})
    return result.data if isinstance(result, xr.DataArray) else result


@pytest.mark.parametrize("code", lines(XARRAY + EINOPS))
def test_the_data_stays_on_the_device(device_with, code):
    device = device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER="raise")
    with xp.use_device(device), xp.profile() as p:
        got = evaluate(code, xp.asarray(A)).finish()
    # Only verdicts come back, such as whether a slice is all NaN.
    assert p.bytes_to_host <= 8
    compare(got, evaluate(code, A), device)


INDEXERS = [1, -1, slice(None), slice(None, 0, -2), [2, 0], [1], np.array([True, False, True])]


@pytest.mark.parametrize("first", INDEXERS, ids=str)
@pytest.mark.parametrize("on_device", [(), (0, 2), (1,)], ids=str)
def test_assignment_picks_each_dimension_by_itself(auto, first, on_device):
    dims = ("t", "y", "x")
    for key in itertools.product([first], INDEXERS, INDEXERS):
        want, x = np.zeros((3, 3, 3), "float32"), xp.zeros((3, 3, 3), dtype="f4", device=auto)
        picked = xr.DataArray(want, dims=dims)[key]
        values = np.arange(1, picked.size + 1, dtype="float32").reshape(picked.shape)
        xr.DataArray(want, dims=dims)[key] = values
        ours = [
            xp.asarray(k, device=auto) if n in on_device and type(k) is list else k
            for n, k in enumerate(key)
        ]
        xr.DataArray(x, dims=dims)[tuple(ours)] = xp.asarray(values, device=auto)
        check(x, want, note=str(key))


@pytest.mark.parametrize(
    "code",
    lines("""
A.loc[{"x": [0, 20], "y": [1, 3]}] = 7 | A[[0, 2], [1, 3]] *= 2 | A[1, 2][...] = 7
A.to_dataset(name="a")[{"x": [0, 2], "y": [1, 3]}] = 7 | A.variable[[0, 2], 1:] = 7 | A += 1
"""),
)
def test_other_ways_to_assign(code):
    x, want = xp.asarray(A), A.copy()
    for data in (x, want):
        exec(code, {"A": xr.DataArray(data, dims=("x", "y"), coords={"x": np.arange(6) * 10})})
    check(x, want)


def test_values_are_a_host_copy(device_with):
    x = xp.asarray(A, device=device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER="allow"))
    labelled = xr.DataArray(x)
    assert labelled.data is x
    compare(labelled.values, A, None)
