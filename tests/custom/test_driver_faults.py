"""What old versions of Mesa miscompile gives the right value, or is refused."""

from dataclasses import replace

import numpy as np
import pytest

import clxp as xp
from clxp import ElementwiseKernel
from tests.conftest import new_device
from tests.support import check

STRUCT_WRITES = [
    ("complex64", "T w = x; w.real = 7; T kept = w; w.real = 9; z = kept.real * 10 + w.real;", ""),
    (
        "int32",
        "Pair p[2]; int k = 0; while (k < 2) { p[k] = (Pair){x + 7 + 2 * k, k}; ++k; }"
        "z = p[0].value * 10 + p[1].value;",
        "typedef struct { int value; char other; } Pair;",
    ),
    (
        [("value", "i4"), ("other", "i1")],
        "T w = x; w.value = 7; T kept = w; w.value = 9; z = kept.value * 10 + w.value;",
        "",
    ),
]
WIDENINGS = [
    ("int32 z", "long b = x; z = b < 0;"),
    ("int32 z", "z = x < 0L;"),
    ("int32 z", "z = x < 0 && x > -3000000000;"),
    ("int32 z", "z = !((ptrdiff_t)x >= 0);"),
    ("int64 z", "z = x; z = z < 0;"),
]


def with_fault(name):
    backend = (device := new_device())._backend
    backend.quirks = replace(backend.quirks, **{name: True})
    return device


@pytest.mark.parametrize(("dtype", "code", "preamble"), STRUCT_WRITES)
def test_a_struct_keeps_each_write_or_the_kernel_is_refused(fusing, dtype, code, preamble):
    kernel = ElementwiseKernel("T x", "int32 z", code, preamble=preamble)
    with pytest.raises(xp.BuildError, match="loses writes to structs"):
        kernel(xp.zeros(2, dtype=dtype, device=with_fault("loses_struct_writes")))
    if not fusing._backend.quirks.loses_struct_writes:
        check(kernel(xp.zeros(2, dtype=dtype, device=fusing)), [79, 79], "i4")


@pytest.mark.parametrize(("output", "code"), WIDENINGS)
def test_a_widened_int_compares_rightly_or_the_kernel_is_refused(fusing, output, code):
    kernel, a = ElementwiseKernel("int32 x", output, code), np.int32([-3, 0, 3])
    with pytest.raises(xp.BuildError, match="widened to a long"):
        kernel(xp.asarray(a, device=with_fault("miscompares_widened")))
    if not fusing._backend.quirks.miscompares_widened:
        check(kernel(xp.asarray(a, device=fusing)), [1, 0, 0], output.split()[0])


@pytest.mark.parametrize("fault", ["loses_struct_writes", "miscompares_widened"])
def test_kernels_out_of_a_faults_reach_are_taken(fault):
    x = xp.asarray(a := np.int32([-3, 0, 3]), device=with_fault(fault))
    check(ElementwiseKernel("T x", "T z", "z = x < 0; // no long struct")(x), a < 0, "i4")
    check(ElementwiseKernel("T x", "int64 z", "z = (long)x * 2")(x), a * 2, "i8")
    check(ElementwiseKernel("int64 x", "int32 z", "z = x < 0")(x.astype("i8")), a < 0, "i4")
    check(ElementwiseKernel("T x", "T z", "z = i < 2")(x), [1, 1, 0], "i4")


@pytest.mark.parametrize(
    "function",
    [
        lambda ns, x: x[x],
        lambda ns, x: x.astype("i8") // 3,
        lambda ns, x: x.astype("i8") % 3,
        lambda ns, x: x.astype("u8").view("i8") // 3,
        lambda ns, x: x.astype("i8") << x % 5,
        lambda ns, x: 1 << ns.arange(x.size),
    ],
)
@pytest.mark.parametrize("size", [5, 5000])
def test_operations_on_widened_ints(fusing, function, size):
    a = np.arange(size, dtype="i4") - 2
    with xp.use_device(fusing):
        check(function(xp, xp.asarray(a)), function(np, a))


def test_an_elements_index_compares_rightly(fusing):
    x = xp.arange(1, 6, dtype="i4", device=fusing)
    ElementwiseKernel("T x", "raw T z", "z[i] = i < 2")(x, z := xp.zeros_like(x))
    check(z, [1, 1, 0, 0, 0], "i4")
    check(xp.ReductionKernel("T x", "T z", "_j < 2 ? x : 0", "a + b", "z = a", "0")(x), 3, "i4")
