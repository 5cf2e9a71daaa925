"""The random statements of a step."""

from collections.abc import Callable

from dev.fuzz.loops.scope import Scope, Term, along, resized
from dev.fuzz.loops.values import Values, cast, is_float


class Statements:
    """Each returns its lines, and adds to the scope what it needs before and after the loop."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._values = scope, Values(scope)
        self._weights: dict[Callable[[], str], float] = {
            **{self._partial_write: 7, self._walls: 2, self._point: 1.5, self._shift: 1.5},
            **{self._whole_write: 3, self._together: 1, self._swap: 1.5, self._masked: 1.5},
            **{self._scatter: 1, self._recurrence: 0.8, self._growing: 0.3, self._trace: 1},
            **{self._held: 1.5, self._append: 1, self._delay: 0.5, self._dropped: 0.5},
            **{self._rounded: 0.5, self._outliving: 3},
        }

    def any(self) -> str:
        return self._scope.random.choices(list(self._weights), list(self._weights.values()))[0]()

    def _like(self, term: Term, depth: int | None = None) -> str:
        return self._values.value(term.shape, term.dtype, depth)

    def _write(self, target: Term) -> str:
        s, dtype = self._scope, target.dtype
        if s.chance(0.2):
            dtype = s.choice([v.dtype for v in s.variables if v.dtype[0] == dtype[0]])
        value = self._values.value(target.shape, dtype)
        small = f"{value} * 0.1" if is_float(dtype) else value
        options = [f"{target.text} = {value}"] * 3 + [
            f"{target.text} {s.choice('+-')}= {small}"
        ] * 2
        if target.shape:
            first, function = s.choice([target.text, value]), s.choice(["add", "subtract"])
            options.append(f"xp.{function}({first}, {self._like(target, 0)}, out={target.text})")
        return s.choice(options)

    def _partial_write(self) -> str:
        return self._write(self._scope.region(self._scope.variable()))

    def _walls(self) -> str:
        s, field, lines = self._scope, self._scope.variable(), []
        for axis, n in enumerate(field.shape):
            for wall, near in s.random.sample([(0, 1 % n), (-1, -2 % n)], s.between(1, 2)):
                inner = field.text + along(axis, str(s.choice([near, near, -1 - near])))
                value = s.choice([self._values.scalar(field.dtype), inner, inner, f"1 - {inner}"])
                lines.append(f"{field.text}{along(axis, str(wall))} = {value}")
        return "\n".join(s.random.sample(lines, len(lines)))

    def _point(self) -> str:
        s = self._scope
        target = s.region(s.variable(), ["point", "point", "wall"])
        value = s.choice(
            [self._values.scalar(target.dtype), self._values.value((), target.dtype, 0)]
        )
        return f"{target.text} {s.choice(['=', '+='])} {value}"

    def _shift(self) -> str:
        s, field = self._scope, self._scope.variable()
        target = s.region(field)
        return f"{target.text} {s.choice(['=', '=', '-='])} {s.view(field, target.shape).text}"

    def _whole_write(self) -> str:
        s, field = self._scope, self._scope.variable()
        if s.chance(0.6):
            return f"{field.text} = {self._like(field)}"
        if s.chance(0.5):
            return f"{field.text} -= {self._like(field)}"
        return self._write(field._replace(text=f"{field.text}[...]"))

    def _together(self) -> str:
        """Compute two new values before either is assigned."""
        s = self._scope
        targets = s.random.sample(s.variables, 2)
        if s.chance(0.5):
            targets = [s.region(target, ["interior"]) for target in targets]
        return f"{', '.join([t.text for t in targets])} = {', '.join(map(self._like, targets))}"

    def _swap(self) -> str:
        s, field = self._scope, self._scope.variable()
        a, twins = field.text, [v.text for v in s.variables if v != field and v[1:] == field[1:]]
        if not twins:
            return s.choice([f"{a} = {a}.copy()", f"{a} = {a}[::-1]"])
        b = s.choice(twins)
        options = [f"{a}, {b} = {b}, {a}", f"{a}, {b} = {self._like(field)}, {a}"] * 2
        return s.choice([*options, f"{a} = {b}.copy()", f"{a}[...] = {b}", f"{a} = {b}"])

    def _masked(self) -> str:
        s, field = self._scope, self._scope.variable()
        if s.chance(0.3) and (part := s.region(field)).shape:
            field = part
        mask, shape = s.name("m"), field.shape[: s.choice([1, 4, 4, 4])]
        target, other = f"{field.text}[{mask}]", f"{self._like(field, s.between(0, 1))}[{mask}]"
        options = [f"{target} *= {-0.7 if is_float(field.dtype) else 3}", f"{target} = {other}"]
        options += [f"{target} = {self._values.scalar(field.dtype)}", f"{target} -= {other}"]
        return f"{mask} = {self._values.mask(shape, field.dtype)}\n{s.choice(options)}"

    def _scatter(self) -> str:
        s, field = self._scope, self._scope.variable()
        axis, n = s.choice(list(enumerate(field.shape)))
        count = s.choice([min(n, 3), s.between(1, n), n])
        if s.chance(0.3):
            keys = ", ".join([self._values.indices(count, length) for length in field.shape])
            target = Term(f"{field.text}[{keys}]", (count,), field.dtype)
        else:
            key = along(axis, self._values.indices(count, n))
            target = Term(field.text + key, resized(field.shape, axis, count), field.dtype)
        value = self._like(target, s.between(0, 1))
        value = s.choice([value, value, self._values.scalar(field.dtype)])
        return f"{target.text} {s.choice(['=', '=', '+='])} {value}"

    def _recurrence(self) -> str:
        s, field = self._scope, self._scope.variable()
        axis, n = s.choice(list(enumerate(field.shape)))
        row, before = (field.text + along(axis, key) for key in (f"i % {n}", f"i % {n} - 1"))
        other = self._values.value(resized(field.shape, axis), field.dtype, s.between(0, 1))
        return f"{row} = {before} * {0.6 if is_float(field.dtype) else 3} + {other}"

    def _growing(self) -> str:
        """Write a part whose size changes with the step, and is sometimes 0 or 1."""
        s, field = self._scope, self._scope.variable()
        axis, n = s.choice(list(enumerate(field.shape)))
        key = along(axis, s.choice([f":i % {n + 1}", f"i % {n + 1}:"]))
        return (
            f"{field.text}{key} {s.choice(['=', '-='])} {self._like(field, s.between(0, 1))}{key}"
        )

    def _trace(self) -> str:
        s, field = self._scope, self._scope.variable()
        probe = s.region(field, ["point", "point", "wall"])
        if s.chance(0.3):
            probe = Term(self._values.reduced(field.shape, field.dtype, None, 0), (), field.dtype)
        name = s.before_loop(
            "trace", f"xp.zeros({(s.steps, *probe.shape)}, dtype=xp.{field.dtype})"
        )
        s.ending.append(f"read({name})")
        return f"{name}[i] = {probe.text}"

    def _view_or_value(self) -> Term:
        s, field = self._scope, self._scope.variable()
        part = s.region(field)
        part = part if part.shape and s.chance(0.7) else field
        return part if s.chance(0.35) else part._replace(text=self._like(part))

    def temporary(self) -> str:
        """Define a variable for the statements that follow. It must run at every step."""
        term, name = self._view_or_value(), self._scope.name("t")
        self._scope.variables.append(term._replace(text=name))
        return f"{name} = {term.text}"

    def _held(self) -> str:
        """Renew, now and then, a view or a value that is kept from step to step."""
        s, term = self._scope, self._view_or_value()
        name = s.before_loop("held", s.data(term.shape, term.dtype))
        s.variables.append(term._replace(text=name))
        when = s.choice([f"i == {s.between(0, s.steps // 2)}", f"i % {s.between(2, 9)} == 0"])
        return f"if {when}:\n    {name} = {term.text}"

    def _append(self) -> str:
        s, field = self._scope, self._scope.variable()
        name, point = s.before_loop("kept", "[]"), s.region(field, ["point", "wall"]).text
        total = self._values.reduced(field.shape, field.dtype, None, s.between(0, 1))
        each = f"for x in {name}{s.choice(['', '[::-1]', '[::3]'])}:\n    read(x)"
        s.ending.append(s.choice([each, f"if {name}:\n    read(xp.stack({name}))"]))
        kept = s.choice([self._view_or_value().text, f"{field.text}.copy()", point, total])
        return f"{name}.append({kept})"

    def _delay(self) -> str:
        """Use a value some steps after it was computed."""
        s = self._scope
        target = s.region(s.variable())
        start = f"[{s.data(target.shape, target.dtype)} for _ in range({s.between(1, 5)})]"
        name = s.before_loop("queue", start)
        return f"{name}.append({self._like(target)})\n{target.text} = {name}.pop(0)"

    def _outliving(self) -> str:
        """Compute a value, overwrite its operand, and only then use it."""
        s, name = self._scope, self._scope.name("early")
        target = s.region(s.variable())
        field = s.source(target.shape, target.dtype)
        value = f"{cast(s.view(field, target.shape), target.dtype)} - {self._like(target, 0)}"
        write = s.choice([self._write(s.region(field)), f"{field.text} += 1"])
        use = f"{name} * 0.3" if is_float(target.dtype) else name
        return f"{name} = {value}\n{write}\n{target.text} {s.choice(['=', '+='])} {use}"

    def _dropped(self) -> str:
        return self._scope.choice(["", "_ = "]) + self._view_or_value().text

    def _rounded(self) -> str:
        """Keep a result that NumPy may round otherwise, but no mode of clxp may."""
        s, field = self._scope, self._scope.variable()
        dtype = field.dtype if is_float(field.dtype) else "float32"
        x = cast(field._replace(text=self._like(field, s.between(0, 1))), dtype)
        axis, name = s.random.randrange(len(field.shape)), s.before_loop("rounded", "[]")
        function = s.choice(["sum", "mean", "var", "cumulative_sum", "fft.rfft"])
        s.ending.append(f"for x in {name}:\n    read(x, exact=False)")
        return f"{name}.append(xp.{function}({x}, axis={axis}))"

    def read(self) -> str:
        s, field = self._scope, self._scope.variable()
        point = s.region(field, ["point"]).text
        total = self._values.reduced(field.shape, field.dtype, None, 0)
        return (
            f"read({s.choice([field.text, s.region(field).text, point, f'{point}.item()', total])})"
        )
