"""Kernels as users write them."""

from __future__ import annotations

import numpy as np

import clxp
from clxp._cli.check.trial import Host, Trial, laid_out


def custom(t: Trial) -> None:
    a = t.rng.integers(0, 9, 4099, np.int32)
    with t.case("ElementwiseKernel with a branch"):
        step = clxp.ElementwiseKernel("T x", "T z", "z = x > 4 ? x * 3 + 1 : x / 2")
        t.equal(step(laid_out(a, "strided")), np.where(a > 4, a * 3 + 1, a // 2))
    with t.case("ElementwiseKernel with a raw array"):
        mirror = clxp.ElementwiseKernel("T x, raw T y", "T z", "z = x + y[y.size() - 1 - i]")
        t.equal(mirror(clxp.asarray(a), clxp.asarray(a)), a + a[::-1])
    with t.case("ElementwiseKernel with atomicAdd"):
        count = clxp.ElementwiseKernel("int32 x", "raw float32 bins", "atomicAdd(&bins[x], 1.0f)")
        count(clxp.asarray(a), counts := clxp.zeros(9, dtype="float32"))
        t.equal(counts, np.bincount(a))
    b = t.small((3, 4099), "float32", 30)
    with t.case("ReductionKernel"):
        dot = clxp.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a", "0")
        t.equal(dot(clxp.asarray(b), clxp.asarray(b), axis=1), (b * b).sum(axis=1))
    if not clxp.default_device()._backend.quirks.loses_struct_writes:  # clxp refuses these there
        _with_structs(t, b)


def _with_structs(t: Trial, b: Host) -> None:
    z = t.small(259, t.complex)
    with t.case("ElementwiseKernel of complex numbers"):
        t.equal(clxp.ElementwiseKernel("T x", "T z", "z = cmul(x, x)")(clxp.asarray(z)), z * z)
    with t.case("ElementwiseKernel that copies a struct between two writes"):
        code = "T w = x; w.real = 7; y = w; w.real = 9; z = w;"
        first, second = clxp.ElementwiseKernel("T x", "T y, T z", code)(clxp.asarray(z))
        t.equal(first, z - z.real + 7, "y")
        t.equal(second, z - z.real + 9, "z")
    with t.case("ReductionKernel with a struct"):
        least = clxp.ReductionKernel(
            "float32 x",
            "float32 value, int64 index",
            "(Least){x, _J}",
            "a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b",
            "value = a.value; index = a.index",
            "{INFINITY, -1}",
            reduce_type="Least",
            preamble="typedef struct { float value; long index; } Least;",
        )
        value, index = least(clxp.asarray(b), axis=1)
        t.equal(value, b.min(axis=1), "value")
        t.equal(index, b.argmin(axis=1), "index")
