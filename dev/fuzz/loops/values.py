"""Random expressions of a given shape and dtype, whose values leave no room for rounding.

Integers wrap. A float operation is one that IEEE 754 rounds exactly, and the terms of float sums
and matrix products are small whole numbers, so their order does not matter.
"""

from collections.abc import Callable
from math import prod
from typing import Final

from dev.fuzz.loops.scope import Scope, Shape, Term, along, resized

# Float forms roughly keep the size of their operands, so that many steps stay finite.
_FLOAT_FORMS: Final = (
    *("({a} * 0.6 + {b} * 0.5)", "(({a} - {b}) * 0.7)", "({a} + 0.1 * {b})", "({c} - {a})"),
    *("({a} * 0.9 + {c})", "({a} * xp.clip({b}, -1.1, 0.9))", "({a} / (0.7 + xp.abs({b})))"),
    *("(xp.sqrt(xp.abs({a})) - {b})", "(xp.maximum({a}, {b}) - 0.3)"),
)
_INTEGER_FORMS: Final = (
    *("({a} * 3 + {b})", "({a} - {b})", "({a} + {b})", "({c} - {a})", "({a} * 5 + {c})"),
    *("({a} ^ ({b} >> 1))", "({a} * ({b} | 1))", "({a} + {b} % 7)", "(xp.minimum({a}, {b}) + 1)"),
)


def is_float(dtype: str) -> bool:
    return dtype.startswith("float")


def cast(term: Term, dtype: str) -> str:
    if term.dtype == dtype:
        return term.text
    if is_float(term.dtype) == is_float(dtype):
        return f"xp.astype({term.text}, xp.{dtype})"
    small = f"({term.text} & 7)" if is_float(dtype) else f"xp.clip(xp.abs({term.text}) * 9, 0, 99)"
    return f"xp.astype({small}, xp.{dtype})"


def _summable(text: str, dtype: str) -> str:
    return f"xp.floor(xp.clip({text} * 3, -9, 9))" if is_float(dtype) else text


def _scaled(total: str, terms: int, dtype: str) -> str:
    """Bring a sum back to the size and dtype of its terms."""
    return f"({total} * {1 / terms:.2g})" if is_float(dtype) else f"xp.astype({total}, xp.{dtype})"


class Values:
    """A shape that is asked for must be that of some view of a variable."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # A program that draws on few forms combines them in many ways.
        rarer = [self._roll, self._concat, self._stack, self._pad, self._reshape, self._gather]
        rarer += [self._reduction, self._scan, self._matmul, self._sort, self._slice, self._where]
        self._forms: list[Callable[[Shape, str, int], str]] = [self._arithmetic, self._stencil]
        self._forms += [self._arithmetic, *scope.random.sample(rarer, scope.choice([1, 2, 4]))]

    def value(self, shape: Shape, dtype: str, depth: int | None = None) -> str:
        """Return a view at depth 0, and else an expression that shares no variable's memory."""
        s = self._scope
        depth = s.choice([1, 1, 2]) if depth is None else depth
        if depth <= 0:
            return cast(s.view(s.source(shape, dtype), shape), dtype)
        form = s.choice(self._forms) if shape else self._arithmetic
        return form(shape, dtype, depth - 1)

    def scalar(self, dtype: str) -> str:
        floats = ["0.0", "1.5", "-0.3", "(0.1 * i)", "(i % 3)"]
        return self._scope.choice(floats if is_float(dtype) else ["0", "1", "7", "i", "(i % 3)"])

    def mask(self, shape: Shape, dtype: str) -> str:
        s, a = self._scope, self.value(shape, dtype, 0)
        if s.chance(0.25):
            return s.before_loop("mask", s.data(shape, "bool"))
        if s.chance(0.3):
            return f"({a} > {self.value(shape, dtype, 0)})"
        return f"({a} > 0.4)" if is_float(dtype) else f"({a} & 2 == 0)"

    def indices(self, count: int, length: int) -> str:
        """Return `count` indices into an axis: fixed, moving, or computed from a variable."""
        s = self._scope
        if s.chance(0.25):
            return f"({self.value((count,), 'int64', 0)} % {length})"
        if count < 5 and s.chance(0.3):
            return f"[{', '.join([s.offset(length) for _ in range(count)])}]"
        name = s.before_loop("at", f"xp.asarray(places({s.between(0, 999)}, {count}, {length}))")
        return name if s.chance(0.6) else f"(({name} + i) % {length})"

    def _axis(self, shape: Shape) -> tuple[int, int]:
        return self._scope.choice(list(enumerate(shape)))

    def _combined(self, a: str, b: str, dtype: str) -> str:
        forms = _FLOAT_FORMS if is_float(dtype) else _INTEGER_FORMS
        return self._scope.choice([form for form in forms if "{b}" in form]).format(a=a, b=b)

    def _arithmetic(self, shape: Shape, dtype: str, depth: int) -> str:
        s = self._scope
        other = shape
        if shape and s.chance(0.15):
            other = s.choice([(), shape[1:], resized(shape, self._axis(shape)[0], 1)])
        a, b = self.value(shape, dtype, depth), self.value(other, dtype, s.between(0, depth))
        form = s.choice(_FLOAT_FORMS if is_float(dtype) else _INTEGER_FORMS)
        return form.format(a=a, b=b, c=self.scalar(dtype))

    def _stencil(self, shape: Shape, dtype: str, depth: int) -> str:
        s = self._scope
        source = s.source(shape, dtype)
        first, *others = [s.view(source, shape).text for _ in range(s.between(2, 5))]
        total = first + "".join([f" {s.choice('++-')} {other}" for other in others])
        weight = f"{1.2 / (len(others) + 1):.2g}" if is_float(source.dtype) else "3"
        return cast(Term(f"(({total}) * {weight} + 1)", shape, source.dtype), dtype)

    def _where(self, shape: Shape, dtype: str, depth: int) -> str:
        a, b = self.value(shape, dtype, depth), self.value(shape, dtype, 0)
        return f"xp.where({self.mask(shape, dtype)}, {a}, {b})"

    def _slice(self, shape: Shape, dtype: str, depth: int) -> str:
        whole = self._scope.source(shape, dtype).shape
        pending = Term(self.value(whole, dtype, max(depth, 1)), whole, dtype)
        return self._scope.view(pending, shape).text

    def _roll(self, shape: Shape, dtype: str, depth: int) -> str:
        s, (axis, _) = self._scope, self._axis(shape)
        shifts = [s.choice(["1", "-1", "2", "0", f"{s.offset(9)} - 4"]) for _ in shape]
        every = f"({', '.join(shifts)},), axis={tuple(range(len(shape)))}"
        how = s.choice([f"{shifts[0]}, axis={axis}", f"{shifts[0]}, axis={axis}", every, shifts[0]])
        return f"xp.roll({self.value(shape, dtype, depth)}, {how})"

    def _concat(self, shape: Shape, dtype: str, depth: int) -> str:
        s, (axis, n) = self._scope, self._axis(shape)
        first = s.between(1, n)
        options = [[first, n - first], [1, n - 2, 1], [1, n, 1], [n, first]]
        lengths = [length for length in s.choice(options) if length > 0]
        parts = [self.value(resized(shape, axis, k), dtype, s.between(0, depth)) for k in lengths]
        key = along(axis, s.slice(sum(lengths), n)) if sum(lengths) > n else ""
        return f"xp.concat([{', '.join(parts)}], axis={axis}){key}"

    def _stack(self, shape: Shape, dtype: str, depth: int) -> str:
        s, n = self._scope, min(shape)
        if n <= 4 and len(shape) > 1:
            axis = shape.index(n)
            parts = [self.value(resized(shape, axis), dtype, depth) for _ in range(n)]
            return f"xp.stack([{', '.join(parts)}], axis={axis})"
        axis, n = s.between(0, len(shape)), s.between(2, 3)
        parts = [self.value(shape, dtype, s.between(0, depth)) for _ in range(n)]
        stack = f"xp.stack([{', '.join(parts)}], axis={axis})"
        return s.choice([stack + along(axis, s.offset(n)), f"xp.max({stack}, axis={axis})"])

    def _pad(self, shape: Shape, dtype: str, depth: int) -> str:
        s = self._scope
        widths = tuple([(s.between(0, 2), s.between(0, 2)) for _ in shape])
        margins = [sum(pair) for pair in widths]
        inner = [
            n - m if n > m and s.chance(0.5) else n for n, m in zip(shape, margins, strict=True)
        ]
        constant = f"constant_values={self.scalar(dtype)}"
        mode = s.choice([constant, constant, "'edge'", "'wrap'", "'reflect'", "'symmetric'"])
        text = f"xp.pad({self.value(tuple(inner), dtype, depth)}, {widths}, {mode})"
        padded = tuple([n + m for n, m in zip(inner, margins, strict=True)])
        return s.view(Term(text, padded, dtype), shape).text

    def _reshape(self, shape: Shape, dtype: str, depth: int) -> str:
        s = self._scope
        whole = s.source(shape, dtype).shape
        flat = f"xp.reshape({self.value(whole, dtype, depth)}, (-1,))"
        # The libraries may lay a result out differently, so only one of them might make a view.
        return f"(xp.reshape({flat}[{s.slice(prod(whole), prod(shape))}], {shape}) + 1)"

    def _gather(self, shape: Shape, dtype: str, depth: int) -> str:
        s, (axis, n) = self._scope, self._axis(shape)
        if len(shape) == 1 and s.chance(0.5):
            source = s.source(shape, dtype)
            keys = ", ".join([self.indices(n, length) for length in source.shape])
            return cast(Term(f"{source.text}[{keys}]", shape, source.dtype), dtype)
        length = s.choice([n, s.between(1, n)])
        table, indices = (
            self.value(resized(shape, axis, length), dtype, depth),
            self.indices(n, length),
        )
        return s.choice([table + along(axis, indices), f"xp.take({table}, {indices}, axis={axis})"])

    def reduced(self, shape: Shape, dtype: str, axis: int | None, depth: int) -> str:
        """Return a reduction, which keeps its axis if it has one."""
        function = self._scope.choice(["sum", "sum", "sum", "max", "min", "argmax"])
        terms = self.value(shape, dtype, depth)
        options = "" if axis is None else f", axis={axis}, keepdims=True"
        if function == "sum":
            total = f"xp.sum({_summable(terms, dtype)}{options})"
            return _scaled(total, prod(shape) if axis is None else shape[axis], dtype)
        text = f"xp.{function}({terms}{options})"
        return cast(Term(text, (), "int64"), dtype) if function == "argmax" else text

    def _reduction(self, shape: Shape, dtype: str, depth: int) -> str:
        s = self._scope
        reduced = self.reduced(shape, dtype, s.choice([None, self._axis(shape)[0]]), depth)
        return self._combined(self.value(shape, dtype, 0), reduced, dtype)

    def _scan(self, shape: Shape, dtype: str, depth: int) -> str:
        (axis, n), terms = self._axis(shape), _summable(self.value(shape, dtype, depth), dtype)
        return _scaled(f"xp.cumulative_sum({terms}, axis={axis})", n, dtype)

    def _matmul(self, shape: Shape, dtype: str, depth: int) -> str:
        s, n = self._scope, shape[-1]
        k = min(s.choice([3, 5, 17]), n)
        left = self.value((*shape[:-1], k), dtype, depth)
        if len(shape) > 1 and k <= shape[-2] and s.chance(0.6):
            right = self.value((k, n), dtype, 0)
        else:
            right = s.before_loop("weights", s.data((k, n), dtype))
        return _scaled(f"({_summable(left, dtype)} @ {_summable(right, dtype)})", 9 * k, dtype)

    def _sort(self, shape: Shape, dtype: str, depth: int) -> str:
        (axis, _), keys = self._axis(shape), self.value(shape, dtype, depth)
        if self._scope.chance(0.7):
            return f"xp.sort({keys}, axis={axis})"
        order = f"xp.argsort({keys}, axis={axis}, stable=True)"
        return f"xp.take_along_axis({self.value(shape, dtype, 0)}, {order}, axis={axis})"
