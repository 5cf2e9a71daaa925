"""Matrices and devices for the tests of Cholesky and LU."""

import dataclasses
import functools

import numpy as np

from tests.conftest import new_device
from tests.support import COMPLEX, FLOAT

#: Both precisions and both kinds, in few programs.
DTYPES = list(dict.fromkeys([FLOAT, np.dtype("complex64")]))
OTHER_DTYPES = [np.dtype("float32"), COMPLEX]

#: For each family of kernels, shapes of stacks (count, order) on and off its borders.
TINY = [(300, 3)]
SMALL = [(1, 1), (3, 2), (2, 16), (2, 17), (1, 32)]
BLOCKED = [(2, 33), (1, 48), (1, 97)]
#: One of each family.
FAMILIES = [(300, 3), (3, 7), (2, 37)]


@functools.cache
def weak_device():
    """Return a device in the GPU style with the least that kernels may ask for."""
    device = new_device(CLXP_KERNEL_STYLE="gpu", CLXP_FUSION="auto")
    backend = device._backend
    backend.limits = dataclasses.replace(backend.limits, group_size=64, local_bytes=16384)
    return device


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def wide(a):
    """Return `a` in more precision, so that a residual is not that of its own computation."""
    return a.astype(np.result_type(a, np.longdouble if np.finfo(a.dtype).bits > 32 else float))


def conditioned(rng, count, order, dtype, condition, *, hermitian=False):
    """Return matrices whose singular values fall evenly, in logarithm, from 1 to 1 / condition."""
    u, v = np.linalg.qr(normal(rng, (2, count, order, order), np.result_type(dtype, float)))[0]
    values = np.geomspace(1, 1 / condition, order)
    a = (u * values) @ (u if hermitian else v).conj().mT
    return ((a + a.conj().mT) / 2 if hermitian else a).astype(dtype)


def scales(rng, shape, dtype):
    """Return factors that spread over a quarter of the exponents of `dtype`."""
    info = np.finfo(dtype)
    return (2.0 ** rng.uniform(info.minexp / 4, info.maxexp / 4, shape)).astype(info.dtype)


def largest(a):
    return np.abs(a).max(axis=(-2, -1))
