"""xarray and einops hold clxp arrays, and leave them on the device."""

import numpy as np
import pytest
import xarray as xr
from einops import array_api as einops

import clxp as xp
from tests.numpy_protocols.cases import compare, lines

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


def test_values_are_a_host_copy(device_with):
    x = xp.asarray(A, device=device_with(CLXP_FUSION="auto", CLXP_IMPLICIT_TRANSFER="allow"))
    labelled = xr.DataArray(x)
    assert labelled.data is x
    compare(labelled.values, A, None)
