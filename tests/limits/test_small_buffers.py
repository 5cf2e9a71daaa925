"""Operands and results that fill the largest buffer, in operations that need scratch."""

import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_allclose

import clxp as xp
from clxp._runtime.programs import BuildError
from tests.conftest import new_device
from tests.limited import SMALL, limited
from tests.process import output_of
from tests.support import check

MOST = 1 << 18


@pytest.fixture(scope="module", autouse=True)
def small():
    with limited(**SMALL | {"max_mem_alloc_size": MOST}):
        device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
        with xp.use_device(device):
            yield device


def filling(rng, dtype, *rest):
    """Return small whole numbers, in as many rows of the shape `rest` as fit."""
    rows = MOST // np.dtype(dtype).itemsize // int(np.prod(rest))
    return rng.integers(0, 100, (rows, *rest)).astype(dtype)


def added_at(ns, a):
    ns.add.at(totals := ns.zeros_like(a), ns.astype(a, "int32") * 601, a)
    return totals


def stored(ns, a):
    return a.copy() if ns is np else xp.copy(a).finish()


CASES = {
    "sort": (lambda ns, a: ns.sort(a), "int8"),
    "sort of rows": (lambda ns, a: ns.sort(a), "int8", 2049),
    "argsort": (lambda ns, a: ns.argsort(a[: MOST // 8], stable=True), "int8"),
    "unique": (lambda ns, a: ns.unique(a), "uint8"),
    "mask": (lambda ns, a: a[stored(ns, a > 9)], "uint8"),
    "nonzero": (lambda ns, a: ns.stack(ns.nonzero(stored(ns, a > 97))), "uint8", 64),
    "bincount": (lambda ns, a: ns.bincount(a), "uint8"),
    "histogram": (lambda ns, a: ns.histogram(a, 16, (0, 128))[0], "float32"),
    "scatter-add": (added_at, "float32"),
    "product in parts": (lambda ns, a: (a % 4).T @ (a % 4), "float32", 64),
    "convolution": (lambda ns, a: ns.convolve(a, a[:99], "same"), "float32"),
    "upload": (lambda ns, a: ns.asarray(np.arange(MOST // 2)[::2], dtype="float32"), "uint8"),
}


@pytest.mark.parametrize("name", CASES)
def test_like_numpy(rng, name):
    function, *description = CASES[name]
    a = filling(rng, *description)
    check(function(xp, xp.asarray(a)), function(np, a))


@pytest.mark.parametrize(
    ("name", "dtype", "rest"),
    [
        ("fft", "complex64", ()),
        ("fft", "complex64", (211,)),
        ("fftn", "complex64", (181,)),
        ("irfft", "complex64", (2, 38)),
        ("rfft", "float32", (125,)),
    ],
    ids=["passes", "Bluestein", "Bluestein twice", "to real", "odd and real"],
)
def test_transforms(rng, name, dtype, rest):
    a = filling(rng, dtype, *rest)[: -9 if name == "rfft" else None]
    got, want = (getattr(ns.fft, name)(ns.asarray(a), norm="ortho") for ns in (xp, np))
    assert_allclose(xp.asnumpy(got), want, rtol=0, atol=1e-6 * np.abs(want).max(), strict=True)


def test_a_permutation():
    x = xp.random.default_rng(0).permutation(MOST // 8)
    assert (np.sort(xp.asnumpy(x)) == np.arange(x.size)).all()


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (lambda x: xp.concat([x, x[:1]]), "uint8"),
        (lambda x: xp.fft.fft(x[:-3]), "complex64"),
        (lambda x: xp.random.default_rng(0).permutation(x), "uint8"),
        (lambda x: xp.histogram(x, 16, (0, 128))[0], "uint8"),
        (lambda x: xp.linalg.inv(xp.reshape(x, (256, 256))), "float32"),
    ],
    ids=["result", "one long Bluestein", "shuffled bytes", "histogram of bytes", "inverse"],
)
def test_a_buffer_that_cannot_exist_is_refused(rng, function, dtype):
    x = xp.asarray(a := filling(rng, dtype))
    with pytest.raises(MemoryError, match=f"largest buffer is {MOST:,} bytes"):
        function(x).finish()
    check(x, a)


@pytest.mark.parametrize(
    ("body", "group_size", "nbytes", "fault"),
    [
        ("", 128, 4, "work-groups of 128"),
        ("volatile __local float a[4097]; a[*x] = 1; barrier(1); *x = a[0];", 1, 4, "local memory"),
        ("", 1, MOST + 1, "a buffer of 262,145"),
        ("double a = *x; *x = a;", 1, 4, "no_double"),
        ("atom_add((__global long *)x, 1);", 1, 8, "could not build"),
    ],
)
def test_the_small_device_enforces_its_limits(small, body, group_size, nbytes, fault):
    backend, source = small._backend, f"__kernel void k(__global int *x) {{ {body} }}"
    x = cl.Buffer(backend.context, cl.mem_flags.READ_WRITE, nbytes)
    with pytest.raises((AssertionError, BuildError), match=fault):
        backend.launch(cl.Kernel(backend.compiler.build(source), "k"), "k", 1, group_size, [x], [])


def test_a_child_process_has_the_small_device():
    script = """
        import clxp
        device = clxp.default_device()
        print(device._backend.limits.group_size, device.has_float64)
    """
    path = os.pathsep.join([str(Path(__file__).parents[1] / "small_device"), *sys.path])
    assert output_of(script, PYTHONPATH=path) == "64 False"
