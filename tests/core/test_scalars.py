"""Where NumPy gives a scalar, a 0-d result acts as a value. NumPy's scalars keep their dtype."""

import copy
import pickle
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from scipy.sparse import csr_array

import clxp as xp
from tests.interop.numpy.cases import inputs, lines
from tests.support import HAS_FLOAT64, check, check_ulps, narrowed

# `s` is a scalar, and `d` an array without axes.
RESULTS = """
v[1] | a[1, 2] | v[i[0, 0]] | v[1, ...] | d[()] | s[()] | s[...] | next(iter(v)) | ns.unstack(v)[0]
d + 1 | s * s | -d | ns.sin(d) | d > 0 | ns.clip(d, 0, 1) | ns.modf(d)[0] | ns.where(d > 0, d, s)
ns.sum(a) | a.max() | np.mean(a) | ns.argmin(v) | ns.all(mask) | a.var() | np.ptp(a) | ns.sum(d)
ns.nansum(a) | ns.nanmax(a) | ns.nanargmin(a) | ns.median(a) | ns.quantile(a, 0.5) | np.average(a)
v @ v | ns.dot(v, v) | ns.vecdot(v, v) | np.inner(v, v) | ns.tensordot(v, v, axes=1) | ns.vdot(v, v)
ns.einsum("i->", v) | ns.linalg.det(m) | ns.linalg.slogdet(m)[1] | ns.linalg.trace(m) | np.trace(m)
ns.linalg.vector_norm(v, ord=0) | ns.linalg.matrix_norm(m) | ns.linalg.matrix_rank(m)
ns.linalg.lstsq(m, m[0])[2] | ns.take(v, 1) | ns.searchsorted(ns.sort(v), 0.5) | ns.isclose(d, s)
ns.zeros(()) | ns.asarray(2) | ns.asarray(s) | ns.full((), s) | ns.ones_like(s) | ns.isin(d, v)
s.astype("f2") | d.astype("f2") | ns.astype(s, "f2") | s.copy() | d.copy() | np.copy(s)
ns.reshape(v[:1], ()) | ns.reshape(s, ()) | ns.squeeze(v[:1], 0) | ns.flip(d) | s.view("i4")
z[0, 0].real | z[0, 0, ...].imag | copy.copy(s) | copy.deepcopy(d) | np.nan_to_num(d)
pickle.loads(pickle.dumps(s)) | pickle.loads(pickle.dumps(d)) | ns.random.default_rng(0).normal()
ns.random.default_rng(0).normal(size=()) | ns.random.default_rng(0).integers(5) | np.add(d, d)
ns.random.default_rng(0).random() | ns.random.default_rng(0).choice(v) | np.add.reduce(v)
"""


def scope(ns):
    arrays = {name: ns.asarray(value) for name, value in inputs().items()}
    modules = {"ns": ns, "np": np, "copy": copy, "pickle": pickle}
    return arrays | modules | {"s": arrays["t"][0, 0, 0], "d": arrays["t"][1, 0, 0, ...]}


def changes_in_place(x):
    alias = x
    x *= True
    return x is alias and isinstance(x, np.ndarray | xp.Array)


@pytest.mark.parametrize("code", lines(RESULTS))
def test_an_in_place_operator_makes_a_new_value_where_numpys_does(code):
    assert changes_in_place(eval(code, scope(xp))) == changes_in_place(eval(code, scope(np)))


def test_a_running_total_keeps_its_history_and_may_widen():
    x, history = xp.asarray([1, 2, 4]), []
    total = x[0] * 0
    for term in x:
        total += term
        history.append(total)
    total /= 2
    total += x
    assert [int(t) for t in history] == [1, 3, 7] and total.tolist() == [4.5, 5.5, 7.5]


def test_an_array_without_axes_is_updated_in_place():
    x, v = xp.zeros(()), xp.zeros(2)
    alias, element = x, v[1, ...]
    x += 2
    element += 3
    assert float(alias) == 2 and v.tolist() == [0, 3]


@pytest.mark.parametrize(
    "code", lines("s[None] | s[...] | xp.asarray(s) | s.reshape(1) | np.atleast_2d(s) | s.ravel()")
)
def test_an_array_that_is_made_from_a_scalar_is_a_copy(code):
    s = xp.sum(xp.ones(3))
    made = eval(code, {"xp": xp, "np": np, "s": s})
    made += 1
    assert (s.item(), made.item()) == (3, 4)


@pytest.mark.parametrize("code", ["s[...] = 5", "s[s > 0] = 5", "s[None] = 5"])
def test_a_scalar_can_be_assigned_to_as_the_standard_says(code):
    s = xp.sum(xp.ones(3))
    exec(code, {"xp": xp, "np": np, "s": s})
    assert s.item() == 5


WITH_NUMPY_SCALARS = """
x * k | k * x | x - k | k / x | x ** k | x // k | x < k | k == x | ns.maximum(k, x) | np.add(x, k)
ns.hypot(x, k) | ns.where(x > 3, x, k) | np.where(x > 3, k, 1) | ns.clip(x, k, None) | x.clip(0, k)
ns.full(2, k) | ns.full_like(x, k) | ns.diff(x, prepend=k) | ns.isin(x, k) | ns.isclose(x, k)
ns.searchsorted(x, k) | ns.zeros(1, dtype=ns.result_type(x, k)) | ns.asarray([k, k]) | ns.dot(x, k)
ns.linspace(k, 9, 3) | ns.hstack([x, k]) | np.append(x, k) | ns.fmod(x, k) | ns.nansum(x, initial=k)
"""


@pytest.mark.parametrize("code", lines(WITH_NUMPY_SCALARS))
def test_numpys_scalars_promote_as_in_numpy(auto, code):
    wide = [np.float64(2), np.array(2.5)] if HAS_FLOAT64 else []
    for a in (np.uint8([3, 200]), np.float32([3, 200])):
        for k in (np.int64(2), np.array(300, "int32"), np.float32(2), *wide):
            with xp.use_device(auto), np.errstate(all="ignore"):
                got = eval(code, {"ns": xp, "np": np, "x": xp.asarray(a), "k": k})
                want = narrowed(eval(code, {"ns": np, "np": np, "x": a, "k": k}))
            if want.dtype.kind == "f":
                check_ulps(got, want, 16, note=f"{a.dtype} {k!r}")
            else:
                check(got, want, note=f"{a.dtype} {k!r}")


@pytest.mark.parametrize(
    "code", lines("u[:] = k | u[u == 0] = k | u[...] = ns.full(2, k, dtype='u1')")
)
def test_a_numpy_array_without_axes_is_cast_as_it_is_assigned(code):
    x, a = xp.zeros(2, dtype=xp.uint8), np.zeros(2, "uint8")
    for ns, u in ((xp, x), (np, a)):
        exec(code, {"ns": ns, "u": u, "k": np.array(300)})
    check(x, a)


def test_integers_compare_exactly_with_numpys_of_any_dtype():
    a = np.int64([2**63 - 1, -1])
    for k in (np.uint64(2**63 - 2), np.array(2**63, "uint64")):
        check(xp.asarray(a) > k, a > k)
        check(xp.equal(k, xp.asarray(a)), k == a)


def test_an_update_by_a_numpy_scalar_follows_numpys_casting():
    x = xp.ones(2, dtype=xp.int8)
    x += np.int64(200)
    check(x, [-55, -55], "int8")
    with pytest.raises(TypeError, match="cast"):
        x += np.float32(1)


@pytest.mark.parametrize(
    "other", [None, "a", b"a", object(), ..., {}], ids=lambda x: type(x).__name__
)
def test_what_is_no_number_equals_no_element(other):
    x, a = xp.zeros((2, 1)), np.zeros((2, 1))
    check(x == other, a == other)
    check(other != x, other != a)
    assert other not in x


def test_a_comparison_leaves_the_answer_to_who_has_one_and_never_guesses():
    x = xp.asarray([0.5, 1.0])
    assert (x == mock.ANY) is True
    check(x == range(2), [False, True])
    for other in (Fraction(1, 2), csr_array([[0.5, 1.0]])):
        with pytest.raises(TypeError, match=f"needs numbers.*{type(other).__name__}"):
            x.__eq__(other)
