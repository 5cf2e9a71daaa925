"""The kernel launches that make up the transforms along one axis."""

from __future__ import annotations

from enum import IntEnum
from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np

from clxp import _dtypes
from clxp._codegen.routine import Routine
from clxp._codegen.tiling import ceil_div
from clxp._dtypes import DType
from clxp._runtime.limits import Limits
from clxp.fft import _tables, _tiles
from clxp.fft._factors import convolution_length, is_smooth, split
from clxp.fft._tables import Table

Kind: TypeAlias = Literal["complex", "from_real", "to_real"]

#: The fields that the specialised kernel compiles in.
_FIXED: Final = (
    *("length", "pieces", "span", "reads", "writes", "has_inner", "unit_step", "padded"),
    *("trimmed", "weighs_input", "weighs_output", "pass_shift", "real_shift"),
)
_FIELDS: Final = (
    *_FIXED,
    *("lines", "tile_lines", "inner", "outer_stride", "step", "inner_stride"),
    *("available", "signal", "kept", "out_length", "conjugate_in", "conjugate_out", "scale"),
    "offset",
)
_GENERIC: Final = Routine(("_codegen/scalar.cl", "fft/fft.cl", "fft/generic.cl"), _FIELDS)
_SPECIALISED: Final = Routine(("_codegen/scalar.cl", "fft/fft.cl", "fft/specialised.cl"), _FIELDS)
#: Positions below this fit an int, with room for the lines past the end of the last tile.
INT_REACH: Final = 1 << 30


class Packing(IntEnum):
    """How memory holds the complex points that a transform takes or gives."""

    COMPLEX_POINTS = 0
    REAL_POINTS = 1
    #: Two neighbouring reals are the parts of one point.
    REAL_PAIRS = 2
    #: The first half of the points. The others are their conjugates.
    HALF_SPECTRUM = 3
    #: The half spectrum of the real signal whose pairs have these points as their spectrum.
    FOLDED_SPECTRUM = 4


class Problem(NamedTuple):
    """Transforms of `n` points along the middle axis of a source of `shape` and `strides`.

    The target is dense. `far` says that a position in the source may need more than 30 bits.
    With `overwrites`, the source is the target.
    """

    kind: Kind
    inverse: bool
    n: int
    scale: float
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    even_offset: bool
    far: bool
    specialised: bool
    overwrites: bool = False


class Launch(NamedTuple):
    """One kernel. Each but the last writes `scratch_bytes`, which the next one reads.

    With `into_target` they may go to the target's buffer, which has room and holds nothing needed.
    """

    routine: Routine
    macros: dict[str, int | str]
    name: str
    groups: int
    group_size: int
    tables: tuple[Table | None, ...]
    fields: dict[str, int]
    scratch_bytes: int
    into_target: bool = False


class _Input(NamedTuple):
    packing: Packing
    available: int
    strides: tuple[int, ...]
    conjugated: bool = False
    weights: Table | None = None


class _Output(NamedTuple):
    packing: Packing
    #: The points that are written, and the elements that they take.
    kept: int
    elements: int
    conjugated: bool = False
    scale: float = 1.0
    weights: Table | None = None


def _signal(kind: Kind, n: int) -> int:
    """A real signal of even length is transformed as half as many complex points."""
    return n // 2 if kind != "complex" and n % 2 == 0 else n


def scratch_points(kind: Kind, n: int) -> int:
    """Return the complex points that each transform of `n` takes between its passes."""
    signal = _signal(kind, n)
    return signal if is_smooth(signal) else convolution_length(signal)


class _Planner:
    def __init__(self, limits: Limits, problem: Problem) -> None:
        self.limits, self.problem = limits, problem
        self.dtype = _dtypes.complex_of(problem.dtype)
        self.outer, _, self.inner = problem.shape
        self.signal = _signal(problem.kind, problem.n)
        self.halved = self.signal < problem.n
        self.length = scratch_points(problem.kind, problem.n)
        reach = self.outer * self.inner * max(self.length, problem.n)
        self.index = "long" if problem.far or reach >= INT_REACH else "int"
        self.launches: list[Launch] = []

    def source(self) -> _Input:
        kind, inverse, n, _, dtype, (_, available, _), strides, even_offset, *_ = self.problem
        if kind == "to_real":
            packing = Packing.FOLDED_SPECTRUM if self.halved else Packing.HALF_SPECTRUM
            return _Input(packing, min(available, n // 2 + 1), strides, inverse)
        available = min(available, n)
        if dtype.kind == "c":
            return _Input(Packing.COMPLEX_POINTS, available, strides, inverse)
        if not self.halved:
            return _Input(Packing.REAL_POINTS, available, strides)
        outer, step, inner = strides
        if step == 1 and even_offset and not (outer | inner | available) & 1:
            return _Input(Packing.COMPLEX_POINTS, available // 2, (outer // 2, 1, inner // 2))
        return _Input(Packing.REAL_PAIRS, available, strides)

    def target(self) -> _Output:
        kind, inverse, n, scale, *_ = self.problem
        if kind == "complex":
            return _Output(Packing.COMPLEX_POINTS, n, n, inverse, scale)
        if kind == "from_real":
            packing = Packing.FOLDED_SPECTRUM if self.halved else Packing.HALF_SPECTRUM
            return _Output(packing, n // 2 + 1, n // 2 + 1, inverse, scale)
        if not self.halved:
            return _Output(Packing.REAL_POINTS, n, n, scale=scale)
        if self.inner == 1:
            return _Output(Packing.COMPLEX_POINTS, n // 2, n // 2, scale=scale)
        return _Output(Packing.REAL_PAIRS, n // 2, n, scale=scale)

    def scratch(self, length: int) -> tuple[_Output, _Input]:
        """Return how to write dense transforms of `length` points, and how to read them back."""
        strides = length * self.inner, self.inner, 1
        packing = Packing.COMPLEX_POINTS
        return _Output(packing, length, length), _Input(packing, length, strides)

    def longest(self, *, across: bool, whole_points: bool = False) -> int:
        itemsize, specialised = self.dtype.itemsize, self.problem.specialised
        return _tiles.longest_line(
            self.limits, itemsize, specialised, across=across, whole_points=whole_points
        )

    def plan(self) -> list[Launch]:
        source, target, n = self.source(), self.target(), self.signal
        in_one_tile = n == self.length <= self.longest(across=self.inner > 1, whole_points=True)
        if target.packing == Packing.FOLDED_SPECTRUM and not in_one_tile:
            written, read = self.scratch(n)
            self.any_length(source, written)
            self.unfold(read, target)
        else:
            self.any_length(source, target)
        self.share_target(target)
        return self.launches

    def share_target(self, target: _Output) -> None:
        """Send results to and fro between the target and one scratch buffer, as far as they fit."""
        launches, overwrites = self.launches, self.problem.overwrites
        last = launches[-1]
        room = last.scratch_bytes
        if target.packing in (Packing.REAL_POINTS, Packing.REAL_PAIRS):
            room //= 2
        # The last pass writes each point where it read one. Run in place, it leaves two passes no
        # need for scratch, and keeps the first of an odd number from writing over its own source.
        in_place = (len(launches) % 2 == 1) if overwrites else (len(launches) == 2)
        free = in_place and target.packing == Packing.COMPLEX_POINTS and self.length == self.signal
        if free:
            launches[-1] = last._replace(macros=last.macros | {"IN_PLACE": 1})
        for number in reversed(range(len(launches) - 1)):
            into_target = free and launches[number].scratch_bytes <= room
            launches[number] = launches[number]._replace(into_target=into_target)
            free = not into_target

    def any_length(self, source: _Input, target: _Output) -> None:
        if self.length == self.signal:
            self.passes(source, target)
            return
        # Bluestein's algorithm: a convolution with a chirp, between two products with it.
        chirp: Table = _tables.chirp, (self.signal,)
        spectrum: Table = _tables.chirp_spectrum, (self.signal, self.length)
        written, read = self.scratch(self.length)
        self.passes(source._replace(weights=chirp), written._replace(weights=spectrum))
        self.passes(read, target._replace(weights=chirp))

    def passes(self, source: _Input, target: _Output) -> None:
        lengths: tuple[int, ...] = (self.length,)
        if self.length > self.longest(across=self.inner > 1):
            lengths = split(self.length, self.longest(across=True))
        written, read = self.scratch(self.length)
        span = 1
        for length in lengths:
            last = span * length == self.length
            self.one_pass(source, target if last else written, length, span)
            source, span = read, span * length

    def one_pass(self, source: _Input, target: _Output, length: int, span: int) -> None:
        pieces, itemsize = self.length // length, self.dtype.itemsize
        fields = self.fields(source, target, length, pieces, span)
        roots: Table
        if self.problem.specialised:
            across = self.inner > 1 or pieces > 1, self.inner > 1 or span > 1
            unfolds = target.packing == Packing.FOLDED_SPECTRUM
            tile = _tiles.specialised_tile(self.limits, itemsize, length, across, unfolds)
            name, roots = "fft_specialised", (_tables.stage_roots, tile.radices)
        else:
            tile = _tiles.generic_tile(self.limits, itemsize, length, fields["lines"])
            name, roots = "fft_generic", (_tables.all_roots, (length,))
        between = (_tables.levelled_roots, (span * length,)) if span > 1 else None
        self.add(name, tile, fields, (roots, between), source, target)

    def unfold(self, source: _Input, target: _Output) -> None:
        fields = self.fields(source, target, 1, self.signal // 2 + 1, 1)
        tile = _tiles.generic_tile(self.limits, self.dtype.itemsize, 1, fields["lines"])
        tile = tile._replace(lines=tile.group_size)
        self.add("fft_unfold", tile, fields, (None, None), source, target)

    def fields(
        self, source: _Input, target: _Output, length: int, pieces: int, span: int
    ) -> dict[str, int]:
        points = self.signal if source.weights else self.length
        wanted = {
            Packing.REAL_PAIRS: 2 * points,
            Packing.HALF_SPECTRUM: points // 2 + 1,
            Packing.FOLDED_SPECTRUM: points + 1,
        }.get(source.packing, points)
        real = _dtypes.real_of(self.dtype)
        return {
            "length": length,
            "pieces": pieces,
            "span": span,
            "reads": int(source.packing),
            "writes": int(target.packing),
            "has_inner": int(self.inner > 1),
            "unit_step": int(source.strides[1] == 1),
            "padded": int(source.available < wanted),
            "trimmed": int(target.kept < self.length),
            "weighs_input": int(source.weights is not None),
            "weighs_output": int(target.weights is not None),
            "pass_shift": _tables.level_shift(span * length) if span > 1 else 0,
            "real_shift": _tables.level_shift(self.problem.n) if _folds(source, target) else 0,
            "lines": self.outer * pieces * self.inner,
            "inner": self.inner,
            **dict(zip(("outer_stride", "step", "inner_stride"), source.strides, strict=True)),
            "available": source.available,
            "signal": self.signal,
            "kept": target.kept,
            "out_length": target.elements,
            "conjugate_in": source.conjugated,
            "conjugate_out": target.conjugated,
            "scale": int(np.array(target.scale, real).view(f"i{real.itemsize}")),
        }

    def add(
        self,
        name: str,
        tile: _tiles.Tile,
        fields: dict[str, int],
        roots: tuple[Table | None, Table | None],
        source: _Input,
        target: _Output,
    ) -> None:
        macros = tile.macros | {packing.name: packing.value for packing in Packing}
        macros |= {"GROUP_SIZE": tile.group_size, "INDEX": self.index}
        # The one generic program serves every pass.
        macros |= {"SPECIALISED": int(bool(tile.radices)), "IN_PLACE": int(not tile.radices)}
        if tile.radices:
            macros |= {f"FIXED_{field}": fields[field] for field in _FIXED}
        real_roots = (_tables.levelled_roots, (self.problem.n,)) if _folds(source, target) else None
        self.launches.append(
            Launch(
                _SPECIALISED if tile.radices else _GENERIC,
                macros,
                name,
                ceil_div(fields["lines"], tile.lines),
                tile.group_size,
                (*roots, real_roots, source.weights, target.weights),
                fields | {"tile_lines": tile.lines},
                self.outer * target.elements * self.inner * self.dtype.itemsize,
            )
        )


def _folds(source: _Input, target: _Output) -> bool:
    return Packing.FOLDED_SPECTRUM in (source.packing, target.packing)


def plan(limits: Limits, problem: Problem) -> list[Launch]:
    """Return the launches that solve a problem, in order."""
    return _Planner(limits, problem).plan()
