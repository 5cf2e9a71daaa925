"""Writing a whole program from a seed: its fields, its step, and what it reads at the end."""

from collections.abc import Callable, Sequence
from math import prod
from textwrap import indent
from typing import Any, Final

from dev.fuzz.loops.reference import numpy_reads
from dev.fuzz.loops.scope import Scope, Shape, Term
from dev.fuzz.loops.source import load
from dev.fuzz.loops.statements import Statements

#: The dtypes of fields, and how often each is drawn.
DTYPES: Final = {
    **{"float32": 6, "float64": 3, "int32": 3, "int64": 2},
    **{"int8": 0.3, "int16": 0.3, "uint8": 0.5, "uint16": 0.2, "uint32": 0.5, "uint64": 0.2},
}
_MOST_SMALL_ELEMENTS: Final = 6000
# Past 65,536 elements, and below that but past 256 KiB if an element has 8 bytes.
_LARGE_SIZES: Final = (70_000, 80_000, 100_000, 45_000)


def _block(header: str, lines: str) -> str:
    return f"{header}:\n{indent(lines, '    ')}"


class _Writer:
    def __init__(self, seed: int, dtypes: Sequence[str]) -> None:
        self._scope = s = Scope(seed)
        self._statements = Statements(s)
        self._step: list[str] = []
        is_large = s.chance(0.15)
        s.steps = s.choice([2, 3, 4, 6, 9, 14] if is_large else [2, 3, 5, 8, 12, 17, 25, 40])
        grid = self._grid(is_large)
        chosen = s.random.choices(dtypes, [DTYPES[d] for d in dtypes], k=s.choice([1, 1, 2, 3]))
        for number in range(s.between(2, 4)):
            shape = grid
            if number > 1 and len(grid) < 3 and s.chance(0.4):
                shape = s.choice([(3, *grid), (*grid, 2), grid[::-1], grid[-1:]])
            self._add_field(shape, s.choice(chosen), is_first=number == 0)

    def _grid(self, is_large: bool) -> Shape:
        s, ndim = self._scope, self._scope.choice([1, 2, 2, 2, 3])
        if is_large:
            side = round(s.choice(_LARGE_SIZES) ** (1 / ndim))
            return tuple([side + s.between(0, 4) for _ in range(ndim)])
        while True:
            shape = [s.choice([s.between(2, 8) * 2 + 1, s.between(5, 70)]) for _ in range(ndim)]
            if s.chance(0.2):
                shape = shape[:1] * ndim
            if prod(shape) <= _MOST_SMALL_ELEMENTS:
                return tuple(shape)

    def _add_field(self, shape: Shape, dtype: str, *, is_first: bool) -> None:
        s = self._scope
        layout = s.choice(["plain"] * 6 + ["zeros", "pending", "transposed", "flat", "inner"])
        text = s.data(shape, dtype)
        if layout == "zeros" and not is_first:
            text = f"xp.zeros({shape}, dtype=xp.{dtype})"
        elif layout == "pending":
            text += " * 3"
        elif layout == "transposed":
            axes = tuple(s.random.sample(range(len(shape)), len(shape)))
            stored = tuple([shape[axes.index(axis)] for axis in range(len(shape))])
            text = f"xp.permute_dims({s.data(stored, dtype)}, {axes})"
        elif layout in ("flat", "inner"):
            stored = (prod(shape),) if layout == "flat" else tuple([n + 2 for n in shape])
            base = s.before_loop("base", s.data(stored, dtype))
            s.variables.append(Term(base, stored, dtype))
            inner = f"{base}[{', '.join(['1:-1'] * len(shape))}]"
            text = f"xp.reshape({base}, {shape})" if layout == "flat" else inner
        s.variables.append(Term(s.before_loop("u", text), shape, dtype))

    def _condition(self) -> str:
        s, period = self._scope, self._scope.between(2, 7)
        some = sorted(s.random.sample(range(s.steps), s.between(1, min(s.steps - 1, 5))))
        return s.choice(
            [
                f"i % {period} == {s.between(0, 1)}",
                f"i % {period} == {min(period, s.steps) - 1}",
                f"i in {some}",
                f"i == {s.steps - 1 - s.between(0, s.steps // 2)}",
                f"i >= {s.between(1, s.steps - 1)}",
            ]
        )

    def _irregular(self) -> str:
        s, lines = self._scope, self._statements.any()
        kind = s.choice(["only", "except", "either", "either", "repeated", "by value", "skip"])
        if kind == "repeated":
            return _block(f"for _ in range({s.between(2, 4)})", lines)
        if kind == "by value":
            return _block(f"if {s.region(s.variable(), ['point']).text} > 1", lines)
        if kind == "skip":
            return f"if i % {s.between(3, 7)} == 2:\n    continue\n{lines}"
        text = _block(f"if {'not ' * (kind == 'except')}{self._condition()}", lines)
        return f"{text}\n{_block('else', self._statements.any())}" if kind == "either" else text

    def _timed_read(self) -> str:
        read = self._statements.read()
        return read if self._scope.chance(0.25) else _block(f"if {self._condition()}", read)

    def _source(self, ending: list[str]) -> str:
        s = self._scope
        loop = _block(f"for i in range({s.steps})", "\n".join(self._step))
        return _block("def program(xp, read)", "\n".join([*s.setup, loop, *ending])) + "\n"

    def _ending(self) -> list[str]:
        return [*self._scope.ending, *[f"read({v.text})" for v in self._scope.variables]]

    def _extend(self, statement: Callable[[], str]) -> None:
        """Add a statement, unless it takes a float out of the normal range."""
        s = self._scope
        parts: list[list[Any]] = [s.setup, s.ending, s.variables, self._step]
        lengths = [len(part) for part in parts]
        self._step.append(statement())
        try:
            numpy_reads(load(self._source(self._ending())))
        except FloatingPointError:
            for part, length in zip(parts, lengths, strict=True):
                del part[length:]

    def write(self) -> str:
        s, statements = self._scope, self._statements
        count, irregular = s.choice([2, 2, 3, 3, 4, 4, 5, 6, 7]), s.choice([0, 0, 0.15, 0.4])
        reads = s.random.choices(range(1, count + 1), k=s.choice([0, 0, 1, 1, 2]))
        for number in range(1, count + 1):
            usual = statements.temporary if number < count and s.chance(0.15) else statements.any
            length = len(self._step)
            while len(self._step) == length:
                self._extend(self._irregular if s.chance(irregular) else usual)
            for _ in range(reads.count(number)):
                self._extend(self._timed_read)
        ending = self._ending()
        # A variable that dies unread frees its buffer, and its last value need not be computed.
        if s.chance(0.3):
            dead = s.variable().text
            ending.remove(f"read({dead})")
            first = [f"del {dead}"]
        else:
            first = [f"read({s.region(s.variable()).text})"] * s.chance(0.3)
        return self._source(first + s.random.sample(ending, len(ending)))


def write_program(seed: int, dtypes: Sequence[str] = tuple(DTYPES)) -> str:
    """Return the source of `program(xp, read)`, which runs on NumPy and on clxp alike."""
    return _Writer(seed, sorted(dtypes)).write()
