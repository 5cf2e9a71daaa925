"""Faults on purpose: the simulation must notice each."""

import numpy as np
import pyopencl as cl
import pytest

import clxp as xp
from clxp._runtime.programs import BuildError
from tests.support import HAS_FLOAT64


@pytest.mark.parametrize(
    ("operation", "report"),
    [
        ("y[0] = x", "data race"),
        ("y[i + 1] = x", "Invalid write"),
        ("y[i] = y[i + 5]", "Invalid read"),
    ],
)
def test_a_faulty_kernel_is_reported(reports, operation, report):
    x, y = (xp.asarray(np.arange(5, dtype="int32")) for _ in range(2))
    xp.ElementwiseKernel("int32 x", "raw int32 y", operation)(x, y)
    y.finish()
    assert report in reports()


def test_an_uninitialised_read_is_reported_though_such_a_buffer_was_just_dropped(reports):
    (xp.asarray([1, 2, 3]) + 1).finish()
    assert not reports()
    (xp.empty(3, dtype=xp.int64) + 1).finish()
    assert "Uninitialized" in reports()


@pytest.mark.parametrize(
    ("body", "group_size", "error"),
    [
        ("*x = 1;", 128, "INVALID_WORK_ITEM_SIZE"),
        ("__local float a[4097]; a[0] = 1; *x = a[0];", 1, "OUT_OF_RESOURCES"),
        ("double a = *x; *x = a;", 1, "no_double"),
    ],
)
def test_only_the_weak_device_refuses(fusing, body, group_size, error):
    def run():
        backend, source = fusing._backend, f"__kernel void k(__global float *x) {{ {body} }}"
        x = backend.pools["device"].allocate(4)
        cl.enqueue_copy(fusing.queue, x, np.zeros(1, "float32"))
        cl.Kernel(backend.compiler.build(source), "k")(fusing.queue, [group_size], [group_size], x)

    if HAS_FLOAT64:
        run()
    else:
        with pytest.raises((cl.Error, BuildError), match=error):
            run()
