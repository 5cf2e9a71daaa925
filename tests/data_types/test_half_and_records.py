"""Reductions, scans and NumPy's other functions of float16 round once, and refuse records."""

from functools import partial

import numpy as np
import pytest

import clxp as xp
from tests.support import check, check_ulps, narrowed

pytestmark = pytest.mark.usefixtures("few_compiles")

REDUCTIONS = [
    "sum",
    "prod",
    "min",
    "max",
    "mean",
    "var",
    "std",
    "argmin",
    "argmax",
    "all",
    "any",
    "count_nonzero",
]
SCANS = ["cumulative_sum", "cumulative_prod"]
EXTRAS = [
    "nansum",
    "nanprod",
    "nanmin",
    "nanmax",
    "nanargmin",
    "nanargmax",
    "nanmean",
    "nanvar",
    "nanstd",
    "nancumsum",
    "nancumprod",
    "median",
    "nanmedian",
]
RECORDS = np.zeros(4, [("a", "i2"), ("b", "f4")])


def rounded(a):
    with np.errstate(over="ignore"):
        return a.astype("float16") if a.dtype.kind == "f" else a


def check_rounded(x, want):
    want = rounded(np.asarray(want))
    check_ulps(x, want, 1) if want.dtype.kind == "f" else check(x, want)


@pytest.mark.parametrize("name", REDUCTIONS + SCANS + EXTRAS)
def test_float16_is_accumulated_in_float32(rng, name):
    # More terms than float16 can count, and sums and squares that it cannot hold.
    a = rng.uniform(*(0.99, 1.01) if "prod" in name else (-2e4, 6e4), 70_000).astype("float16")
    if name.endswith(("sum", "var")):
        a /= 60_000 if name.endswith("sum") else 200
    if name.startswith("nan"):
        a[5::1000] = np.nan
    check_rounded(getattr(xp, name)(xp.asarray(a)), getattr(np, name)(a.astype("float64")))


@pytest.mark.parametrize("name", ["sum", "cumulative_sum", "nansum", "nancumsum", "nanmean"])
def test_terms_are_rounded_to_a_float16_that_is_asked_for(name):
    a = np.float32([2049, -2048, 0.5])
    want = getattr(np, name)(a.astype("float16").astype("float64"))
    check_rounded(getattr(xp, name)(xp.asarray(a), dtype="float16"), want)


def test_other_functions_of_float16(rng):
    a = rng.uniform(-6e4, 6e4, (2, 50)).astype("float16")
    x, wide = xp.asarray(a), a.astype("float64")
    check_rounded(xp.quantile(x, 0.3, axis=0), np.quantile(wide, 0.3, axis=0))
    check_rounded(xp.quantile(x, 0.3, method="lower"), np.quantile(wide, 0.3, method="lower"))
    check_rounded(xp.logsumexp(x, axis=1), np.logaddexp.reduce(wide, 1))
    check_rounded(xp.cumulative_logsumexp(x[0]), np.logaddexp.accumulate(wide[0]))
    check_rounded(xp.reduce_hypot(x / 8, axis=1), np.hypot.reduce(wide / 8, 1))
    check_rounded(xp.einsum("ij,ij,->", x, x, np.float16(2**-24)), (wide**2).sum() / 2**24)
    check_rounded(xp.dot(x[0] / 1024, x[1] / 1024), np.dot(*wide / 1024))
    assert np.shares_memory(xp.einsum("ij->ji", x), x)
    check(xp.isclose(x[0], x[1], 0.5), np.isclose(a[0] / 2, a[1] / 2, 0.5))
    check(xp.bincount([1, 1], x[0, :2]), narrowed(np.bincount([1, 1], a[0, :2])))


@pytest.mark.parametrize("bins", [7, 300, "sturges", "doane"])
def test_histograms_of_float16(rng, bins):
    a = rng.normal(0, 2, 5000).astype("float16")
    for got, want in zip(xp.histogram(xp.asarray(a), bins), np.histogram(a, bins), strict=True):
        check(got, want)


@pytest.mark.parametrize("name", ["mean", "var", "std", "average"])
def test_numpys_statistics_of_float16_do_not_overflow(rng, name):
    a = rng.uniform(900, 1000 if name == "var" else 5000, 300).astype("float16")
    x, wide, function = xp.asarray(a), a.astype("float64"), getattr(np, name)
    key, b = ("weights", a) if name == "average" else ("where", a > 950)
    check_rounded(function(x), function(wide))
    check_rounded(function(x, **{key: xp.asarray(b)}), function(wide, **{key: b}))


CALLS = {
    **{name: getattr(xp, name) for name in REDUCTIONS + SCANS + EXTRAS},
    **{name: getattr(xp, name) for name in ("logsumexp", "cumulative_logsumexp", "reduce_hypot")},
    "bincount": xp.bincount,
    "histogram": xp.histogram,
    "einsum": partial(xp.einsum, "i->"),
    "isclose": partial(xp.isclose, 1),
    "dot": partial(xp.dot, 1),
    "vdot": partial(xp.vdot, 1),
    "quantile": partial(xp.quantile, q=0.5),
    "top_k": lambda x: xp.top_k(x, 1),
}


def test_records_are_refused_by_name():
    x = xp.asarray(RECORDS)
    for name, call in CALLS.items():
        with pytest.raises(TypeError, match=f"^{name} is not defined for records"):
            call(x)
