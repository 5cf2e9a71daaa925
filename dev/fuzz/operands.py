"""Random pieces of a line: live arrays, views of them, scalars and index arrays."""

import random
from collections.abc import Sequence
from math import prod
from typing import Any, Final, cast

from dev.fuzz.data import Host

# One less, as many and one more than a vector, a warp, a work-group or a tile holds.
_BORDERS: Final = [n + d for n in (8, 16, 32, 64, 256, 1024, 4096, 2**15) for d in (-1, 0, 1)]
_SCALARS: Final = {
    "b": ["True", "False"],
    "i": ["0", "1", "2", "3", "7", "-1", "-5", "100"],
    "u": ["0", "1", "2", "3", "7", "100"],
    "f": ["0.0", "-0.0", "0.5", "2", "-1", "3.25", "1e-3", "1e30", "float('inf')", "float('nan')"],
    "c": ["0.5", "2", "1j", "(1.5-2j)"],
}


class NoOperandError(Exception):
    """No live array suits the line that is being written."""


class Operands:
    """Draws from the arrays that a program has made so far."""

    def __init__(
        self, seed: int, variables: dict[str, Any], dtypes: Sequence[str], most_elements: int
    ) -> None:
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.variables = variables
        self.most_elements = most_elements
        self.live: list[str] = []
        # With few dtypes and lengths in one program, its arrays fit together.
        self.dtypes = self.random.choices(dtypes, k=self.random.randint(1, 3))
        borders = [n for n in _BORDERS if n <= most_elements]
        self.lengths = [self.random.randint(2, 6), self.random.randint(1, 6), self.choice(borders)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def host(self, text: str) -> Host:
        """Return NumPy's side of a name, or of a view of one."""
        name = text.partition("[")[0]
        whole: Host = self.variables[name].host
        return whole if name == text else cast("Host", eval(text, {name: whole}))

    def shape(self) -> tuple[int, ...]:
        while True:
            shape = self.random.choices(self.lengths, k=self.choice([0, 1, 1, 1, 2, 2, 2, 2, 3, 4]))
            if prod(shape) <= self.most_elements:
                return tuple(shape)

    def data(self, shape: tuple[int, ...], dtype: object) -> str:
        return f"data({self.random.randrange(1000)}, {shape}, '{dtype}')"

    def array(self, kinds: str = "biufc", ndim: int = 0, *, writable: bool = False) -> str:
        """Return the name of a live array, most often a recent one."""
        hosts = {name: self.host(name) for name in self.live}
        fitting = [
            name
            for name, a in hosts.items()
            if a.dtype.kind in kinds and a.ndim >= ndim and (a.flags.writeable or not writable)
        ]
        if not fitting:
            raise NoOperandError
        return self.choice(fitting if self.chance(0.5) else fitting[-3:])

    def scalar(self, name: str) -> str:
        return self.choice(_SCALARS[self.host(name).dtype.kind if self.chance(0.9) else "i"])

    def axis(self, name: str) -> int:
        ndim = self.host(name).ndim
        return self.random.randrange(-ndim, ndim)

    def slice(self, length: int, count: int) -> str:
        """Return a slice that takes `count` of `length` elements."""
        if count == 0:
            return "0:0"
        step = self.choice([s for s in (1, 1, 1, 2, 3) if (count - 1) * s < length])
        first = self.random.randrange(length - (count - 1) * step)
        last = first + (count - 1) * step
        if self.chance(0.7):
            return f"{first}:{last + 1}:{step}"
        return f"{last}:{first - 1 if first else ''}:{-step}"

    def part(self, name: str) -> str:
        """Return a view of `name`, most often of nearly all of it."""
        keys = []
        for n in self.host(name).shape:
            count = self.choice([n, n, n, n, max(n - 1, 1), max(n - 2, 1), (n + 1) // 2])
            keys.append(self.slice(n, 0 if self.chance(0.01) else min(count, n)))
        return f"{name}[{', '.join([*keys, '...'])}]"

    def fitting(self, shape: tuple[int, ...], kinds: str = "biufc", name: str = "") -> str:
        """Return a view that broadcasts to `shape`, of `name` if it is given."""
        name = name or self.array(kinds)
        a = self.host(name)
        if not a.size:
            raise NoOperandError
        if a.ndim >= 2 and self.chance(0.3):
            name, a = f"{name}.mT", a.mT
        extra = max(a.ndim - len(shape), 0)
        keys = [str(self.random.randrange(n)) for n in a.shape[:extra]]
        for n, wanted in zip(a.shape[extra:], shape[len(shape) - a.ndim + extra :], strict=True):
            keys.append(self.slice(n, wanted if wanted <= n else 1))
        return f"{name}[{', '.join([*keys, '...'])}]"

    def indices(self, length: int, count: int) -> str:
        """Return up to `count` indices for an axis, often computed from a live array."""
        if not length:
            raise NoOperandError
        source = f"xp.asarray({self.data((count,), 'int64')}) * 37"
        if self.chance(0.5):
            source = f"xp.astype(xp.reshape({self.array('biuf')}, (-1,))[:{count}], xp.int64)"
        return f"({source} % {2 * length} - {length})"

    def mask(self, shape: tuple[int, ...]) -> str:
        return f"xp.broadcast_to({self.fitting(shape, 'biuf')} > 0, {shape})"

    def advanced_key(self, name: str) -> str:
        shape = self.host(name).shape
        if not shape or self.chance(0.4):
            start = self.choice([0, 0, self.random.randint(0, max(len(shape) - 1, 0))])
            stop = self.choice([len(shape), min(start + 1, len(shape))])
            return ":, " * start + self.mask(shape[start:stop])
        axis = self.random.randrange(len(shape))
        count = self.choice([1, (shape[axis] + 1) // 2, shape[axis], shape[axis] + 1])
        keys = [":"] * axis + [self.indices(shape[axis], count)]
        if axis + 1 < len(shape) and self.chance(0.3):
            keys += [*["..."] * self.chance(0.3), f"xp.arange({count}) % {min(shape[axis + 1 :])}"]
        return ", ".join(keys)
