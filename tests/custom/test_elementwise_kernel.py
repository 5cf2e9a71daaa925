import gc
import pickle
import weakref

import numpy as np
import pytest
from pyopencl import cltypes

import clxp as xp
from clxp import ElementwiseKernel
from clxp._custom.lexer import tokens
from clxp._custom.vectorise import vectorised
from tests.support import check, check_ulps, laid_out, sample

AXPY = ElementwiseKernel("T x, T y", "T z", "z = x * y + 1", "axpy")
INDEX = ElementwiseKernel("T x", "int64 z", "z = i * 1000 + _ind.size()")
SPLIT = ElementwiseKernel("T x, T y", "T s, T d", "s = x + y; d += x - y")
REVERSE = ElementwiseKernel("T x, raw T y", "T z", "z = x + y[y.size() - 1 - i]")
COUNT = ElementwiseKernel("int32 x", "raw int32 bins", "atomic_inc(&bins[x])")


def floats(rng, *shape):
    return sample(rng, shape, "float32")


def test_broadcasts_strided_arrays(rng, styled):
    a, x = laid_out(floats(rng, 5, 37), "reversed", styled)
    b = floats(rng, 5, 1)
    check(AXPY(x, xp.asarray(b, device=styled)), a * b + 1)


@pytest.mark.parametrize("dtype", ["int8", "uint64"])
def test_a_placeholder_takes_the_arrays_dtype(rng, dtype):
    a = sample(rng, 37, dtype)
    check(AXPY(xp.asarray(a), np.int16(3)), a * 3 + 1)


def test_scalars_settle_a_placeholder_that_no_array_does():
    fill = ElementwiseKernel("T x", "T z", "z = x + i")
    check(fill(np.int16(5), size=3), [5, 6, 7], "int16")
    assert fill(5, size=0).dtype == xp.int64


def test_fuses_with_what_comes_before_and_after(rng, fusing):
    a = floats(rng, 100)
    x = xp.asarray(a, device=fusing)
    with xp.profile() as p:
        check(xp.max(AXPY(x + 1, AXPY(x, 2)) - 3), np.max((a + 1) * (a * 2 + 1) + 1 - 3))
    assert p.kernels == 1
    assert "axpy" in str(p)


def test_the_index_stays_in_c_order_under_pending_views(styled):
    x = xp.zeros((21, 4), dtype=xp.int8, device=styled).T
    want = np.arange(84).reshape(4, 21) * 1000 + 84
    check(INDEX(x).T[3::2, ::-1], want.T[3::2, ::-1])


def test_several_outputs_take_one_launch(rng, styled):
    a = floats(rng, 1100)
    x = xp.asarray(a, device=styled)
    with xp.profile() as p:
        s, d = SPLIT(x * 2, x)
        check(s, a * 2 + a)
        check(d, a * 2 - a)
    assert p.kernels == 1


def test_given_outputs_hold_their_old_values_and_may_overlap_inputs(rng):
    a, x = laid_out(floats(rng, 3, 20), "F")
    before, old = x + 0, a.copy()
    s, d = x[0], x[1]
    got = SPLIT(x[0, ::-1], x[1], s, d)
    assert got[0] is s
    assert got[1] is d
    a[0], a[1] = old[0, ::-1] + old[1], old[1] + (old[0, ::-1] - old[1])
    check(x, a)
    check(before, old + 0)


def test_one_given_output_is_updated_in_place(rng):
    a = floats(rng, 40)
    x = xp.asarray(a)
    add = ElementwiseKernel("T x", "T z", "if (x < 0) continue; z += x", no_return=True)
    assert add(x[:-1], x[1:]) is None
    a[1:] += np.maximum(a[:-1], 0)
    check(x, a)


def test_return_leaves_a_fresh_output_zero():
    odd = ElementwiseKernel("int x", "bool z", "if (x % 2 == 0) return;\nz = 256 // true", "odd")
    check(odd(xp.arange(5, dtype=xp.int32)), np.arange(5) % 2 == 1)


@pytest.mark.parametrize("layout", ["unaligned", "F"])
def test_raw_inputs_are_indexed_in_c_order(rng, layout):
    a = floats(rng, 21)
    b, y = laid_out(floats(rng, 3, 7), layout)
    z = REVERSE(xp.asarray(a), y)
    y[...] = 0
    check(z, a + b.ravel()[::-1])


def test_a_raw_input_is_read_before_the_output_is_written(rng):
    a = floats(rng, 70_000)
    x = xp.asarray(a)
    check(REVERSE(x, x, x), a + a[::-1])


def test_atomics_count_each_element_once(rng, styled):
    a = rng.integers(0, 7, (3, 343), "int32")
    bins = xp.ones(14, dtype=xp.int32, device=styled)
    COUNT(xp.asarray(a, device=styled)[:, 1:], bins[::2])
    check(bins, np.stack([np.bincount(a[:, 1:].ravel()), [0] * 7], 1).ravel() + 1, "int32")


def test_atomic_add_takes_floats_and_size_makes_a_raw_output():
    add = ElementwiseKernel("", "raw float32 y", "atomicAdd(&y[i % 2], 0.5f)", return_tuple=True)
    (y,) = add(size=7)
    check(y, [2, 1.5, 0, 0, 0, 0, 0], "float32")


def test_empty_arrays_launch_nothing():
    x = xp.empty((0, 3), dtype=xp.float32)
    with xp.profile() as p:
        for z in (AXPY(x, x), *SPLIT(x, x), REVERSE(x, x)):
            check(z, np.empty((0, 3), "float32"))
    assert p.kernels == 0


def test_complex_numbers(rng):
    a, b = sample(rng, 19, "complex64"), np.complex64(2 - 1j)
    code = "z = cdiv(cmul(x, conj(y)), cadd(y, (T){1, 0})); r = cabs(cexp(csub(x, y))) + x.imag"
    z, r = ElementwiseKernel("T x, T y", "T z, float32 r", code)(xp.asarray(a), b)
    check_ulps(z, a * b.conj() / (b + 1), 4)
    check_ulps(r, abs(np.exp(a - b)) + a.imag, 8, scale=10)


def test_float16_is_computed_as_float_and_rounded_once(rng):
    a = sample(rng, 21, "float16")
    x, wide = xp.asarray(a), a.astype("float32")
    check(AXPY(x, 0.1), wide * np.float16(0.1) + 1, "float16")
    code = "s = x + y[i]; t[i] = x * x"
    s, t = xp.empty_like(x), xp.empty_like(x)
    ElementwiseKernel("T x, raw T y", "T s, raw T t", code)(x, x, s, t)
    check(s, wide + wide, "float16")
    check(t, wide * wide, "float16")


def test_vector_dtypes_are_opencls_vectors(rng, styled):
    a = floats(rng, 19, 4)
    x = xp.asarray(a.view(cltypes.float4)[:, 0], device=styled)
    kernel = ElementwiseKernel("float4 x, T y", "T z", "z = x.wzyx * y")
    z = xp.asnumpy(kernel(x, cltypes.make_float4(1, 2, 3, 4)))
    np.testing.assert_array_equal(
        z.view("float32").reshape(19, 4), a[:, ::-1] * np.float32([1, 2, 3, 4])
    )


@pytest.mark.parametrize("align", [False, True])
def test_structs_keep_their_offsets(rng, align):
    inner = np.dtype([("k", "i1"), ("n", "i4")], align=align)
    fields = [("tag", "u1"), ("at", "f4", (2,)), ("no name", "i2"), ("inner", inner)]
    a = np.zeros(19, np.dtype(fields, align=align))
    a["tag"], a["at"], a["inner"]["n"] = range(19), floats(rng, 19, 2), range(100, 119)
    code = "q = p; q.at[1] += all[0].at[0]; q.inner.n += step.tag"
    move = ElementwiseKernel("body p, raw body all, body step", "body q", code)
    want = a.copy()
    want["at"][:, 1] += a["at"][0, 0]
    want["inner"]["n"] += 3
    x = xp.asarray(a)
    np.testing.assert_array_equal(xp.asnumpy(move(x, x, a[3])), want)


def test_the_preamble_may_define_a_records_struct():
    x = xp.asarray(np.array([(1, 2), (3, 4)], "i4, i4"))
    preamble = "typedef struct { int u, v; } pair;"
    check(
        ElementwiseKernel("pair p", "int z", "z = p.u * p.v", preamble=preamble)(x), [2, 12], "i4"
    )
    with pytest.raises(RuntimeError, match="pair_must_have_the_8_bytes"):
        ElementwiseKernel("pair p", "int z", "z = 0", preamble="typedef int pair;")(x)


def test_users_names_meet_neither_the_engines_nor_each_other(fusing):
    def kernel(k):
        preamble = f"""
            #define N {k}
            #define WIDTH(x) (x)
            enum {{ first = {k}, map }};
            typedef struct State {{ S value; }} State;
            __constant int Args[2] = {{{k}, 0}};
            __device__ S advance(S x) {{ return ((State){{x * N + first + Args[0]}}).value; }}
        """
        code = "S args = in + R, Z = WIDTH(a); out = advance(args) + Z + map"
        return ElementwiseKernel("S in, S R, S a", "S out", code, "map", preamble=preamble)

    def want(k, a):
        return (a + 1) * k + 2 * k + a + k + 1

    a = np.arange(5, dtype="int32")
    x = xp.asarray(a, device=fusing)
    with xp.profile() as p:
        y = xp.astype(kernel(2)(x, 1, x), xp.float32)
        z = kernel(2)(y, 1, y) + xp.astype(kernel(3)(x, 1, x), xp.float32)
        check(z, want(2, want(2, a)) + want(3, a), "float32")
    assert p.kernels == 1


def test_kernels_whose_macros_declare_things_run_at_the_call(fusing):
    preamble = "#define MAKE(n) int f_##n(int x) { return x + n; }\nMAKE(1)"
    once, twice = [
        ElementwiseKernel("int x", "int z", code, preamble=preamble)
        for code in ("z = f_1(x)", "z = f_1(f_1(x))")
    ]
    check(twice(once(xp.arange(3, dtype=xp.int32, device=fusing))), [3, 4, 5], "int32")


BRANCHES = """
    const T half_x = x / 2, unused; bool big = fabs(x) > 5 && !(y < 0);
    z = x < y ? -x : fmax(y, 1);
    if (big || isnan(x)) { T x = y * 3; z *= x; }
    else if (x > 0) z -= (float)(x > 2) + half_x;
    else { z = sqrt(-x) + n; flag = y; }
    z += x * 0.1
"""


def test_code_rewritten_for_vectors_gives_the_bits_of_the_scalar_code(rng, device_with):
    device = device_with(CLXP_KERNEL_STYLE="cpu", CLXP_FUSION="always")
    x, y = (xp.asarray(floats(rng, 203), device=device) for _ in range(2))
    x[5], y[::3] = np.nan, 0
    parameters = "T x, T y, int16 n", "T z, bool flag"
    vector = ElementwiseKernel(*parameters, BRANCHES)(x, y, -7)
    scalar = ElementwiseKernel(*parameters, f"do {{ {BRANCHES}; }} while (0)")(x, y, -7)
    for got, want in zip(vector, scalar, strict=True):
        check(got, xp.asnumpy(want))


def test_math_functions_give_the_bits_of_the_built_in_ones(rng, styled):
    x = xp.asarray(abs(floats(rng, 1100)), device=styled)
    z = ElementwiseKernel("T x", "T z", "z = exp(x) * sqrt(x)")(x)
    check(z, xp.asnumpy(xp.exp(x) * xp.sqrt(x)))


def test_every_fusion_mode_gives_the_same_bits(rng, device_with):
    a = floats(rng, 50)
    kernel = ElementwiseKernel(
        "T x", "T z", "z = x; for (int k = 0; k < i % 3; ++k) z = sin(z) * x + 1"
    )
    modes = [device_with(CLXP_FUSION=mode) for mode in ("always", "auto", "never")]
    first, *others = [kernel(xp.asarray(a, device=device)) for device in modes]
    for other in others:
        check(other, xp.asnumpy(first))


def test_equal_kernels_share_their_programs_and_are_freed(cold_device):
    x = xp.asarray([1, 2, 3], dtype=xp.int32, device=cold_device)
    kernel = ElementwiseKernel("T x", "T z", "z = -x")
    check(kernel(x), [-1, -2, -3], "int32")
    programs, gone = len(cold_device._backend.programs), weakref.ref(kernel)
    kernel = pickle.loads(pickle.dumps(kernel))
    with xp.profile() as p:
        check(kernel(x), [-1, -2, -3], "int32")
    gc.collect()
    assert (p.compiles, len(cold_device._backend.programs), gone()) == (0, programs, None)


@pytest.mark.parametrize(
    ("operation", "preamble", "message"),
    [
        (
            "z = x;\nz += missing;",
            "",
            r"(?s)operation, line 2: z \+= missing;.*undeclared.*missing",
        ),
        ("z = x", "\nint f(void) { return 1 }", r"(?s)preamble, line 2: int f\(void\).*expected"),
        ("z = abs(x)", "", "fabs for floats"),
        ("x = 1", "", "operation, line 1: x = 1"),
        ("z = f(x)", "float f(float);", "'broken' does not compile"),
    ],
)
def test_a_compile_error_is_raised_at_the_call(operation, preamble, message):
    kernel = ElementwiseKernel("T x", "T z", operation, "broken", preamble=preamble)
    with pytest.raises(RuntimeError, match=message):
        kernel(xp.ones(3, dtype=xp.float32))


def test_operators_on_complex_numbers_are_refused():
    with pytest.raises(RuntimeError, match="use cadd"):
        AXPY(xp.ones(3, dtype=xp.complex64), 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x", "T z", ""), "a type and a name"),
        (("T x,", "T z", ""), "a type and a name"),
        (("float *x", "T z", ""), "is a pointer"),
        (("T i", "T z", ""), "cannot name"),
        (("T _x", "T z", ""), "cannot name"),
        (("T x;", "T z", ""), "cannot name"),
        (("T global", "T z", ""), "cannot name"),
        (("T) x", "T z", ""), "neither a type"),
        (("T x", "T x", ""), "used twice"),
        (("T T", "T z", ""), "used twice"),
        (("T x", "T z", "z = get_global_id(0)"), "calls get_global_id.*use i"),
        (("T x", "", ""), "at least one output"),
        (("T x", "T z", "", "my kernel"), "C identifier"),
    ],
)
def test_bad_definitions(arguments, message):
    with pytest.raises(ValueError, match=message):
        ElementwiseKernel(*arguments)


def test_bad_calls(device_with):
    x, n = xp.ones(3, dtype=xp.float32), xp.ones(3, dtype=xp.int32)
    for error, message, call in [
        (TypeError, "takes 2 arguments, or 3", lambda: AXPY(x)),
        (TypeError, "y is declared T, which is float32 here, but got int32", lambda: AXPY(x, n)),
        (TypeError, "declared int32, but got float32", lambda: COUNT(x, n)),
        (TypeError, "cannot hold 0.5", lambda: AXPY(n, 0.5)),
        (TypeError, "clxp.asarray", lambda: AXPY(x, np.ones(3))),
        (TypeError, "a clxp array for y", lambda: REVERSE(x, 1)),
        (TypeError, "what Z", lambda: ElementwiseKernel("T x", "Z z", "")(x)),
        (TypeError, "names no dtype", lambda: ElementwiseKernel("flaot x", "int z", "")(x)),
        (TypeError, "must be a string", lambda: ElementwiseKernel("T x", "T z", None)),
        (OverflowError, "out of bounds", lambda: AXPY(n, 2**40)),
        (ValueError, "broadcast", lambda: AXPY(x, x[:2])),
        (ValueError, r"z has shape \(1,\)", lambda: AXPY(x, x, x[:1])),
        (ValueError, "read-only", lambda: AXPY(x, x, xp.broadcast_to(x[0], (3,)))),
        (ValueError, "every array is raw", lambda: AXPY(x, x, size=3)),
        (ValueError, "pass size=", lambda: AXPY(1, 2)),
        (ValueError, "negative", lambda: AXPY(1, 2, size=-1)),
        (ValueError, "raw output", lambda: COUNT(n)),
        (
            ValueError,
            "different devices",
            lambda: AXPY(x, x.to_device(device_with(CLXP_FUSION="never"))),
        ),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_float64_needs_a_device_that_has_it(device_with):
    x = xp.ones(3, dtype=xp.float32, device=device_with(CLXP_DISABLE_FLOAT64="1"))
    with pytest.raises(ValueError, match="does not support float64"):
        ElementwiseKernel("T x", "double z", "z = x")(x)


@pytest.mark.parametrize(
    ("code", "rewritten"),
    [
        (BRANCHES, True),
        ("z = exp(x) * sqrt(y) - 1", True),
        ("z = x + n / 2", False),
        ("z = x * (1 / 2)", False),
        ("z = x > 0 ? 1 : 2", False),
        ("z = redefined(x)", False),
        ("z = log(x)", False),
        ("if (x > 0) return; z = x", False),
    ],
    ids=range(8),
)
def test_only_code_whose_meaning_is_certain_is_rewritten(code, rewritten):
    arguments = {"z": "float", "flag": "bool", "x": "float", "y": "float", "n": "short"}
    found = vectorised(tokens(code), arguments, {"T": "float"}, redefined={"log"})
    assert (found is not None) == rewritten
