"""Hand-written kernels with few arguments, small buffers, and groups smaller than the device's."""

import dataclasses
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_allclose

import clxp as xp
from clxp._linear_algebra.matmul_tiles import Product, tile_shape
from clxp._runtime.backend import Backend, Pool
from clxp._runtime.limits import Limits, group_size_exceeded
from clxp._runtime.quirks import Quirks
from tests.conftest import new_device


def device_within(**limits):
    lowered = dataclasses.replace(xp.default_device()._backend.limits, **limits)
    with mock.patch.object(Limits, "of", lambda *_: lowered):
        device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    # The tests watch `Backend.launch`, which a direct launch passes by.
    device._backend.launches_directly = False
    return device


def spy(monkeypatch, owner, name):
    """Return a list that gains the arguments of each call of a method."""
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or method(*args))
    return calls


def compare(function, a, device):
    got, want = xp.asnumpy(function(xp, xp.asarray(a, device=device))), function(np, a)
    assert_allclose(got, want, rtol=0, atol=1e-5 * np.abs(want).max())


def matrices(rng, *shape):
    return (rng.standard_normal(shape) / 20 + np.eye(*shape[-2:])).astype("float32")


def product(ns, a):
    return a @ a.mT


def transform(ns, a):
    return ns.fft.fft(a)


def singular_values(ns, a):
    return ns.linalg.svdvals(a)


def counts(ns, a):
    return ns.bincount(ns.astype(ns.abs(a[0]) * 2000, ns.int32) % 100)


def weights(ns, a):
    return ns.bincount(ns.astype(ns.abs(a[0]) * 2000, ns.int32) % 100, a[0])


@pytest.mark.parametrize("function", [product, transform])
def test_arguments_that_do_not_fit_travel_in_a_buffer(rng, monkeypatch, function):
    launches = spy(monkeypatch, Backend, "launch")
    compare(function, matrices(rng, 5, 12), device_within(argument_bytes=256))
    sizes = [sum(len(x) if isinstance(x, bytes) else 8 for x in call[-1]) for call in launches]
    assert max(sizes) <= 256


@pytest.mark.parametrize(
    ("function", "shape", "limits"),
    [
        (product, (200, 600), {}),
        (weights, (1, 8000), {}),
        (lambda ns, a: ns.linalg.eigvalsh(a), (40, 33, 33), {"local_bytes": 16384}),
    ],
    ids=["parts of a product", "tables of bins", "Jacobi's matrices"],
)
def test_scratch_fits_in_the_largest_buffer(rng, monkeypatch, function, shape, limits):
    a = matrices(rng, *shape)
    most = max(a.nbytes, 8 * a.size * (function is weights))
    device = device_within(buffer_bytes=most, compute_units=64, **limits)
    allocations = spy(monkeypatch, Pool, "allocate")
    compare(function, a, device)
    assert max(nbytes for _, nbytes in allocations) <= most


def test_scratch_that_cannot_fit_is_refused(monkeypatch):
    limits = dataclasses.replace(xp.default_device()._backend.limits, buffer_bytes=1 << 16)
    monkeypatch.setattr(Limits, "of", lambda *_: limits)
    # NVIDIA's driver grants more.
    monkeypatch.setattr("clxp._runtime.backend.quirks_of", lambda _: Quirks())
    x = xp.asarray(np.ones(8191, "complex64"), device=new_device(CLXP_KERNEL_STYLE="gpu"))
    with pytest.raises(MemoryError, match="largest buffer is 65,536 bytes"):
        xp.fft.fft(x).finish()


@pytest.mark.parametrize("local_bytes", [4096, 16384, 32768])
@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64", "complex128"])
def test_the_tiles_of_a_product_fit_in_local_memory(dtype, local_bytes):
    limits = dataclasses.replace(xp.default_device()._backend.limits, local_bytes=local_bytes)
    backend = SimpleNamespace(limits=limits, is_cpu=False, quirks=Quirks())
    for rows, columns in [(1, 999), (9, 9), (999, 20), (9999, 9999)]:
        tile = tile_shape(backend, np.dtype(dtype), Product(rows, columns, 999, 1))
        elements = 2 * tile.slab * (tile.rows + 4 + tile.columns + 4)
        assert elements * np.dtype(dtype).itemsize <= local_bytes


def test_a_device_with_few_registers_takes_smaller_tiles(rng):
    backend = (device := device_within(compute_units=1))._backend
    size, dtype = Product(999, 999, 999, 1), np.dtype("float32")
    usual = tile_shape(backend, dtype, size)
    backend.quirks = dataclasses.replace(backend.quirks, has_few_registers=True)
    assert tile_shape(backend, dtype, size).rows == usual.rows // 2
    compare(product, matrices(rng, 130, 130), device)


def allow_kernels(monkeypatch, most):
    """Make the driver say that no kernel can have more work-items than `most`."""

    def stingy(kernel):
        def info(name, device):
            is_limit = name == cl.kernel_work_group_info.WORK_GROUP_SIZE
            return most if is_limit else kernel.get_work_group_info(name, device)

        return SimpleNamespace(get_work_group_info=info)

    def exceeded_by(program, backend):
        kernels = SimpleNamespace(all_kernels=lambda: map(stingy, program.all_kernels()))
        return group_size_exceeded(kernels, backend.queue.device)

    monkeypatch.setattr("clxp._codegen.routine.exceeded_by", exceeded_by)
    monkeypatch.setattr("clxp._codegen.program.exceeded_by", exceeded_by)


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        (product, (70, 600)),
        (transform, (3, 60)),
        (counts, (1, 9000)),
        (lambda ns, a: ns.sort(a), (1, 9000)),
        (lambda ns, a: ns.linalg.inv(a), (40, 40)),
        (singular_values, (90, 20)),
        (lambda ns, a: ns.cumulative_sum(a, axis=1), (3, 900)),
    ],
    ids=["matmul", "fft", "bins", "sort", "LU", "QR and Jacobi", "scan"],
)
def test_a_kernel_that_is_allowed_a_smaller_group_is_planned_again(
    rng, monkeypatch, function, shape
):
    allow_kernels(monkeypatch, 48)
    launches = spy(monkeypatch, Backend, "launch")
    compare(function, matrices(rng, *shape), device_within())
    assert max(call[4] for call in launches) <= 48


def test_a_kernel_that_cannot_be_made_to_fit_is_refused(rng, monkeypatch):
    allow_kernels(monkeypatch, 8)
    x = xp.asarray(matrices(rng, 40, 40), device=device_within(group_size=16))
    with pytest.raises(RuntimeError, match="larger work-groups than the 8 work-items"):
        xp.linalg.det(x).finish()


def test_too_little_local_memory_is_refused_before_the_input_is_spoilt():
    a = np.eye(32, dtype="float32") + 1
    x = xp.asarray(a, device=device_within(local_bytes=1024))
    with pytest.raises(RuntimeError, match="more local memory than the 1,024 bytes"):
        xp.linalg.cholesky(x)
    np.testing.assert_array_equal(xp.asnumpy(x), a)
