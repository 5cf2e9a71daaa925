"""The variables of a program that is being written, and random views of them."""

import random
from collections.abc import Sequence
from itertools import count, permutations
from typing import NamedTuple, TypeAlias

Shape: TypeAlias = tuple[int, ...]


class Term(NamedTuple):
    """A variable or an expression. Its shape and dtype are the same at every step."""

    text: str
    shape: Shape
    dtype: str


class Scope:
    """Holds the lines before and after the loop, whose step number is `i`."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.choice, self.between = self.random.choice, self.random.randint
        self.steps = 0
        self.setup: list[str] = []
        self.ending: list[str] = []
        self.variables: list[Term] = []
        self._numbers = count()
        self._moving = self.choice([0, 0, 0.15, 0.5])
        self._strided = self.choice([0, 0.1, 0.3])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, stem: str) -> str:
        return f"{stem}{next(self._numbers)}"

    def before_loop(self, stem: str, text: str) -> str:
        name = self.name(stem)
        self.setup.append(f"{name} = {text}")
        return name

    def data(self, shape: Shape, dtype: str) -> str:
        # Such a seed gives finite floats that are not whole.
        return f"xp.asarray(data({6 * self.between(0, 999) + 2}, {shape}, '{dtype}'))"

    def variable(self) -> Term:
        return self.choice(self.variables)

    def offset(self, options: int, *, moving: bool = False) -> str:
        """Return a number below `options`, which may change with the step."""
        if options == 1 or not (moving or self.chance(self._moving)):
            return str(self.random.randrange(options))
        first, second = self.random.sample(range(options), 2)
        return self.choice(
            [
                f"i % {options}",
                f"({options - 1} - i % {options})",
                f"(i * {self.between(2, 7)} + {first}) % {options}",
                # These two stand still for long enough to look constant.
                f"i // {self.between(2, 6)} % {options}",
                f"({first} if i < {self.between(1, self.steps - 1)} else {second})",
            ]
        )

    def slice(self, length: int, taken: int) -> str:
        """Return a slice that takes `taken` of `length` elements."""
        step = 1
        if self.chance(self._strided):
            step = self.choice([s for s in (-1, -1, 2, 2, 3, -2) if (taken - 1) * abs(s) < length])
        span = (taken - 1) * abs(step) + 1
        stride = "" if step == 1 else f":{step}"
        if span == length:
            return f":{stride}"
        start = self.offset(length - span + 1)
        if step < 0:
            return f"{_plus(start, span - 1)}:{_plus(start, -1 - length)}{stride}"
        return f"{start}:{_plus(start, span)}{stride}"

    def _axis_of_region(self, kind: str, length: int, is_wall: bool) -> tuple[str, int | None]:
        if kind == "point":
            return self.offset(length), None
        if is_wall:
            walls = [("0", None), ("-1", None), (":1", 1), ("-1:", 1), (self.offset(length), None)]
            return self.choice(walls)
        if length < 3 or (kind == "wall" and self.chance(0.7)):
            return ":", length
        if kind == "box":
            taken = self.choice([length, length - 1, length // 2, self.between(1, length)])
            return self.slice(length, taken), taken
        if kind == "strided":
            start, step = self.choice([(0, 2), (1, 2), (1, 3), (-1, -1), (-2, -2), (0, 1)])
            return f"{start}::{step}", len(range(length)[start::step])
        trimmed = [("1:", length - 1), (":-1", length - 1), (":", length)]
        return ("1:-1", length - 2) if self.chance(0.6) else self.choice(trimmed)

    def region(self, of: Term, kinds: Sequence[str] = ()) -> Term:
        """Return a view: the "interior", a "wall", a "point", a "box", or a "strided" part."""
        kind = self.choice(kinds or ["interior", "interior", "wall", "box", "strided"])
        wall = self.random.randrange(len(of.shape)) if kind == "wall" else None
        axes = [self._axis_of_region(kind, n, axis == wall) for axis, n in enumerate(of.shape)]
        shape = tuple([n for _, n in axes if n is not None])
        return Term(f"{of.text}[{', '.join([key for key, _ in axes])}]", shape, of.dtype)

    def source(self, shape: Shape, dtype: str) -> Term:
        """Return a variable that has a view of `shape`, and most often `dtype` too."""
        fitting = [v for v in self.variables if _placements(v.shape, shape)]
        alike = [v for v in fitting if v.dtype == dtype]
        return self.choice(alike if alike and self.chance(0.75) else fitting)

    def view(self, of: Term, shape: Shape) -> Term:
        found = _placements(of.shape, shape)
        in_order = [axes for axes in found if list(axes) == sorted(axes)]
        axes = self.choice(in_order if in_order and self.chance(0.9) else found)
        keys = [
            self.slice(n, shape[axes.index(axis)]) if axis in axes else self.offset(n)
            for axis, n in enumerate(of.shape)
        ]
        text = of.text if set(keys) == {":"} else f"{of.text}[{', '.join(keys)}]"
        if axes not in in_order:
            text = f"xp.permute_dims({text}, {tuple([sorted(axes).index(a) for a in axes])})"
        return Term(text, shape, of.dtype)


def _plus(offset: str, amount: int) -> str:
    return str(int(offset) + amount) if offset.isdigit() else f"{offset} + {amount}"


def _placements(whole: Shape, part: Shape) -> list[Shape]:
    """Return each way to give the axes of `part` axes of `whole` that are long enough."""
    return [
        axes
        for axes in permutations(range(len(whole)), len(part))
        if all(n <= whole[axis] for n, axis in zip(part, axes, strict=True))
    ]


def resized(shape: Shape, axis: int, *lengths: int) -> Shape:
    """Return `shape` with `lengths` in place of one axis."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def along(axis: int, key: str) -> str:
    return f"[{':, ' * axis}{key}]"
