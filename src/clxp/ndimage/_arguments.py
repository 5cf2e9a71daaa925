"""The arguments that most functions share. They raise the errors that SciPy's do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import index
from typing import Any, Final, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from clxp import _dtypes
from clxp._caller import warn
from clxp._conversion.operands import Values, array_of, beside, on_host, require_numeric
from clxp._core.arguments import chosen_dtype, pool_of, require_same_device
from clxp._core.array import Array
from clxp._core.results import assign, cast, copy_of, require_out, uninitialised
from clxp._dtypes import DType
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._indexing.key import holds_arrays
from clxp._layout import Shape, as_index, check_shape, dense
from clxp._runtime.backend import Pool

Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
Modes: TypeAlias = str | Sequence[str]
Origin: TypeAlias = int | Sequence[int]
Output: TypeAlias = Array | DTypeLike | None
Size: TypeAlias = int | Sequence[int] | None
#: Weights or a footprint, wherever the caller has them.
Table: TypeAlias = Array | NDArray[Any]

#: How an image goes on past its ends, as `boundary.cl` numbers it.
CONSTANT, NEAREST, WRAP, REFLECT, MIRROR = range(5)
_MODES: Final = {"constant": CONSTANT, "nearest": NEAREST, "wrap": WRAP, "reflect": REFLECT}
_MODES.update({"mirror": MIRROR, "grid-constant": CONSTANT, "grid-wrap": WRAP})
_MODES["grid-mirror"] = REFLECT


def image_of(values: Values, *others: object, is_real: bool = False) -> Array:
    """Return an array. Data on the host goes to the device of any arrays among the `others`."""
    x = require_numeric("ndimage", array_of(values, [a for a in others if type(a) is Array]))
    if is_real and x.dtype.kind == "c":
        raise TypeError(f"this function orders real numbers, and got {x.dtype}")
    return x


def table_of(values: Values, x: Array) -> Table:
    """Return weights or a footprint for `x`. They stay on the host, or on the device."""
    if holds_arrays(values):
        return require_numeric("ndimage", beside(x, values))
    table = np.asarray(values)
    if table.dtype.kind not in "biufc":
        return table.astype(float)  # NumPy has the words for what is no number.
    return table


def mode_of(mode: object) -> int:
    if not isinstance(mode, str) and isinstance(mode, Iterable):
        raise RuntimeError(
            "a sequence of modes is not supported where the axes are filtered as one"
        )
    if mode not in _MODES:
        raise RuntimeError(f"boundary mode {mode!r} is not supported; use {', '.join(_MODES)}")
    return _MODES[mode]


def real_of(value: Any, name: str = "cval") -> float:
    if isinstance(value, complex | str | np.complexfloating):
        raise TypeError(f"{name} must be a real number here, got {value!r}")
    return float(value)


def narrow_real_of(value: Any, name: str) -> Any:
    """Like `real_of`, but keep a NumPy float. SciPy computes in it, and its last bit can decide."""
    return value if isinstance(value, np.floating) else real_of(value, name)


def per_axis(value: Any, count: int, name: str) -> list[Any]:
    """Return one of `value` for each of `count` axes."""
    if type(value) is Array:
        value = on_host(value)[()]
    if isinstance(value, str) or not np.iterable(value):
        return [value] * count
    if len(values := list(value)) != count:
        raise RuntimeError(
            f"sequence argument must have length equal to input rank: {name} has {len(values)} "
            f"items for {count} axes"
        )
    return values


def axes_of(axes: Any, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    given = [*map(index, axes)] if np.iterable(axes) else [index(axes)]
    if any(not -ndim <= axis < ndim for axis in given):
        raise ValueError(f"axes {tuple(given)} are out of range for {ndim} dimensions")
    found = tuple([axis % ndim for axis in given])
    if len(set(found)) < len(found):
        raise ValueError(f"axes must be unique, got {tuple(given)}")
    return found


def first_offset(length: int, origin: Any) -> int:
    """Return the offset from an element of the first of `length` taps around it."""
    before = length // 2 + as_index(origin, "origin")
    if not 0 <= before < length:
        raise ValueError(
            f"invalid origin {origin}: for {length} taps it lies from {-(length // 2)} to "
            f"{(length - 1) // 2}"
        )
    return -before


def mirrored_origin(length: int, origin: Any) -> int:
    """Return the origin of the same taps in reverse order."""
    return -as_index(origin, "origin") - (length % 2 == 0)


def spread(
    table: Table, origin: Any, axes: Sequence[int], ndim: int, name: str = "footprint"
) -> tuple[Table, list[int]]:
    """Give a table over some axes, and its origin, all of an image's axes.

    As in SciPy, the table's axes are in the image's order, whatever that of `axes`.
    """
    if table.ndim != len(axes):
        raise RuntimeError(f"{name}.ndim ({table.ndim}) must match len(axes) ({len(axes)})")
    if not table.size:
        raise RuntimeError(f"{name} must not be empty, got shape {table.shape}")
    origins = per_axis(origin, len(axes), "origin")
    if len(axes) == ndim:
        return table, origins
    by_axis = dict(zip(axes, origins, strict=True))
    key = tuple([slice(None) if axis in by_axis else None for axis in range(ndim)])
    return table[key], [by_axis.get(axis, 0) for axis in range(ndim)]


def reversed_table(table: Table) -> Table:
    key: Any = (*[slice(None, None, -1)] * table.ndim, ...)
    return table[key]


class Destination:
    """The `output` argument, checked: a dtype for a new array, or an array to fill."""

    def __init__(
        self, output: object, x: Array, shape: Shape | None = None, is_complex: bool | None = None
    ) -> None:
        self.pool = pool = pool_of(x)
        self.shape = x.shape if shape is None else check_shape(shape)
        is_complex = x.dtype.kind == "c" if is_complex is None else is_complex
        self.array: Array | None = None
        if isinstance(output, Array | np.ndarray):
            self.array = require_out("ndimage", output, "output")
            require_same_device(pool, pool_of(self.array))
            if output.shape != self.shape:
                raise RuntimeError(f"output has shape {output.shape}, the result {self.shape}")
            dtype = self.array.dtype
        else:
            dtype = x.dtype if output is None else np.dtype(output)  # type: ignore[call-overload]
            if dtype.kind not in "biufc":
                raise RuntimeError(f"output must have numeric dtype, got {dtype}")
            if is_complex and dtype.kind != "c" and not isinstance(output, str):
                if output is not None:
                    warn("promoting specified output dtype to complex", UserWarning)
                dtype = _dtypes.narrow(np.promote_types(dtype, np.complex64), pool.has_float64)
            dtype = chosen_dtype(dtype, dtype, pool)
        if is_complex != (dtype.kind == "c"):
            kind = "complex" if is_complex else "real"
            raise RuntimeError(f"output must have {kind} dtype for this input, got {dtype}")
        self.dtype = dtype

    def take(self, result: Array, x: Array | None = None) -> Array:
        """Return the array that has `result`. If that is `x` itself, it is copied."""
        if self.array is None:
            is_ready = result is not x and result._layout == dense(self.shape)
            layout = dense(self.shape)
            return cast(result, self.dtype) if is_ready else copy_of(result, self.dtype, layout)
        assign(self.array, result)
        return self.array

    def filter(self, x: Array, compute: Callable[[Array, DType, float], Array], cval: Any) -> Array:
        """Take `compute(x, dtype, cval)`, for the real and the imaginary part apart."""
        if 0 in self.shape:
            return self.take(uninitialised(self.dtype, dense(self.shape), self.pool))
        if x.dtype.kind != "c":
            return self.take(compute(as_samples(x), as_stored(self.dtype), real_of(cval)), x)
        dtype, fill = _dtypes.real_of(self.dtype), complex(cval)
        reals = compute(real_values(x), dtype, fill.real)
        return self.take(from_parts(reals, compute(imag_values(x), dtype, fill.imag), self.dtype))


def as_samples(x: Array) -> Array:
    return cast(x, _dtypes.computed_in(x.dtype))


def as_stored(dtype: DType) -> DType:
    """Return the dtype that holds a filter's results. SciPy's bools are bytes that wrap."""
    return _dtypes.uint8 if dtype.kind == "b" else _dtypes.computed_in(dtype)


def widest_real(pool: Pool) -> DType:
    return _dtypes.narrow(_dtypes.float64, pool.has_float64)


def precision(x: Array, dtype: DType) -> DType:
    """Return the dtype in which to sum the elements of `x`, for results of `dtype`.

    It is float64, as in SciPy, but where float32 is all that is asked of a GPU: most are some
    thirty times slower in float64.
    """
    pool, is_single = pool_of(x), dtype == _dtypes.float32 and np.can_cast(x.dtype, dtype)
    return dtype if is_single and pool.backend.style == "gpu" else widest_real(pool)
