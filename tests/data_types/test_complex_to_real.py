"""Casts that drop an imaginary part: NumPy's values with NumPy's warning, or NumPy's refusal."""

import warnings

import numpy as np
import pytest
from numpy.exceptions import ComplexWarning

import clxp as xp
from tests.calls import lines
from tests.support import check

pytestmark = pytest.mark.usefixtures("few_compiles")

Z = np.complex64([1.5 + 2j, -2.5 - 1j, 3j, 4])
ARRAYS = {"z": Z, "x": np.float32([1, 2, 3, 4]), "i": np.array([3, 0, 1, 2])}

WARNED = """
z.astype("f4") | z.astype("i4") | np.astype(z, "f4") | z[:0].astype("f4") | z[0].astype("f4")
np.asarray(z, "f4") | np.asarray(Z, "f4") | np.array(z, "f4") | np.asarray(Z[0], "f4")
np.asarray([Z[0], 2], "f4") | np.asarray([z, Z], "f4")
np.broadcast_to(z[::-2], (3, 2)).astype("f4")
x[:] = z; x | x[1:] = z[:-1]; x | x[:] = Z; x | x[0] = z[1]; x | x[0] = Z[1]; x
x[i] = z; x | x[i] = Z; x | x[i[:2]] = z[1]; x | x[i > 1] = z[:2]; x | np.put(x, i, z); x
np.sum(z, dtype="f4") | z.prod(dtype="f4") | np.cumsum(z, dtype="f4") | np.sum(z, out=x[0, ...])
np.mean(z, dtype="f4") | np.nansum(z, dtype="f4") | np.add.reduce(z, dtype="f4")
np.add(z, z, out=x, casting="unsafe") | np.add(z, 1, out=x, where=i > 1, casting="unsafe")
np.add(z, z, dtype="f4", casting="unsafe") | np.copyto(x, z, "unsafe"); x
np.add.at(x, i // 2, z); x | np.multiply.at(x, i, z); x
np.concatenate([x, z], dtype="f4", casting="unsafe") | np.full(4, z, "f4")
"""
REFUSED = """
x[0] = 1j | x[i] = 1j | x[:2] = [1j, 2] | np.asarray([1j], "f4") | x += z | np.add(z, z, out=x)
z.astype("f4", casting="same_kind") | np.copyto(x, z) | np.concatenate([x, z], dtype="f4")
np.bincount(i, z) | np.histogram2d(x, x, weights=z) | np.histogramdd([x], weights=z)
np.place(x, i > 1, z) | np.putmask(x, i > 1, z) | np.putmask(x, i > 1, Z)
np.interp(x, x, x, left=1j) | np.interp(x, x, x, right=z[0, ...]) | np.kaiser(3, 1j)
np.nan_to_num(x, nan=1j) | np.nan_to_num(z, posinf=z[0]) | np.array(x, ndmin=Z[2])
"""


def run(module, code):
    """Run statements that "; " parts, and return the value of the last."""
    names = {"np": module, "Z": Z} | {name: module.array(a) for name, a in ARRAYS.items()}
    *statements, last = code.split("; ")
    exec(compile("\n".join(statements), "caller.py", "exec"), names)
    return eval(compile(last, "caller.py", "eval"), names)


@pytest.mark.parametrize("code", lines(WARNED))
def test_each_call_warns_at_the_callers_line_and_keeps_the_real_part(code):
    with pytest.warns(ComplexWarning):
        want = run(np, code)
    for _ in range(3):  # Later calls are served from caches.
        with pytest.warns(ComplexWarning) as caught:
            got = run(xp, code)
        assert {(warning.filename, warning.lineno) for warning in caught} == {("caller.py", 1)}
        check(got, want)


@pytest.mark.parametrize("code", ["x[:] = z", "x[i] = z", "np.add.at(x, i, z)"])
def test_the_warning_as_an_error_comes_before_the_write(code):
    names = {name: xp.asarray(a) for name, a in ARRAYS.items()}
    with warnings.catch_warnings(action="error"), pytest.raises(ComplexWarning):
        exec(code, {"np": xp}, names)
    check(names["x"], ARRAYS["x"])


@pytest.mark.parametrize("module", [np, xp], ids=lambda module: module.__name__)
@pytest.mark.parametrize("code", lines(REFUSED))
def test_what_numpy_refuses_is_refused(module, code):
    with pytest.raises(TypeError):
        run(module, f"{code}; None")


def test_a_cast_to_bool_reads_both_parts_and_does_not_warn():
    check(xp.astype(xp.asarray(Z), xp.bool), Z.astype(bool))
