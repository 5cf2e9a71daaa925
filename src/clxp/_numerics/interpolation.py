"""Linear interpolation in a table."""

from __future__ import annotations

from typing import Any, Final

from clxp import _dtypes
from clxp._codegen.c_types import component_type
from clxp._codegen.group_limits import refitted
from clxp._codegen.recording import Stored
from clxp._codegen.routine import Routine
from clxp._conversion.operands import Values, beside, cast, cast_whole, require_numeric, together
from clxp._core.arguments import common_pool
from clxp._core.array import Array, as_scalar
from clxp._core.calls import launched
from clxp._core.results import copy_of, uninitialised
from clxp._dtypes import DType
from clxp._indexing.take import take_in_bounds
from clxp._layout import dense
from clxp._manipulation.joining import concat
from clxp._numerics.spans import group_size, launch_over
from clxp._runtime.backend import Pool
from clxp._runtime.memory import Buffer
from clxp._sorting.sorts import argsort

__all__ = ["interp"]

_OPERANDS: Final = ("points", "knots", "values", "left", "right")
_INTERP: Final = Routine(
    ("_codegen/scalar.cl", "_numerics/spans.cl", "_numerics/interp.cl"),
    ("size", "span", "knots", "buckets", *[f"{name}_offset" for name in _OPERANDS]),
)
# With fewer points or knots than these, a directory does not repay its launch.
_LEAST_POINTS: Final = 1 << 15
_LEAST_KNOTS: Final = 16
_POINTS_PER_BUCKET: Final = 8
# Single precision counts exactly up to here.
_MOST_BUCKETS: Final = 1 << 23


@refitted
def _plan(
    pool: Pool,
    x: Stored,
    xp: Stored,
    fp: Stored,
    left: Stored,
    right: Stored,
    point: DType,
    dtype: DType,
) -> list[Buffer]:
    backend, size, knots, operands = pool.backend, x.layout.size, xp.layout.size, (x, xp, fp)
    kernels = _INTERP.built_for(
        backend, dtype, GROUP_SIZE=group_size(backend), POINT=component_type(point)
    )
    given = dict(zip(_OPERANDS, (*operands, left, right), strict=True))
    fields = {f"{name}_offset": own.layout.offset for name, own in given.items()} | {"knots": knots}
    directory = None
    if size >= _LEAST_POINTS and _LEAST_KNOTS <= knots < 2**31:
        fields["buckets"] = buckets = min(2 * knots, size // _POINTS_PER_BUCKET, _MOST_BUCKETS)
        directory = backend.pools["device"].allocate(4 * (buckets + 1))
        buffers = [xp.buffer, directory]
        launch_over(backend, kernels, "interp_directory", buckets + 1, buffers, **fields)
    out, inputs = pool.allocate(size * dtype.itemsize), [own.buffer for own in given.values()]
    launch_over(backend, kernels, "interp", size, [*inputs, directory, out], **fields)
    return [out]


def _packed(x: Array) -> Array:
    """Return `x`, or a copy if its elements have gaps between them or run backwards."""
    return x if x._layout.is_contiguous(x._layout.order()) else copy_of(x)


def _end(fp: Array, given: Values | None, name: str) -> Array:
    if given is None:
        return fp[:1] if name == "left" else fp[-1:]
    value = beside(fp, given)
    if value.size != 1:
        raise TypeError(f"interp: {name} must be one number, got shape {value.shape}")
    return cast_whole("interp", value, fp.dtype)


def interp(
    x: Values,
    xp: Values,
    fp: Values,
    left: Values | None = None,
    right: Values | None = None,
    period: float | Array | None = None,
) -> Array:
    """Interpolate linearly at `x` between the values `fp` at the ascending knots `xp`.

    Outside the knots the result is `left` or `right`, by default the nearest value. With `period`,
    the knots may be in any order, and there is no outside.
    """
    x, xp, fp = (require_numeric("interp", operand) for operand in together(x, xp, fp))
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(
            "interp needs xp and fp as vectors of one length that are not empty, "
            f"got shapes {xp.shape} and {fp.shape}"
        )
    if "c" in (x.dtype.kind, xp.dtype.kind):
        raise TypeError(f"interp needs real x and xp, got {x.dtype} and {xp.dtype}")
    xp, fp = cast(xp, _dtypes.float64), cast(fp, _dtypes.promote((fp.dtype, _dtypes.float64)))
    if period is not None:
        if period == 0:
            raise ValueError("interp: period must not be zero")
        turn: Any = abs(period)
        left = right = None
        x, xp = cast(x, xp.dtype) % turn, xp % turn
        order = argsort(xp)
        xp, fp = take_in_bounds(xp, order, 0), take_in_bounds(fp, order, 0)
        xp, fp = concat([xp[-1:] - turn, xp, xp[:1] + turn]), concat([fp[-1:], fp, fp[:1]])
    if not x.size:
        return uninitialised(fp.dtype, dense(x.shape), common_pool((x, xp, fp)))
    x, fp = _packed(cast(x, xp.dtype) if x.dtype.char in "?e" else x), _packed(fp)
    operands = x, _packed(xp), fp, _end(fp, left, "left"), _end(fp, right, "right")
    wanted = fp.dtype, dense(x.shape, x._layout.order())
    return as_scalar(launched("interp", _plan, operands, [wanted], x.dtype, fp.dtype)[0])
