"""The same work on other dtypes, shapes, views and sizes, which shows a narrow fast path."""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.accuracy import Match
from benchmarks.workloads import (
    WORKLOADS,
    Array,
    Computation,
    Generate,
    Generator,
    Namespace,
    Workload,
    uniform,
    uniform_complex,
)

VARIANTS: dict[str, Workload] = {}

_SHARE = 4  # the inputs have a quarter of the run's size, which is still more than a cache holds


def _variant(name: str, suffix: str, generate: Generate, **changes: Any) -> None:
    own = f"{name}_{suffix}"
    VARIANTS[own] = replace(
        WORKLOADS[name], name=own, group="variants", generate=generate, **changes
    )


def _floats(count: int, *row: int, dtype: Any = np.float32) -> Generate:
    """Make `count` inputs of an odd number of rows, each of the shape `row`."""

    def generate(rng: Generator, n: int) -> list[Array]:
        rows = n // _SHARE // int(np.prod(row)) | 1
        return [uniform(rng, rows, *row, dtype=dtype) for _ in range(count)]

    return generate


def _integers(name: str, dtype: Any, count: int, limit: int) -> None:
    def generate(rng: Generator, n: int) -> list[Array]:
        return [rng.integers(-limit, limit, n // _SHARE, dtype=dtype) for _ in range(count)]

    _variant(name, f"i{np.iinfo(dtype).bits}", generate, match=Match.EXACT)


def _transform(suffix: str, run: Computation, *row: int) -> None:
    def generate(rng: Generator, n: int) -> list[Array]:
        return [uniform_complex(rng, n // 8 // int(np.prod(row)) or 1, *row)]

    _variant("fft_rows", suffix, generate, run=run)


def _misaligned(name: str, *cuts: slice) -> None:
    """Take the views on the device: an upload would align them."""
    run = WORKLOADS[name].run

    def on_views(xp: Namespace, *operands: Array) -> Array:
        return run(xp, *(x[cut] for x, cut in zip(operands, cuts, strict=True)))

    _variant(name, "misaligned", _floats(len(cuts)), run=on_views, by_rows=0)


_variant("gaussian", "f64", _floats(2, dtype=np.float64))
_variant("sum_rows", "f64", _floats(1, 512, dtype=np.float64))
_variant("sort", "f64", _floats(1, dtype=np.float64))
_integers("add", np.int8, 2, 2**6)
_integers("sum_all", np.int32, 1, 2**30)
_integers("cumulative_sum", np.int64, 1, 2**30)
_integers("sort", np.int32, 1, 2**30)
_variant("softmax", "odd", _floats(1, 1001))
_variant("sum_columns", "odd", _floats(1, 37))
_transform("prime", lambda xp, x: xp.fft.fft(x), 1009)
_transform("wide", lambda xp, x: xp.fft.fft(x), 16384)
_variant("fft_rows", "real", _floats(1, 1024), run=lambda xp, x: xp.abs(xp.fft.rfft(x)))
_transform("three_axes", lambda xp, x: xp.fft.fftn(x, axes=(1, 2, 3)), 16, 24, 40)
_misaligned("gaussian", slice(1, None), slice(None, -1))
_misaligned("sum_all", slice(1, None))
_misaligned("select", slice(3, None))

# A map, a reduction and a chain, from where the host's cost rules to where the memory's does.
SIZES: dict[str, Workload] = {
    f"{name}_1e{power}": replace(
        WORKLOADS[name], name=f"{name}_1e{power}", group="sizes", fixed_size=10**power
    )
    for name in ("add", "sum_all", "gaussian")
    for power in range(3, 10)
}
