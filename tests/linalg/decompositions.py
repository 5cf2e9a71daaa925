"""Hard matrices, and measures of error, for the tests of QR, the SVD and eigenvalues."""

import dataclasses
import functools

import numpy as np

import clxp as xp
from tests.conftest import new_device
from tests.support import COMPLEX, FLOAT

SINGLE = np.dtype("float32")


@functools.cache
def device_in(style):
    """Return a device of either style; "weak" has the least that a GPU may offer."""
    device = new_device(CLXP_KERNEL_STYLE="cpu" if style == "cpu" else "gpu", CLXP_FUSION="auto")
    if style == "weak":
        backend = device._backend
        backend.limits = dataclasses.replace(backend.limits, group_size=64, local_bytes=16 << 10)
    return device


def cases(real, complex_, single):
    """Return (style, shape, dtype) for each (style, shape): every dtype compiles anew."""
    listed = [(real, FLOAT), (complex_, COMPLEX), (single, SINGLE)]
    return [(style, shape, dtype) for pairs, dtype in listed for style, shape in pairs]


def adjoint(a):
    return a.conj().mT


def normal(rng, shape, dtype):
    a = rng.standard_normal(shape)
    return (a + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else a).astype(dtype)


def hard_matrices(rng, shape, dtype, hermitian=False):
    """Return a stack of ill-conditioned, rank-deficient, badly scaled and structured matrices."""
    (m, n), k, info = shape, min(shape), np.finfo(dtype)
    wide = np.promote_types(dtype, "float64")
    u, v = (np.linalg.qr(normal(rng, (side, k), wide)).Q for side in shape)
    v = u if hermitian else v
    spectra = [np.geomspace(1, info.eps, k), np.geomspace(1, info.eps**0.5, k), np.ones(k)]
    spectra += [np.arange(k) < k // 2, 1 + np.arange(k) % 2, (-1) ** np.arange(k)]
    plain = normal(rng, shape, wide)
    rows, columns = (np.geomspace(1e-12, 1e12, side) for side in shape)
    repeated = plain[:, np.arange(n) // 2]
    found = [u * s @ adjoint(v) for s in spectra]
    found += [plain, plain * rows[:, None], plain * columns, repeated, np.triu(plain, -1)]
    found += [plain * (float(info.max) / (16 * (m + n))), plain * float(info.tiny / info.eps)]
    found += [np.zeros(shape), np.ones(shape), np.tri(m, n), np.roll(np.eye(m, n), 1, axis=0)]
    found += [1 / (1 + np.add.outer(np.arange(m), np.arange(n)))]
    stack = np.stack(found).astype(dtype)
    return stack / 2 + adjoint(stack) / 2 if hermitian else stack


def _wide(a):
    return a.astype(np.promote_types(a.dtype, "float64"))


def residual(a, left, right):
    """Return the norm of `a - left @ right`, relative to that of `a`."""
    size = np.abs(_wide(a)).max() or 1
    error = _wide(a) / size - _wide(left) @ (_wide(right) / size)
    return np.linalg.norm(error) / (np.linalg.norm(_wide(a) / size) or 1)


def skewness(q):
    """Return how far the columns of `q` are from orthonormal, per column."""
    return np.linalg.norm(adjoint(_wide(q)) @ _wide(q) - np.eye(q.shape[1])) / q.shape[1] ** 0.5


def check_errors(ours, lapacks, dtype, note):
    """Require errors within ten times LAPACK's, which counts as one rounding at the least."""
    __tracebackhide__ = True
    eps = np.finfo(dtype).eps
    ours, lapacks = np.array(ours) / eps, np.array(lapacks) / eps
    assert (ours <= 10 * np.maximum(lapacks, 1)).all(), f"{note}: {ours} eps, LAPACK {lapacks}"


def fetched(results):
    return [xp.asnumpy(x) for x in results]
