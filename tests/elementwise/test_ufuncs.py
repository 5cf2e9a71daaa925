"""What all ufuncs share: keywords, methods, and operands that are no clxp arrays."""

import inspect
import pickle

import numpy as np
import pytest

import clxp as xp
from tests.interop.numpy.cases import compare, lines, run_as_numpy
from tests.support import check, narrowed

KEYWORDS = """
np.add(a, b, a) is a | np.sin(a, out=(b,)) is b | np.add(v, 1, out=a, where=mask) | np.add(1, 2, v)
np.add([1, 2], [3, 4]) | np.add(i, 1, dtype="f4") | np.add(a, b, dtype="i8", casting="unsafe")
np.less(a, 0, dtype=bool) | np.add(i, i, signature="ff->f") | np.add(a, b, order="F").strides
np.negative(v, where=[[1], [1]], out=None).shape | np.add(v[0], 1, out=...).shape
np.divmod(i, 3) | np.divmod(i, 3, i)[0] is i | np.modf(a * 3, None, b)[1] is b | divmod(7, i + 1)
np.multiply(a, 9, out=i, casting="unsafe", where=mask) | np.equal([1, 2], (1, 3))
np.add(i, 1, casting="equiv") | np.add(1, np.uint8(2), out=np.zeros(2, "u1"), casting="no")
np.subtract.outer([1, 2], v) | np.divmod.outer(i[0], [2, 3]) | np.add.outer(v[0], 1)
np.maximum(z, z[::-1]) | z < z[::-1] | z.round() >= z[::-1].round() | np.fmin(z, np.nan)
z.round().max(0) | z.round().argmin(1) | z[1, 1] = np.nan; z.max(), z.min(1), z.argmax()
np.clip(1, v, 2) | np.clip(i, [1, 1, 2, 2], 2) | np.clip(a, 0, 1, out=b, where=mask)
"""
FOLDS = """
np.subtract.reduce(a) | np.divide.reduce(t, 2) | np.power.reduce(i + 1, initial=2)
np.subtract.reduce(a, 1, where=mask, initial=1) | np.bitwise_xor.reduce(i, None)
np.bitwise_and.reduce(i[:0]) | np.bitwise_or.reduce(i, 1, where=mask, keepdims=True)
np.fmax.reduce(n) | np.fmin.reduce(a, 1, where=mask, initial=0) | np.gcd.reduce(i * -6, 1)
np.lcm.reduce(i + 1) | np.logical_xor.reduce(i) | np.logical_and.reduce(a[:0], None)
np.add.reduce(i.astype("i1"), dtype="i1") | np.add.reduce(a, ()) | np.logaddexp2.reduce(t, (0, 2))
np.maximum.reduce(a[:0], initial=1) | np.equal.reduce(mask) | np.fmax.reduce(a[:1])[0] = 9; a
np.subtract.reduce(a[:1])[0] = 9; a | np.hypot.reduce(i) | np.gcd.reduce(-i[:1])
np.maximum.accumulate(n) | np.minimum.accumulate(i, 1) | np.logical_or.accumulate(i)
np.subtract.accumulate(a, 1) | np.fmax.accumulate(n) | np.bitwise_xor.accumulate(i.ravel()[1:])
np.maximum.accumulate(z) | np.add.accumulate(i.astype("u1"), dtype="u1")
np.divide.accumulate(a[:0])
np.add.reduceat(a, [0, 2, 1, 1], 1) | np.maximum.reduceat(a.ravel(), i[0] * 3)
np.add.reduceat(v, [])
np.subtract.reduceat(a.ravel(), [0, 5, 2]) | np.add.reduceat(mask, [0, 1], out=i[:2])
np.multiply.at(v, i, 2); v | np.negative.at(a, (i[0] % 3, 1)); a | np.divide.at(v, i, t[0]); v
np.bitwise_or.at(i.T, ([0, 0, 1], [2, 2, 2]), [4, 8, 16]); i | np.multiply.at(i, [0, 0], 1.5); i
np.sqrt.at(t, (0, slice(None), [1, 1])); t | np.multiply.at(v[0, ...], (), 2); v
np.fmax.at(v, [], 1)
"""


@pytest.mark.parametrize("code", lines(KEYWORDS + FOLDS))
def test_as_numpy(auto, code):
    compare(*run_as_numpy(code, auto), auto)


@pytest.mark.parametrize(
    "code",
    lines("""
np.add(a) | np.add(a, b, a, out=a) | np.add(a, b, out=i) | np.add(a, b, out=v)
np.add(a, b, nothing=1)
np.add(a, 1, out=a, where=i) | np.add(a, b, dtype="i8") | np.modf(a, out=a) | np.sin.reduce(a)
np.subtract.reduce(a, None) | np.fmax.reduce(a[:0]) | np.maximum.reduce(a, where=mask)
np.less.reduce(a) | np.add.accumulate(a, None) | np.add.accumulate(v[0]) | np.add.reduceat(v, [4])
np.add.reduceat(v, i[0] - 9) | np.add.reduceat(v, i) | np.add.at(v, 0) | np.multiply.at(v, [4], 2)
np.bitwise_and.reduce(a) | np.gcd(a, 2) | np.sin.outer(a, a) | np.where(mask, 1)
"""),
)
def test_errors_are_of_numpys_type(auto, code):
    errors = []
    for module in (np, xp):
        with pytest.raises(Exception) as caught:
            run_as_numpy(code, auto, only=module)
        errors.append(caught.type)
    builtin = next(cls for cls in errors[0].__mro__ if cls.__module__ == "builtins")
    assert issubclass(errors[1], builtin)


@pytest.mark.parametrize("length", [1, 2, 7, 64, 1000])
@pytest.mark.parametrize("name", ["add", "maximum", "bitwise_xor"])
def test_folds_of_any_length(auto, rng, name, length):
    a, starts = rng.integers(-99, 99, length), rng.integers(0, length, 9)
    x, ours, theirs = xp.asarray(a, device=auto), getattr(xp, name), getattr(np, name)
    check(ours.reduce(x), theirs.reduce(a))
    check(ours.accumulate(x), theirs.accumulate(a))
    check(ours.reduceat(x, starts), theirs.reduceat(a, starts))


def test_many_picks_of_one_element_take_few_launches(auto):
    x = xp.zeros(3, "i8", device=auto)
    with xp.profile() as p:
        xp.bitwise_xor.at(x, xp.ones(4097, "i8", device=auto), 5)
        check(x, [0, 5, 0])
    assert p.kernels < 400


def test_numbers_alone_give_numpys_scalar():
    with xp.profile() as p:
        results = xp.sqrt(2), xp.add(np.int8(1), 2), xp.round(2.567, 1), xp.clip(5, 0, 1)
    assert results == (np.sqrt(2), 3, 2.6, 1) and not p.kernels
    assert [type(result) for result in results] == [np.float64, np.int8, np.float64, np.int64]


def test_another_librarys_array_gets_the_call(auto):
    import xarray

    labelled = xarray.DataArray(xp.asarray([1.0, 4.0], device=auto), dims="x")
    check(xp.sqrt(labelled).data, narrowed([1.0, 2.0]))


def test_ufuncs_describe_themselves():
    assert isinstance(xp.add, xp.ufunc) and xp.arcsin is xp.asin
    assert (xp.add.nin, xp.add.nout, xp.add.identity, xp.modf.nout) == (2, 1, 0, 2)
    assert [*inspect.signature(xp.add).parameters][:4] == ["x1", "x2", "out", "where"]
    assert pickle.loads(pickle.dumps(xp.mod)) is xp.mod
    assert b"_elementwise" not in pickle.dumps(xp.mod)
