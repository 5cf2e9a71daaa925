import numpy as np
import pytest
from pyopencl import cltypes

import clxp as xp
from clxp import ReductionKernel
from tests.support import check, check_ulps, laid_out, sample

DOT = ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0", "dot")
NORM = ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", 0)
LEAST = ReductionKernel(
    "T x",
    "T value, int64 index",
    "(Least){x, _J}",
    "combine(a, b)",
    "value = a.value; index = a.index",
    "{INFINITY, -1}",
    reduce_type="Least",
    preamble="""
        typedef struct { T value; long index; } Least;
        Least combine(Least a, Least b)
        {
            return a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b;
        }
    """,
)


@pytest.mark.parametrize("axis", [None, 1, (2, 0)])
def test_reduces_broadcast_inputs_over_any_axes(rng, styled, axis):
    a, x = laid_out(rng.integers(-9, 9, (5, 19, 21), "int32"), "padded", styled)
    b = rng.integers(-9, 9, (19, 1), "int32")
    want = np.sum(a * b, axis, "int32", keepdims=True)
    check(DOT(x, xp.asarray(b, device=styled), axis=axis, keepdims=True), want)


def test_fuses_with_what_comes_before_and_after(rng, styled):
    a = sample(rng, 300_001, "float32")
    x = xp.asarray(a, device=styled)
    with xp.profile() as p:
        check_ulps(NORM(x + 1) * 2, np.float32(np.linalg.norm((a + 1).astype(float)) * 2), 16)
    assert p.kernels <= 2
    assert p.peak_bytes < a.nbytes // 10


@pytest.mark.parametrize(("shape", "axis"), [((70_001,), 0), ((21, 19), 0)])
def test_a_struct_from_the_preamble_and_two_outputs(rng, styled, shape, axis):
    a = rng.integers(0, 50, shape).astype("float32")
    value, index = LEAST(xp.asarray(a, device=styled), axis=axis)
    check(value, a.min(axis))
    check(index, a.argmin(axis))


def test_every_fusion_mode_gives_the_same_bits(rng, device_with):
    a = sample(rng, (3, 700), "float32")
    modes = [device_with(CLXP_FUSION=mode) for mode in ("always", "never")]
    fused, apart = [NORM(xp.asarray(a, device=device), axis=1) for device in modes]
    check(apart, xp.asnumpy(fused))


def test_out_may_overlap_the_input_and_holds_its_old_value(rng, fusing):
    a = rng.integers(0, 9, (4, 5), "int32")
    x = xp.asarray(a, device=fusing)
    total = ReductionKernel("T x", "T y", "x", "a + b", "y += a", "0")
    out = x[:, :1]
    assert total(x, axis=1, keepdims=True, out=out) is out
    a[:, 0] += a.sum(1)
    check(x, a)


def test_no_terms_give_the_mapped_identity(fusing):
    x = xp.empty((0, 3), dtype=xp.float32, device=fusing)
    value, index = LEAST(x, axis=0)
    check(value, [np.inf] * 3, "float32")
    check(index, [-1] * 3, "int64")
    check(NORM(x, axis=1), np.empty(0, "float32"))


def test_scalars_raw_inputs_sizes_and_indices(rng, fusing):
    a, w = rng.integers(0, 9, (4, 5), "int8"), rng.integers(0, 9, 4, "int8")
    kernel = ReductionKernel(
        "T x, raw T w, int64 a, int64 n",
        "int64 y",
        "x * w[_J] + a * i + _j - _i",
        "a + b",
        "y = a * n + _in_ind.size() / _out_ind.size() + w.size() + w[0] + _i",
        "0",
    )
    got = kernel(xp.asarray(a, device=fusing), xp.asarray(w, device=fusing), 2, 10, axis=0)
    terms = a * w[:, None] + 3 * np.arange(20).reshape(4, 5) - np.arange(5)
    check(got, terms.sum(0) * 10 + 8 + w[0] + np.arange(5))


def test_float16_is_summed_as_float(fusing):
    check(NORM(xp.ones(10_000, dtype=xp.float16, device=fusing)), 100, "float16")


def test_complex_and_bool_values(rng, fusing):
    a = (rng.integers(0, 9, 37) + 1j * rng.integers(0, 9, 37)).astype("complex64")
    x = xp.asarray(a, device=fusing)
    check(ReductionKernel("T x", "T y", "cmul(x, x)", "cadd(a, b)", "y = a", "0")(x), np.sum(a * a))
    some = ReductionKernel(
        "T x", "int8 y", "x.real", "a || b", "y = a", "false", reduce_type="bool"
    )
    check(some(x * 256), 1, "int8")


def test_a_compile_error_names_the_expression():
    kernel = ReductionKernel("T x", "T y", "x", "a + c", "y = a", "0")
    with pytest.raises(RuntimeError, match=r"reduce_expr, line 1: a \+ c"):
        kernel(xp.ones(3))


def test_bad_definitions_and_calls():
    x, code = xp.ones((2, 3)), ("x", "a + b", "y = a", "0")
    for error, message, call in [
        (ValueError, "cannot be raw", lambda: ReductionKernel("T x", "raw T y", *code)),
        (ValueError, "named a", lambda: ReductionKernel("T x", "T a", *code)),
        (ValueError, "'Pair' is no", lambda: ReductionKernel("T x", "T y", *code, "k", "Pair")),
        (ValueError, "nothing to reduce", lambda: NORM(1.0)),
        (ValueError, r"the result has \(3,\)", lambda: NORM(x, axis=0, out=x)),
        (TypeError, "single output", lambda: NORM(x, x, out=x)),
        (IndexError, "out of bounds", lambda: NORM(x, axis=2)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_zero_is_an_identity_for_vectors():
    a = np.arange(12, dtype="float32")
    x = xp.asarray(a.view(cltypes.float4))
    assert DOT(x, x).item() == tuple((a * a).reshape(3, 4).sum(0))
