"""Dtypes, scalars, broadcasting, `out` and fusion of the special functions."""

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import clxp as xp
from tests.special.domains import ARITY, BESSEL, INCOMPLETE, TAKE_COMPLEX, arguments, special_values
from tests.support import COMPLEX, FLOAT, FLOATS, check, laid_out, narrow, of_kind


def test_every_function_is_covered():
    assert sorted(ARITY) == xp.special.__all__


# What SciPy 1.17 does with integers of up to 16 bits. Other versions choose otherwise.
KEEP_NARROW = {"erfinv", "ndtri", "entr", "rel_entr", "betainc", "stdtr", "chdtrc", "jn"}


@pytest.mark.parametrize("name", ARITY)
def test_integers_promote_as_in_scipy(auto, name):
    for dtype in of_kind("biu"):
        a = np.array([0, 1, 2, 5]).astype(dtype)
        want = getattr(scipy.special, name)(*[a] * ARITY[name])
        got = getattr(xp.special, name)(*[xp.asarray(a, device=auto)] * ARITY[name])
        if dtype.itemsize > 2:
            assert got.dtype == narrow(want.dtype)
        else:
            assert got.dtype == ("float32" if name in KEEP_NARROW else FLOAT)
        assert_allclose(xp.asnumpy(got), want, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:floating point number truncated")
@pytest.mark.parametrize("name", ARITY)
def test_float16_widens_as_in_scipy(auto, name):
    a = np.array([0.1, 0.3, 0.9], "float16")
    args = [a] * ARITY[name]
    function, dtype = (
        getattr(xp.special, name),
        "float32" if name in {*KEEP_NARROW, "yn"} else FLOAT,
    )
    got = function(*[xp.asarray(a, device=auto) for a in args])
    assert got.dtype == dtype
    want = getattr(scipy.special, name)(*[a.astype(float) for a in args])
    assert_allclose(xp.asnumpy(got), want, rtol=1e-5)


def test_float16_with_scalars_wider_arrays_and_out(auto):
    x = xp.asarray([1, 2], dtype="float16", device=auto)
    assert_allclose(xp.asnumpy(xp.special.xlogy(x, 1e5)), np.log(1e5) * np.array([1, 2]), 1e-6)
    assert xp.special.xlogy(x, xp.astype(x, xp.float32)).dtype == xp.float32
    assert xp.special.erf(x, out=x) is x
    check(x, scipy.special.erf([1, 2]), "float16")


@pytest.mark.parametrize("name", ARITY)
def test_records_are_refused(name):
    records = xp.asarray(np.zeros(2, "f4,f4"))
    with pytest.raises(TypeError, match=f"{name} is not defined for records"):
        getattr(xp.special, name)(*[1.0] * (ARITY[name] - 1), records)


@pytest.mark.parametrize("name", ARITY)
def test_python_scalars_anywhere(auto, name):
    function, values = getattr(xp.special, name), [3, 2.0, 0.25][-ARITY[name] :]
    want = getattr(scipy.special, name)(*values)
    with xp.use_device(auto):
        got = function(*values)
        assert (got.shape, got.dtype, got.device) == ((), FLOAT, auto)
        assert float(got) == pytest.approx(want, rel=1e-5)
        for k, value in enumerate(values):
            got = function(*values[:k], xp.full(2, value, dtype=xp.float32), *values[k + 1 :])
            assert got.dtype == xp.float32
            assert_allclose(xp.asnumpy(got), [want] * 2, rtol=1e-5)


def test_broadcasting_of_strided_and_empty_operands(rng, auto):
    shapes = [(3, 1, 1), (5, 1), (5, 19)]
    pairs = [laid_out(rng.random(shape).astype(FLOAT), "reversed", auto) for shape in shapes]
    hosts, (a, b, x) = zip(*pairs, strict=True)
    assert_allclose(xp.asnumpy(xp.special.betainc(a, b, x)), scipy.special.betainc(*hosts), 1e-4)
    assert xp.asnumpy(xp.special.betainc(a, b, x[:, :0])).shape == (3, 5, 0)


def test_out_by_name_or_position(auto):
    x = xp.asarray([0.25, 0.5], device=auto)
    want = xp.asnumpy(xp.special.erf(x))
    assert xp.special.erf(x, out=x) is x
    check(x, want)
    assert xp.special.xlogy(0, 0, x) is x
    check(x, [0, 0], FLOAT)


@pytest.mark.parametrize("name", [name for name in ARITY if name not in TAKE_COMPLEX])
def test_complex_is_refused(name):
    with pytest.raises(TypeError, match=f"{name} is not defined for complex"):
        getattr(xp.special, name)(*[xp.ones(2, dtype=COMPLEX)] * ARITY[name])


@pytest.mark.parametrize("operand", [np.float32([0.5, 2]), [0.5, 2]], ids=repr)
def test_host_operands_are_uploaded(few_compiles, operand):
    x = xp.asarray(operand)
    check(xp.special.erf(operand), xp.asnumpy(xp.special.erf(x)))
    check(xp.special.xlogy(1, operand), xp.asnumpy(xp.special.xlogy(1, x)))


@pytest.mark.parametrize("operand", ["1", None], ids=repr)
def test_other_operands_are_refused(operand):
    for call in (lambda: xp.special.erf(operand), lambda: xp.special.xlogy(1, operand)):
        with pytest.raises(TypeError, match="needs numbers"):
            call()


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize(
    "names", [INCOMPLETE, BESSEL, sorted({*ARITY} - {*INCOMPLETE, *BESSEL})], ids=len
)
def test_bits_do_not_depend_on_tier_fusion_or_neighbours(rng, device_with, names, dtype):
    """All functions share one fused kernel, in which each element picks the result of one."""
    generic, fused = device_with(CLXP_FUSION="never"), device_with(CLXP_FUSION="always")
    rows = []
    for k, name in enumerate(names):
        args = np.hstack([arguments(name, dtype, rng, 50), special_values(name, dtype)])
        result = getattr(xp.special, name)(*(xp.asarray(a, device=generic) for a in args))
        rows.append([np.full_like(args[0], k), xp.asnumpy(result), *[*args, *args, *args][:3]])
    choice, want, *args = rng.permutation(np.hstack(rows), axis=1)
    choice, *args = (xp.asarray(a, device=fused) for a in (choice, *args))
    got = choice
    for k, name in enumerate(names):
        got = xp.where(choice == k, getattr(xp.special, name)(*args[: ARITY[name]]), got)
    check(got, want)


def test_fusion_into_a_reduction_stores_nothing(rng, device_with):
    a = rng.standard_normal(100_000).astype(FLOAT)
    x = xp.asarray(a, device=device_with(CLXP_FUSION="always"))
    with xp.profile() as p:
        total = float(xp.sum(xp.special.entr(xp.special.ndtr(2 * x))))
    assert total == pytest.approx(scipy.special.entr(scipy.special.ndtr(2 * a)).sum(), rel=1e-5)
    assert p.kernels <= 2 and p.peak_bytes < a.nbytes // 10
