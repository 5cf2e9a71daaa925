"""What NumPy does with clxp arrays where clxp has no override, and with other kinds of arrays."""

import operator
from collections import UserList
from functools import partial

import numpy as np
import pytest
from numpy.lib import recfunctions
from numpy.polynomial import polynomial
from scipy.special import _ufuncs as special  # The public names may be wrappers of these.

import clxp as xp
from tests.interop.numpy.cases import compare, lines, run_both

READS = """
special.dawsn(a) | special.sici(t) | special.agm(t, np.ones(4)) | special.agm.reduce(t)
polynomial.polyval2d(v, v, c=a) | rf.unstructured_to_structured(a) | rf.merge_arrays((v, v))
np.unique(a.view(pair)) | np.unique(a.view(pair), True, True, True) | np.nonzero(a.view(pair))
np.zeros_like(a, "U2") | np.isin(i, [None, 1]) | np.concatenate(UserList([v, ["a"]]))
"""
TARGETS_ON_THE_HOST = """
np.sin(a, out=np.empty((3, 4))) | np.sum(a, 0, out=np.empty(4)) | h = np.ones(4); h += v; h
h = np.ones(4); np.copyto(h, v); h | h = np.ones(4); np.add.at(h, i, 1); h
h = np.ones(4); np.putmask(h, mask[0], v); h
"""
# SciPy's own ufuncs write out of bounds unless `where` picks one run, from the first element on.
WRITES = """
special.dawsn(a, out=b) is b | special.dawsn(a, a) is a | special.dawsn(a.T, out=b.T).shape
special.dawsn(a[0], out=a[::-1][0]).shape | special.dawsn(v[0], v[1, ...]).ndim
special.dawsn(v, out=a[1], where=np.arange(4, like=v) < 2).shape
special.dawsn(np.ones(4, "f4"), out=v) is v | special.sici(t[0], out=(a, b))[1] is b
special.agm.at(t, (0, i[0] % 3), 2) | np.divmod(t[0], t[1], out=(a, np.empty((3, 4))))[0] is a
rf.assign_fields_by_name(a.view(pair), b.view(pair)) | np.copyto(v, np.ones(1, "m8[s]"), "unsafe")
"""
NAMES = {"special": special, "polynomial": polynomial, "rf": recfunctions, "UserList": UserList}
NAMES["pair"] = np.dtype("f4, f4")
CASES = lines(READS + TARGETS_ON_THE_HOST + WRITES)


@pytest.mark.parametrize("code", CASES)
def test_a_call_on_the_host_is_counted_and_gives_numpys_result_and_writes(lenient, code):
    with xp.profile() as p:
        compare(*run_both(code, lenient, **NAMES), None)
    assert p.host_calls == 1


@pytest.mark.parametrize("code", CASES)
def test_host_copies_can_be_forbidden(strict, code):
    with pytest.raises(TypeError, match="CLXP_IMPLICIT_TRANSFER"):
        run_both(code, strict, **NAMES)


def test_a_warning_names_the_cause_and_the_callers_line(device_with):
    x = xp.ones(3, device=device_with(CLXP_IMPLICIT_TRANSFER="warn"))
    for call, cause in [
        (lambda: special.dawsn(x), "dawsn.*no implementation"),
        (lambda: np.sin(x, out=np.empty(3)), "sin cannot run on the device.*out must be"),
        (lambda: np.asarray(x), "converts"),
    ]:
        with pytest.warns(RuntimeWarning, match=cause) as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize(
    "code",
    lines("""
np.sum(x, axis="0") | np.var(x, ddof="1") | np.add(x, x, dtype="nothing") | np.reshape(x, (1.5,))
np.add.reduce(x, axis=0.5) | np.zeros(2.5, like=x) | np.sum(x, out=[0])
"""),
)
def test_a_mistake_surfaces_and_downloads_nothing(lenient, code):
    x = xp.ones(3, device=lenient)
    with xp.profile() as p, pytest.raises(TypeError):
        eval(code, {"np": np, "x": x})
    assert p.bytes_to_host == 0


@pytest.mark.parametrize(
    "owner, name, call",
    [
        (xp, "sum", np.sum),
        (xp.ufunc, "_compute", partial(np.sin, order="C")),
        (xp.ufunc, "reduce", np.add.reduce),
    ],
    ids=["function", "ufunc", "method"],
)
def test_a_fault_inside_clxp_is_not_hidden_by_the_host(lenient, monkeypatch, owner, name, call):
    monkeypatch.setattr(owner, name, lambda *args, **kwargs: len(0))
    with pytest.raises(TypeError, match="has no len"):
        call(xp.ones(3, device=lenient))


def test_an_unchanged_copy_is_not_uploaded(lenient):
    x = xp.asarray([np.nan, 1.0], device=lenient)
    with xp.profile() as p:
        special.dawsn(x)
    assert (p.bytes_to_host, p.bytes_to_device) == (x.nbytes, 0)


def test_writes_that_cannot_reach_the_array_raise(lenient):
    x = xp.zeros((2, 2), device=lenient)
    with pytest.raises(ValueError, match="read-only"):
        recfunctions.unstructured_to_structured(x)[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        special.dawsn(x + 1, out=xp.broadcast_to(x, (1, 2, 2)))
    assert not xp.any(x)


@pytest.mark.parametrize(
    "operation", [operator.add, operator.lt, operator.eq, operator.matmul, divmod, np.multiply]
)
def test_a_numpy_operand_goes_to_the_device(lenient, operation):
    a, b = np.float32([1, 6]), np.float32([4, 2])
    x = xp.asarray(b, device=lenient)
    with xp.profile() as p:
        results = operation(a, x), operation(x, a)
    assert p.bytes_to_host == 0
    compare(results, (operation(a, b), operation(b, a)), lenient)


def test_another_array_type_gets_its_turn(strict):
    class Wrapper:
        def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
            return "ufunc"

        def __array_function__(self, function, types, args, kwargs):
            return "function"

        def __radd__(self, other):
            return "operator"

    x, other = xp.ones(2, device=strict), Wrapper()
    assert np.add(x, other) == np.sin(x, out=other) == "ufunc"
    assert np.concatenate([x, other]) == "function"
    assert x + other == "operator"


def test_a_ufunc_is_not_mistaken_for_its_namesake(lenient):
    x = xp.asarray([1.0], device=lenient)
    assert special.log1p.__name__ == "log1p"
    assert isinstance(special.log1p(x), np.ndarray)
