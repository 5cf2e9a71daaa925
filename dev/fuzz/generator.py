"""Writing a program line by line. Each line runs on pairs at once, so the next knows its shapes."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import clxp
from dev.fuzz import expressions
from dev.fuzz.operands import NoOperandError, Operands
from dev.fuzz.pairs import InvalidError
from dev.fuzz.session import Session


class Generator:
    def __init__(
        self, session: Session, seed: int, dtypes: Sequence[str], most_elements: int
    ) -> None:
        self.lines: list[str] = []
        self._session = session
        self._operands = Operands(seed, session.variables, dtypes, most_elements)
        self._exports: list[str] = []

    def _run(self, line: str) -> None:
        self.lines.append(line)
        try:
            self._session.run(line)
        except InvalidError:
            self.lines.pop()
            raise

    def _define(self, chapter: Callable[[Operands], str]) -> None:
        o, name = self._operands, f"v{len(self.lines)}"
        self._run(f"{name} = {chapter(o)}")
        if o.host(name).size <= 4 * o.most_elements and o.host(name).ndim <= 5:
            o.live.append(name)

    def _write(self) -> None:
        o = self._operands
        name = o.array(writable=True)
        target = o.choice([o.part(name), o.part(name), f"{name}[...]"])
        a = o.host(target)
        kinds = "biufc" if a.dtype.kind == "c" else "biuf"
        # Half of the sources overlap their target.
        source = o.fitting(a.shape, kinds, o.choice([name, ""]))
        function, _ = o.choice([pair for pair in expressions.BINARY if a.dtype.kind in pair[1]])
        symbol, scalar = o.choice("+-*"), o.scalar(name)
        options = [
            f"{target} = {source}",
            f"{target} = {scalar}",
            f"{target} = {source} {symbol} {o.fitting(a.shape, kinds)}",
            f"{target} {symbol}= {source}",
            f"{name} {symbol}= {o.choice([scalar, o.fitting(o.host(name).shape, kinds)])}",
            f"xp.{function}({target}, {o.fitting(a.shape, a.dtype.kind)}, out={target})",
        ]
        if a.ndim and a.size:
            index = tuple([o.random.randrange(n) for n in a.shape])
            options += [f"{target}[{index}] = {o.choice([scalar, o.fitting((), kinds)])}"]
            options += [f"xp.sum({target}, axis=0, out={target}[0, ...])"]
        self._run(o.choice(options))

    def _scatter(self) -> None:
        o = self._operands
        name = o.array(writable=True)
        a, target = o.host(name), f"{name}[{o.advanced_key(name)}]"
        shape = eval(target, self._session.variables).host.shape
        source, values = o.fitting(shape, name=o.choice([name, ""])), o.fitting((3,), name=name)
        options = [f"{target} = {value}" for value in (o.scalar(name), source, f"{source} * 2")]
        options += [f"{target} += {source}", f"xp.place({name}, {o.mask(a.shape)}, {values})"]
        options += [f"xp.put({name}, {o.indices(a.size, 3)}, {values})"]
        self._run(o.choice(options))

    def _export(self) -> None:
        o, number = self._operands, len(self.lines)
        name = o.array()
        if clxp.default_device().kind == "cpu" and o.host(name).size and o.chance(0.5):
            self._run(f"h{number} = export({name})")
        else:
            self._run(f"m{number} = {name}.map_to_host(); h{number} = m{number}.__enter__()")
        self._exports.append(f"h{number}")

    def _use_export(self) -> None:
        o = self._operands
        if not self._exports:
            raise NoOperandError
        name = o.choice(self._exports)
        a, mapping = o.host(name), f"m{name[1:]}"
        if o.chance(0.7):
            self._run(o.choice([f"read({name})", f"{name}[...] = {o.data(a.shape, a.dtype)}"]))
            return
        self._exports.remove(name)
        is_mapped = mapping in self._session.variables
        self._run(f"del {name}" + f"; {mapping}.__exit__(None, None, None)" * is_mapped)

    def _drop(self) -> None:
        live = self._operands.live
        if len(live) > 2:
            self._run(f"del {live.pop(self._operands.random.randrange(len(live)))}")

    def _read(self) -> None:
        self._run(f"read({self._operands.array()})")

    def write_program(self) -> None:
        o = self._operands
        actions: dict[Callable[[], None], float] = {
            partial(self._define, chapter): weight
            for chapter, weight in expressions.CHAPTERS.items()
        }
        actions |= {self._write: 5, self._scatter: 1.5, self._drop: 2.5}
        actions |= {self._export: 0.4, self._use_export: 1.2, self._read: o.choice([0, 1, 3])}
        while len(o.live) < 2:
            self._define(expressions.creation)
        steps = o.choice([3, 4, 5, 6, 8, 10, 12, 24])
        for action in o.random.choices(list(actions), list(actions.values()), k=steps):
            with suppress(InvalidError, NoOperandError):
                action()
        for name in o.random.sample(o.live + self._exports, len(o.live + self._exports)):
            self._run(f"read({name})")
