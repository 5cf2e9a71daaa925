"""What NumPy does with clxp arrays where clxp has no override, and with other kinds of arrays."""

import operator
from collections import UserList

import numpy as np
import pytest
from scipy.special import _ufuncs as special  # The public names may be wrappers of these.

import clxp as xp
from tests.interop.numpy.cases import compare, lines, run_both
from tests.support import check

READS = """
np.spacing(a) | np.divmod(a, b) | special.dawsn(a) | np.max(z)
np.unique(i) | np.unique(a, True, True, True) | np.pad(a, 1)
np.sort(z) | np.unique(n) | np.unique(i, axis=0) | np.cov(a)
np.subtract.reduce(a) | np.add.reduceat(v, [0, 2]) | np.maximum(a, np.zeros(4)) | np.block([[a, b]])
np.concatenate([v, np.ones(2)]) | np.zeros_like(a, "U2") | np.sin(a, out=np.empty((3, 4)))
np.sum(a, 0, out=np.empty(4)) | np.interp(v, xp=np.arange(3), fp=a[:, 0])
np.sort(np.ones_like(v, "i2, f4")) | np.nonzero(np.ones_like(v, "i2, f4"))
np.roll(a, 2.0) | np.repeat(a, 2.0) | np.split(v, 2.0) | np.isin(i, [None, 1])
np.isin(i, 2**70) | np.concatenate(UserList([np.ones(2), np.ones(1), v]))
"""
WRITES = """
np.putmask(a.T, mask.T, 3) | np.multiply.at(v, i, 2)
np.fill_diagonal(a, [1, 2])
np.spacing(a, out=b) is b
np.spacing(a, a) is a | np.spacing(a[0], out=a[::-1][0]).shape
np.divmod(t[0], t[1], out=(a, b))[1] is b
np.choose(i % 2, [a, -a], b) is b
np.spacing(a, out=b, where=mask) is b | np.spacing(v[0], v[1, ...]).ndim
np.add(np.ones(4, "f4"), 1, out=v) is v | np.nan_to_num(z, copy=False) is z
"""
NAMES = {"special": special, "UserList": UserList}


@pytest.mark.parametrize("code", lines(READS))
def test_other_calls_give_numpys_result_on_the_host(lenient, code):
    compare(*run_both(code, lenient, **NAMES), None)


@pytest.mark.parametrize("code", lines(WRITES))
def test_writes_on_the_host_reach_the_array(lenient, code):
    compare(*run_both(code, lenient), None)


@pytest.mark.parametrize("code", lines(READS + WRITES))
def test_host_copies_can_be_forbidden(strict, code):
    with pytest.raises(TypeError, match="CLXP_IMPLICIT_TRANSFER"):
        run_both(code, strict, **NAMES)


def test_a_warning_names_the_cause_and_the_callers_line(device_with):
    x = xp.ones(3, device=device_with(CLXP_IMPLICIT_TRANSFER="warn"))
    for call, cause in [
        (lambda: np.spacing(x), "spacing.*no implementation"),
        (lambda: np.add(x, x, order="A"), "order='A'"),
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


@pytest.mark.parametrize("name, call", [("sum", np.sum), ("sin", np.sin), ("sum", np.add.reduce)])
def test_a_fault_inside_clxp_is_not_hidden_by_the_host(lenient, monkeypatch, name, call):
    monkeypatch.setattr(xp, name, lambda *args, **kwargs: len(0))
    with pytest.raises(TypeError, match="has no len"):
        call(xp.ones(3, device=lenient))


def test_an_unchanged_copy_is_not_uploaded(lenient):
    x = xp.asarray([np.nan, 1.0], device=lenient)
    with xp.profile() as p:
        np.spacing(x)
    assert (p.bytes_to_host, p.bytes_to_device) == (x.nbytes, 0)


def test_writes_that_cannot_reach_the_array_raise(lenient):
    x = xp.zeros((2, 2), device=lenient)
    with pytest.raises(ValueError, match="read-only"):
        np.rot90(x)[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        np.putmask(xp.broadcast_to(x, (1, 2, 2)), x == 0, 1)
    assert not xp.any(x)


@pytest.mark.parametrize(
    "operation",
    [operator.add, operator.iadd, operator.lt, operator.eq, operator.matmul, divmod, np.multiply],
)
def test_arithmetic_with_a_numpy_array_is_refused(lenient, operation):
    a, x = np.ones(2, "float32"), xp.ones(2, dtype=xp.float32, device=lenient)
    with pytest.raises(TypeError, match=r"clxp\.asarray"):
        operation(a, x)
    with pytest.raises(TypeError):
        operation(x, a)
    check(x, a)
    assert a.tolist() == [1, 1]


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
