"""What programs do around their calls: each line gives with clxp what it gives with NumPy."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import clxp as xp
from tests.process import output_of

LINES = """
[[0] * i[0], i[0] * (1, 2)]
[[isinstance(v, k) for k in kinds] for v in (x[0], x.sum(), i[0], i[0] > 0, x, x[0, ...], 1, 1.0)]
[[isinstance(v, k) for k in kinds] for v in (np.float32(1), np.uint8(1), np.True_, np.complex64(1))]
[isinstance(v, int | ns.integer | ns.float32) for v in (1, i[0], x[0], x[0] > 0, x)]
[isinstance(v, ns.int32 | ns.float32 | None) for v in (i[0], x[0], None, 1)]
[[ns.issubdtype(d, k) for k in kinds] for d in (x.dtype, ns.int32, bool, ns.integer, np.inexact)]
[[issubclass(d, k) for k in kinds] for d in (x.dtype.type, ns.int32, float, ns.floating)]
[ns.floating == np.floating, ns.floating != ns.integer, ns.number in {np.number}]
[ns.float32.__name__, ns.floating.__name__, ns.complex128(1, 2) == 1 + 2j]
[x[0].is_integer(), x[1].is_integer(), i[0].is_integer()]
[bytes(i), bytes(x), bytes(i[0]), bytes(x[::-1])]
[(i + range(3)).tolist(), (range(3) * i).tolist(), (i < range(3)).tolist(), int(i @ range(3))]
ns.array("1.5 -2 1e3".split(), dtype=ns.float32).tolist()
ns.array([["1", "2"], [3, "4"]], dtype=int).tolist()
[ns.copyto(x, np.array(["1"]), "unsafe"), x.tolist()]
ns.asarray(np.array(["1", "2"]), int).tolist()
str(ns.array([1, None, Fraction(1, 2), x[0]], dtype=ns.float32).tolist())
ns.array(pd.Series([1, 2], dtype=object), dtype=int).tolist()
[str(f(gaps)) for f in (ns.sum, ns.prod, ns.mean, ns.min, ns.max, ns.argmin, ns.argmax)]
[str(f(gaps)) for f in (ns.var, ns.std, ns.cumsum, ns.cumprod, ns.round, ns.all, ns.any)]
[str(ns.mean(table, axis=0)), str(ns.std(gaps, ddof=1)), str(table.groupby("k").v.agg(ns.mean))]
[[*table.select_dtypes(k)] for k in (ns.number, ns.floating, ns.integer, [ns.float64])]
[repr(r) for r in (ns.polyder(p), ns.polyint(p, k=1), ns.polyval(i, p), ns.polydiv(p, p))]
[repr(f(i, p)) for f in (ns.polyadd, ns.polysub, ns.polymul)]
ns.polyder(p)(i).tolist()
"""


def names(ns):
    kinds = "generic number integer signedinteger unsignedinteger inexact floating complexfloating"
    return globals() | {
        "ns": ns,
        "x": ns.asarray([3, 2.5, 1], dtype="float32"),
        "i": ns.asarray([2, 0, 1], dtype="int32"),
        "p": ns.poly1d([3, 2, 1]),
        "kinds": [getattr(ns, name) for name in f"{kinds} float32 int32 bool_".split()],
        "gaps": pd.Series([1.25, np.nan, 4, 2], index=[*"abcd"]),
        "table": pd.DataFrame({"k": [1, 1, 2], "v": [1.5, np.nan, 3]}),
        "Fraction": Fraction,
    }


@pytest.mark.parametrize("line", LINES.strip().splitlines())
def test_a_line_gives_what_it_gives_with_numpy(line):
    assert eval(line, names(xp)) == eval(line, names(np))


def test_a_kind_of_scalar_pickles():
    assert pickle.loads(pickle.dumps(xp.floating)) is xp.floating


def test_text_is_parsed_only_on_request():
    with pytest.raises(ValueError, match="could not convert string to float: 'a'"):
        xp.array(["1", "a"], dtype=xp.float32)
    for data in (["1"], "1", [None], np.array(["1"])):
        with pytest.raises(xp.UnsupportedError, match="keep that in NumPy's own arrays"):
            xp.array(data)


@pytest.mark.parametrize("name", ["assert_equal", "assert_almost_equal", "assert_allclose"])
def test_numpys_assertions_take_arrays(name):
    compare, x = getattr(xp.testing, name), xp.asarray([1.5, np.nan])
    for same in (x.copy(), [1.5, np.nan]):
        compare(x, same)
    compare(x[1], np.nan)
    for actual, desired in ((x, x + 1), (x[0], 2)):
        with pytest.raises(AssertionError):
            compare(actual, desired)


def test_assert_equal_opens_containers():
    x = xp.arange(3)
    xp.testing.assert_equal({"a": (x, [x])}, {"a": ([0, 1, 2], [x.copy()])})
    with pytest.raises(AssertionError):
        xp.testing.assert_equal({"a": (x, [x])}, {"a": (x, [x + 1])})


def test_numpys_modules_are_imported_by_their_paths():
    script = """
from clxp.polynomial.legendre import leggauss
from clxp.polynomial import Polynomial
import clxp.polynomial.polynomial as P
import clxp.typing as npt
from clxp.dtypes import Float32DType
from clxp.exceptions import AxisError
from clxp.testing import assert_allclose
import numpy as np
assert leggauss is np.polynomial.legendre.leggauss and P is np.polynomial.polynomial
assert Polynomial is np.polynomial.Polynomial and npt is np.typing
assert AxisError is np.exceptions.AxisError and Float32DType is np.dtypes.Float32DType
print(assert_allclose is np.testing.assert_allclose)
"""
    assert output_of("-c", script) == "True"
