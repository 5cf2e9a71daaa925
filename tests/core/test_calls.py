"""Nodes whose kernels are written by hand."""

import numpy as np
import pytest

import clxp as xp
from clxp._codegen.recording import Recorder


def test_a_result_does_not_keep_those_that_were_dropped(device_with, rng):
    host = rng.standard_normal((1 << 14, 4)).astype("float32")
    with xp.use_device(device_with(CLXP_FUSION="auto")), xp.profile() as p:
        kept = []
        for _ in range(20):
            kept.append(xp.linalg.qr(xp.asarray(host)).R)
            kept[-1].finish()
    np.testing.assert_allclose(
        abs(xp.asnumpy(kept[-1])), abs(np.linalg.qr(host).R), rtol=1e-4, atol=1e-4
    )
    assert p.peak_bytes < 8 * host.nbytes


@pytest.fixture
def kernels(device_with):
    with xp.use_device(device := device_with(CLXP_FUSION="auto", CLXP_KERNEL_STYLE="gpu")):
        yield device


def spd(a):
    return a @ a.mT + 9 * np.eye(a.shape[-1], dtype=a.dtype)


#: A function of a namespace and an array, and that array's shape.
RECORDED = {
    "product": (lambda ns, a: a[:, :5] @ a[:5, :], (7, 9)),
    "product with itself": (lambda ns, a: a.T @ a, (7, 9)),
    "product in parts": (lambda ns, a: a.T @ a, (700, 20)),
    "long stack": (lambda ns, a: a[:, :1, :, :1] @ a[:1, :, :1, :], (2, 3, 4, 2, 3, 3)),
    "fft": (lambda ns, a: ns.fft.fft(a, n=37), (3, 20)),
    "rfft of pairs": (lambda ns, a: ns.fft.rfft(a), (3, 20)),
    "fftn of a view": (lambda ns, a: ns.fft.fftn(a[:, :2, :3]), (4, 3, 5)),
    "sort": (lambda ns, a: ns.sort(a), (3, 20)),
    "radix": (lambda ns, a: ns.argsort(a, stable=True), (2100,)),
    "eigvalsh": (lambda ns, a: ns.linalg.eigvalsh(a), (2, 3, 3)),
    "det": (lambda ns, a: ns.linalg.det(a), (2, 5, 5)),
    "tiny det": (lambda ns, a: ns.linalg.det(a), (256, 2, 2)),
    "blocked slogdet": (lambda ns, a: ns.linalg.slogdet(a).logabsdet, (35, 35)),
    "solve": (lambda ns, a: ns.linalg.solve(ns.eye(5, dtype=a.dtype) * 2 + 1, a), (5, 3)),
}


@pytest.mark.parametrize("name", RECORDED)
def test_launches_are_recorded_once_for_each_alignment(kernels, rng, monkeypatch, name):
    (function, shape), recorded, record = RECORDED[name], [], Recorder.__init__
    monkeypatch.setattr(Recorder, "__init__", lambda *a: recorded.append(a) or record(*a))
    size = int(np.prod(shape))
    host = rng.standard_normal(size + 20).astype("float32")
    x = xp.asarray(host)
    for starts in ([5, 2, 11, 8], [0, 1, 3, 6, 13, 20]):
        recorded.clear()
        for start in starts:
            want = function(np, host[start : start + size].reshape(shape))
            got = function(xp, x[start : start + size].reshape(shape))
            np.testing.assert_allclose(xp.asnumpy(got), want, atol=1e-5 * abs(want).max(), rtol=0)
    assert not recorded


def test_like_calls_with_several_results_keep_their_own(kernels, rng):
    hosts = spd(rng.standard_normal((4, 2, 3, 3)).astype("float32"))
    found = [xp.linalg.eigh(xp.asarray(a)) for a in hosts]
    with xp.profile() as p:
        values = [xp.asnumpy(own.eigenvalues) for own in found]
        vectors = [xp.asnumpy(own.eigenvectors) for own in found]
    assert p.kernels == len(hosts)
    for a, w, v in zip(hosts, values, vectors, strict=True):
        np.testing.assert_allclose(v * w[:, None] @ v.mT, a, atol=1e-4)


def test_an_option_that_only_equals_a_known_one_is_refused(kernels):
    x = xp.ones((2, 4), dtype=xp.float32)
    for function, name in [(xp.sort, "axis"), (xp.fft.fft, "axis"), (xp.fft.fft, "n")]:
        function(x, **{name: 1})
        with pytest.raises(TypeError, match=name):
            function(x, **{name: 1.0})


@pytest.mark.parametrize("order", [5, 40])
def test_solve_defers_what_its_check_does_not_need(kernels, rng, order):
    a, b = spd(rng.standard_normal((order, order)).astype("float32")), np.ones(order, "float32")
    x, y = xp.asarray(a), xp.asarray(b)
    with xp.profile() as p:
        solution = xp.linalg.solve(x, y)
    assert not any("substitute" in label or "triangular" in label for label in p._launches)
    x[...], y[...] = 0, 0
    np.testing.assert_allclose(xp.asnumpy(solution), np.linalg.solve(a, b), atol=1e-5)
