"""The workloads by which clxp's speed is judged, written against the Array API standard alone.

Each is a function of a namespace and its input arrays, so every peer runs the same code.
`Workload.inputs(n)` makes NumPy inputs; n is CPU_SIZE on a CPU device and GPU_SIZE on a GPU.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from math import isqrt
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np

from benchmarks.accuracy import HostArray, Match
from benchmarks.inputs import SharedGenerator

CPU_SIZE = 2**24
GPU_SIZE = 2**27
TRANSFER_SIZE = 10**9 // 4  # a gigabyte of float32
SMALLEST_SIZE = 2**13  # below this, `fft_rows` has no rows

# The libraries share a standard but no static types.
Namespace: TypeAlias = Any
Array: TypeAlias = Any
Generator: TypeAlias = Any  # NumPy's, or clxp's for inputs that are made on the device
Computation: TypeAlias = Callable[..., Array]
Generate: TypeAlias = Callable[[Generator, int], list[Array]]


class NotRunnableError(Exception):
    """A peer cannot run a workload."""


class Interface(Enum):
    """What a workload takes as its first argument."""

    STANDARD = "the standard's namespace"
    KERNELS = "users' kernels"  # an owner of ElementwiseKernel and ReductionKernel
    RANDOM = "random numbers"  # a generator; the size follows it, and there are no inputs
    UPLOAD = "uploads"  # this and the next take the library's function that makes the copy
    DOWNLOAD = "downloads"

    @property
    def is_transfer(self) -> bool:
        return self in (Interface.UPLOAD, Interface.DOWNLOAD)


@dataclass(frozen=True)
class Workload:
    name: str
    group: str
    run: Computation
    generate: Generate
    match: Match
    operations: int | None = None  # the array operations of a run, where their cost is the point
    is_pipeline: bool = False  # it calls scikit-learn or SciPy, which not every peer can serve
    in_mean: bool = True
    interface: Interface = Interface.STANDARD
    built_in: "Workload | None" = None  # for a user's kernel, the same work without one
    fixed_size: int | None = None  # its size, whatever the run's
    by_rows: int = 0  # this many of the first inputs can be cut into rows, and the result with them
    calls_blas: bool = False  # NumPy's answer does

    @property
    def is_application(self) -> bool:
        return self.group.startswith("apps")

    @property
    def is_plain(self) -> bool:
        """Whether it is array code alone, with no other library, generator or user's kernel."""
        return self.interface is Interface.STANDARD and not self.is_pipeline

    def computation(self, size: int) -> Computation:
        """Return `run` as a function of the interface and the input arrays."""
        return partial(self.run, size=size) if self.interface is Interface.RANDOM else self.run

    def default_size(self, kind: str) -> int:
        """Return the size for a device of this kind. A pipeline has the same on all."""
        if self.interface.is_transfer:
            return TRANSFER_SIZE
        return GPU_SIZE if kind == "gpu" and not self.is_pipeline else CPU_SIZE

    def inputs(self, size: int) -> list[HostArray]:
        """Return inputs that depend on the name and size alone, not on what else is run."""
        return self.generate(SharedGenerator(crc32(self.name.encode())), size)


WORKLOADS: dict[str, Workload] = {}


def workload(
    group: str,
    generate: Generate,
    match: Match = Match.CLOSE,
    into: dict[str, Workload] = WORKLOADS,
    **fields: Any,
) -> Callable[[Computation], Computation]:
    fields.setdefault("calls_blas", group == "dense")

    def register(run: Computation) -> Computation:
        into[run.__name__] = Workload(run.__name__, group, run, generate, match, **fields)
        return run

    return register


def put(x: Array, index: Any, values: Array) -> Array:
    """Write in place, or as JAX does: the one difference between the libraries' code."""
    if hasattr(x, "at"):
        return x.at[index].set(values)
    x[index] = values
    return x


def uniform(rng: Generator, *shape: int, dtype: Any = np.float32) -> Array:
    return rng.random(shape, dtype=dtype)


def uniform_complex(rng: Generator, *shape: int) -> Array:
    return uniform(rng, *shape) + 1j * uniform(rng, *shape)


def _identity(like: Array) -> Array:
    return like.__array_namespace__().eye(like.shape[-1], dtype=like.dtype, device=like.device)


def _dense_side(n: int, share: int) -> int:
    """Return the side of a matrix with one in `share` of n elements, or half that on a CPU."""
    return isqrt(n // (share if n >= GPU_SIZE else 2 * share))


def vectors(count: int) -> Generate:
    return lambda rng, n: [uniform(rng, n) for _ in range(count)]


def square(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, isqrt(n), isqrt(n))]


def tall(rng: Generator, n: int) -> list[Array]:
    return [uniform(rng, n // 64, 64)]


def factors(dtype: type[np.floating[Any]]) -> Generate:
    def make(rng: Generator, n: int) -> list[Array]:
        side = _dense_side(n, 8)
        return [uniform(rng, side, side, dtype=dtype) for _ in range(2)]

    return make


def positive_definite(rng: Generator, n: int) -> list[Array]:
    side = _dense_side(n, 32)
    a = uniform(rng, side, side, dtype=np.float64)
    return [a @ a.T + side * _identity(a)]


def invertible_4x4(rng: Generator, n: int) -> list[Array]:
    a = uniform(rng, n // 256, 4, 4)
    return [a + 4 * _identity(a)]


def symmetric_3x3(rng: Generator, n: int) -> list[Array]:
    a = uniform(rng, n // 8192, 3, 3)
    return [a + a.mT]


# Several operations in a row: what fusion is for.


@workload("fused", vectors(2), by_rows=2)
def gaussian(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.exp(-0.5 * (x - y) * (x - y)) * xp.sqrt(x) + 2 * y


@workload("fused", vectors(4), by_rows=4)
def haversine(xp: Namespace, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    across = xp.cos(lat1) * xp.cos(lat2) * xp.sin((lon2 - lon1) / 2) ** 2
    return 12742.0 * xp.asin(xp.sqrt(xp.sin((lat2 - lat1) / 2) ** 2 + across))


@workload("fused", vectors(2))
def rmse(xp: Namespace, x: Array, y: Array) -> Array:
    return xp.sqrt(xp.mean((x - y) ** 2))


@workload("fused", square, by_rows=1)
def softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


@workload("fused", tall)
def standardize(xp: Namespace, x: Array) -> Array:
    return (x - xp.mean(x, axis=0)) / xp.std(x, axis=0)


@workload("fused", square)
def jacobi(xp: Namespace, u: Array) -> Array:
    return 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


@workload(
    "fused",
    lambda rng, n: [uniform(rng, n // 256, 16), uniform(rng, 64, 16)],
    Match.NEAR_TIES,
    by_rows=1,
)
def nearest_centre(xp: Namespace, points: Array, centres: Array) -> Array:
    return xp.argmin(xp.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2), axis=1)


@workload("fused", lambda rng, n: [uniform(rng, isqrt(n)) for _ in range(4)])
def gravity(xp: Namespace, x: Array, y: Array, z: Array, mass: Array) -> Array:
    dx, dy, dz = (c[None, :] - c[:, None] for c in (x, y, z))
    r2 = dx * dx + dy * dy + dz * dz + 1e-3
    return xp.sum(mass * dx / (r2 * xp.sqrt(r2)), axis=1)


# One pass over memory: the limit is the device's copy bandwidth.


@workload("single", vectors(2), Match.EXACT)
def add(xp: Namespace, x: Array, y: Array) -> Array:
    return x + y


@workload("single", square, Match.EXACT)
def add_transposed(xp: Namespace, x: Array) -> Array:
    return x + x.T


@workload("single", vectors(1))
def sum_all(xp: Namespace, x: Array) -> Array:
    return xp.sum(x)


@workload("single", square, by_rows=1)
def sum_rows(xp: Namespace, x: Array) -> Array:
    return xp.sum(x, axis=1)


@workload("single", square)
def sum_columns(xp: Namespace, x: Array) -> Array:
    return xp.sum(x, axis=0)


@workload("single", tall)
def var_tall(xp: Namespace, x: Array) -> Array:
    return xp.var(x, axis=0)


@workload("single", vectors(1), Match.EXACT)
def argmax_all(xp: Namespace, x: Array) -> Array:
    return xp.argmax(x)


# Scans, sorts and data-dependent shapes.


@workload("ordering", vectors(1))
def cumulative_sum(xp: Namespace, x: Array) -> Array:
    return xp.cumulative_sum(x)


@workload("ordering", vectors(1), Match.EXACT)
def select(xp: Namespace, x: Array) -> Array:
    return x[x > 0.5]


@workload("ordering", lambda rng, n: [uniform(rng, n), rng.integers(0, n, n // 4)], Match.EXACT)
def gather(xp: Namespace, x: Array, indices: Array) -> Array:
    return xp.take(x, indices)


@workload("ordering", lambda rng, n: [uniform(rng, n // 4)], Match.EXACT)
def sort(xp: Namespace, x: Array) -> Array:
    return xp.sort(x)


@workload("ordering", lambda rng, n: [uniform(rng, n // 4)], Match.SORTS_INPUT)
def argsort(xp: Namespace, x: Array) -> Array:
    return xp.argsort(x)


@workload(
    "ordering", lambda rng, n: [rng.integers(0, 100_000, n // 4, dtype=np.int32)], Match.EXACT
)
def unique_counts(xp: Namespace, x: Array) -> Array:
    return xp.unique_counts(x)[1]


# Dense linear algebra and transforms.


@workload("dense", factors(np.float32))
def matmul_f32(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


@workload("dense", factors(np.float64))
def matmul_f64(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


@workload("dense", tall)
def gram(xp: Namespace, x: Array) -> Array:
    return x.T @ x


@workload("dense", lambda rng, n: [*square(rng, n), uniform(rng, isqrt(n))])
def matrix_vector(xp: Namespace, a: Array, x: Array) -> Array:
    return a @ x


@workload("dense", positive_definite)
def cholesky(xp: Namespace, a: Array) -> Array:
    return xp.linalg.cholesky(a)


@workload("dense", positive_definite)
def solve(xp: Namespace, a: Array) -> Array:
    return xp.linalg.solve(a, a[:, :8])


@workload("dense", invertible_4x4)
def inverse_4x4(xp: Namespace, stack: Array) -> Array:
    return xp.linalg.inv(stack)


@workload("dense", lambda rng, n: [uniform(rng, n * 10**6 // GPU_SIZE, 20, dtype=np.float64)])
def svd_tall(xp: Namespace, a: Array) -> Array:
    # The signs of singular vectors are arbitrary, and those of close singular values ill-defined.
    u, s, _ = xp.linalg.svd(a, full_matrices=False)
    return s * xp.sum(u * u, axis=0)


@workload("dense", symmetric_3x3)
def eigh_3x3(xp: Namespace, stack: Array) -> Array:
    values, vectors = xp.linalg.eigh(stack)
    return xp.sum(vectors * vectors * values[:, None, :], axis=2) + values


@workload("dense", lambda rng, n: [uniform_complex(rng, n // 8192, 1024)])
def fft_rows(xp: Namespace, x: Array) -> Array:
    return xp.fft.fft(x, axis=1)


@workload("dense", lambda rng, n: [uniform_complex(rng, n // 8)])
def fft_long(xp: Namespace, x: Array) -> Array:
    return xp.fft.fft(x)


# Small arrays: the limit is the host's cost per operation.


@workload("small", lambda rng, n: [uniform(rng, 1000), uniform(rng, 1000)], operations=500)
def oscillator(xp: Namespace, position: Array, velocity: Array) -> Array:
    for _ in range(100):
        velocity = velocity - 0.01 * xp.sin(position)
        position = position + 0.01 * velocity
    return position


@workload("small", lambda rng, n: [uniform(rng, 1000)])
def converge(xp: Namespace, x: Array) -> Array:
    for _ in range(100):
        x = x * 0.99
        if float(xp.max(x)) < 1e-9:
            break
    return x
