"""Binary morphology. `brute_force` changes no result, so it is ignored."""

from __future__ import annotations

from functools import cache
from itertools import count
from operator import sub
from typing import Final

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.operands import Values, beside
from clxp._core.array import Array
from clxp._core.results import cast, constant, require_out
from clxp._dtypes import bool_
from clxp._elementwise.selection import where
from clxp._layout import as_index, dense
from clxp.ndimage._arguments import (
    CONSTANT,
    Axes,
    Destination,
    Origin,
    Output,
    axes_of,
    image_of,
    mirrored_origin,
    per_axis,
    reversed_table,
    spread,
)
from clxp.ndimage._components import Components
from clxp.ndimage._footprints import Footprint, choose, mask_of
from clxp.ndimage._loops import Choice
from clxp.ndimage._separable import Pass, filtered

# After this many steps, and each time as many more, it is worth a wait to learn if they still act.
_STEPS_PER_LOOK: Final = 32
_MOST_LINKS: Final = 1 << 12


def generate_binary_structure(rank: int, connectivity: int) -> NDArray[np.bool_]:
    """Return a NumPy box of side 3, true where at most `connectivity` indices leave the middle."""
    moves = np.abs(np.indices([3] * max(rank, 0)) - 1).sum(axis=0)
    return np.asarray(moves <= max(connectivity, 1))


@cache
def _cross(rank: int) -> NDArray[np.bool_]:
    return generate_binary_structure(rank, 1)


class _Binary:
    """The arguments of a call."""

    def __init__(
        self,
        input: Values,
        structure: Values | None,
        iterations: int,
        mask: Values | None,
        output: Output,
        border_value: int,
        origin: Origin,
        axes: Axes,
    ) -> None:
        self._iterations = as_index(iterations, "iterations")
        x = image_of(input, structure, mask, output, is_real=True)
        along = axes_of(axes, x.ndim)
        given = _cross(len(along)) if structure is None else mask_of(structure, x)
        self._structure, self._origins = spread(given, origin, along, x.ndim, "structure")
        # As in SciPy, the origin is mirrored before it is spread. The order of `axes` shows that.
        mirrored = [*map(mirrored_origin, given.shape, per_axis(origin, len(along), "origin"))]
        self._mirrored = spread(reversed_table(given), mirrored, along, x.ndim)
        self._taps = int(self._structure.sum())
        self.mask = None if mask is None else cast(beside(x, mask), bool_)
        if self.mask is not None and self.mask.shape != x.shape:
            raise RuntimeError(f"mask has shape {self.mask.shape}, and the input {x.shape}")
        is_array = isinstance(output, Array | np.ndarray)
        if is_array and require_out("ndimage", output, "output").dtype.kind == "c":
            raise TypeError("binary morphology takes no complex output")
        self.out = Destination(output if is_array else bool_, x)
        self.image, self._border = cast(x, bool_), bool(as_index(border_value, "border_value"))

    def _footprint(self, choice: Choice) -> Footprint:
        table, origins, box = self._structure, self._origins, self._structure.shape
        if choice == "higher":
            table, origins = self._mirrored
        middle = [
            n // 2 + as_index(origin, "origin") for n, origin in zip(box, origins, strict=True)
        ]
        if any(not -n <= place < n for n, place in zip(box, middle, strict=True)):
            raise IndexError(f"origin {self._origins} lies outside a structure of shape {box}")
        return Footprint(table, self._taps, tuple([-place for place in middle]))

    def _step(self, x: Array, footprint: Footprint, choice: Choice) -> Array:
        box, fill = footprint.mask.shape, self._border
        if not self._taps:
            found = constant(choice == "lower", bool_, dense(x.shape), self.out.pool)
        elif self._taps == footprint.mask.size > 1:
            lines = enumerate(zip(footprint.first, box, strict=True))
            passes = [Pass(axis, *line, CONSTANT, choice) for axis, line in lines if line != (0, 1)]
            found = filtered(passes, x, bool_, fill)
        else:
            found = choose(footprint, choice, CONSTANT, x, bool_, fill)
        return found if self.mask is None else where(self.mask, found, x)

    def _flooded(self, x: Array, footprint: Footprint, choice: Choice) -> Array | None:
        """Return where endless steps lead, if they spread alike in all directions."""
        offsets = footprint.offsets(_MOST_LINKS)
        if not offsets or (0,) * x.ndim not in offsets:
            return None
        if {tuple(map(sub, (0,) * x.ndim, own)) for own in offsets} != {*offsets}:
            return None
        begun = self._step(x, footprint, choice)
        region = (
            constant(True, bool_, dense(x.shape), self.out.pool) if self.mask is None else self.mask
        )
        parts = Components(region, offsets)
        return (
            begun | parts.touching(begun) if choice == "higher" else begun & ~parts.touching(~begun)
        )

    def steps(self, x: Array, choice: Choice) -> Array:
        """Return the erosion for the lower choice, and the dilation for the higher."""
        footprint = self._footprint(choice)
        if not x.size:
            return x
        if self._iterations < 1 and (flooded := self._flooded(x, footprint, choice)) is not None:
            return flooded
        for done in count(1):
            before, x = x, self._step(x, footprint, choice)
            if done == self._iterations or (not done % _STEPS_PER_LOOK and (x == before).all()):
                break
        return x

    def result(self, x: Array) -> Array:
        return self.out.take(x, self.image)


def binary_erosion(
    input: Values,
    structure: Values | None = None,
    iterations: int = 1,
    mask: Values | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origin = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Return where all elements under `structure` are true.

    Only elements under `mask` change. With `iterations` below 1, it repeats until none does.
    """
    call = _Binary(input, structure, iterations, mask, output, border_value, origin, axes)
    return call.result(call.steps(call.image, "lower"))


def binary_dilation(
    input: Values,
    structure: Values | None = None,
    iterations: int = 1,
    mask: Values | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origin = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Return where any element under the mirrored `structure` is true, as `binary_erosion` does."""
    call = _Binary(input, structure, iterations, mask, output, border_value, origin, axes)
    return call.result(call.steps(call.image, "higher"))


def binary_opening(
    input: Values,
    structure: Values | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Origin = 0,
    mask: Values | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Return the dilation of the erosion."""
    call = _Binary(input, structure, iterations, mask, output, border_value, origin, axes)
    return call.result(call.steps(call.steps(call.image, "lower"), "higher"))


def binary_closing(
    input: Values,
    structure: Values | None = None,
    iterations: int = 1,
    output: Output = None,
    origin: Origin = 0,
    mask: Values | None = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Return the erosion of the dilation."""
    call = _Binary(input, structure, iterations, mask, output, border_value, origin, axes)
    return call.result(call.steps(call.steps(call.image, "higher"), "lower"))


def binary_propagation(
    input: Values,
    structure: Values | None = None,
    mask: Values | None = None,
    output: Output = None,
    border_value: int = 0,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilate within `mask` until nothing changes."""
    return binary_dilation(input, structure, 0, mask, output, border_value, origin, axes=axes)


def binary_fill_holes(
    input: Values,
    structure: Values | None = None,
    output: Output = None,
    origin: Origin = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Return the image with all background set that no path connects to the outside."""
    x = cast(image_of(input, structure, output), bool_)
    call = _Binary(x, structure, 0, ~x, output, 1, origin, axes)
    nothing = constant(False, bool_, dense(x.shape), call.out.pool)
    return call.result(~call.steps(nothing, "higher"))
