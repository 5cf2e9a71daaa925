"""Grey-scale morphology."""

from __future__ import annotations

from clxp import _dtypes
from clxp._conversion.operands import Values
from clxp._core.array import Array
from clxp._elementwise.arithmetic import subtract
from clxp.ndimage._arguments import (
    Axes,
    Destination,
    Modes,
    Origin,
    Output,
    Size,
    as_stored,
    axes_of,
    image_of,
    mirrored_origin,
    per_axis,
    reversed_table,
    table_of,
)
from clxp.ndimage._ranks import extreme_filter


class _Grey:
    """The arguments of a call."""

    def __init__(
        self,
        input: Values,
        size: Size,
        footprint: Values | None,
        structure: Values | None,
        output: Output,
        mode: Modes,
        cval: float,
        origin: Origin,
        axes: Axes,
    ) -> None:
        if size is None and footprint is None and structure is None:
            raise ValueError("size, footprint, or structure must be specified")
        self.image = x = image_of(input, footprint, structure, output, is_real=True)
        self.out = Destination(output, x)
        self._tables = [own if own is None else table_of(own, x) for own in (footprint, structure)]
        self._size, self._boundary, self._origin = size, (mode, cval), origin
        self._axes = axes_of(axes, x.ndim)

    def eroded(self, x: Array, output: Output = None) -> Array:
        footprint, structure = self._tables
        return extreme_filter(
            "lower",
            x,
            self._size,
            footprint,
            structure,
            output,
            *self._boundary,
            self._origin,
            self._axes,
        )

    def dilated(self, x: Array, output: Output = None) -> Array:
        footprint, structure = tables = [
            own if own is None else reversed_table(own) for own in self._tables
        ]
        count = len(self._axes)
        box = next((own.shape for own in tables if own is not None), self._size)
        origin = [
            *map(
                mirrored_origin,
                per_axis(box, count, "the footprint's shape"),
                per_axis(self._origin, count, "origin"),
            )
        ]
        return extreme_filter(
            "higher",
            x,
            self._size,
            footprint,
            structure,
            output,
            *self._boundary,
            origin,
            self._axes,
        )

    def opened(self, output: Output) -> Array:
        eroded = self.eroded(self.image, as_stored(self.image.dtype))
        return self.dilated(eroded, self.out.dtype if output is None else output)

    def closed(self, output: Output) -> Array:
        dilated = self.dilated(self.image, as_stored(self.image.dtype))
        return self.eroded(dilated, self.out.dtype if output is None else output)

    def difference(self, a: Array, b: Array) -> Array:
        """Return `a - b` in the output, as a subtraction in place would."""
        if a.dtype.kind == b.dtype.kind == "b":
            return self.out.take(a ^ b)
        change = subtract(a, b)
        _dtypes.check_casting("a top-hat", change.dtype, self.out.dtype, "same_kind")
        return self.out.take(change)


def grey_erosion(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the least element under the footprint, each less the `structure` there."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.eroded(call.image, output)


def grey_dilation(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the greatest element under the mirrored footprint, each plus the `structure` there."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.dilated(call.image, output)


def grey_opening(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the dilation of the erosion."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.opened(output)


def grey_closing(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the erosion of the dilation."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.closed(output)


def white_tophat(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the image less its opening."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.difference(call.image, call.opened(call.out.dtype))


def black_tophat(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the closing less the image."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    return call.difference(call.closed(call.out.dtype), call.image)


def morphological_gradient(
    input: Values,
    size: Size = None,
    footprint: Values | None = None,
    structure: Values | None = None,
    output: Output = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the dilation less the erosion. As in SciPy, `output` counts only if it is an array."""
    call = _Grey(input, size, footprint, structure, output, mode, cval, origin, axes)
    if call.out.array is None:
        return subtract(call.dilated(call.image), call.eroded(call.image))
    return subtract(
        call.dilated(call.image), call.eroded(call.image, call.out.dtype), out=call.out.array
    )
