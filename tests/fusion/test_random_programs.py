"""Random programs of views, writes and reads give the same values in NumPy and in clxp.

Each line runs in both libraries as it is generated. The data are integers, so equality is exact.
"""

import math
import random

import numpy as np
import pytest

import clxp as xp
from tests.support import check

DTYPES = ["xp.int8", "xp.int32", "xp.int32", "xp.int64", "xp.int64"]


class Program:
    def __init__(self, seed, side, max_ndim):
        self.random = random.Random(seed)
        self.choice = self.random.choice
        self.side, self.max_ndim = side, max_ndim
        self.lines, self.live = [], []
        # Whether reshape copies depends on strides, which the two libraries need to agree on only
        # for new C-ordered arrays and their views.
        self.known_strides = set()
        self.host = {"xp": np, "data": self.data}
        self.device = {"xp": xp, "data": self.data}

    @staticmethod
    def data(seed, shape):
        return np.random.default_rng(seed).integers(-99, 99, shape)

    def run(self, line, in_numpy=None):
        self.lines.append(line)
        with np.errstate(all="ignore"):
            exec(in_numpy or line, self.host)
        exec(line, self.device)

    def define(self, expression, known_strides=False):
        name = f"v{len(self.lines)}"
        self.run(f"{name} = {expression}", f"{name} = xp.asarray({expression})")
        self.live.append(name)
        if known_strides:
            self.known_strides.add(name)

    def pick(self):
        name = self.choice(self.live if self.random.random() < 0.5 else self.live[-3:])
        return name, self.host[name]

    def slice_of(self, length, count):
        """Return the text of a slice that takes `count` of `length` elements."""
        if count == 0:
            return "0:0"
        step = self.choice([s for s in (1, 1, 1, 2, 3) if (count - 1) * s < length])
        first = self.random.randrange(length - (count - 1) * step)
        last = first + (count - 1) * step
        if self.random.random() < 0.7:
            return f"{first}:{last + 1}:{step}"
        return f"{last}:{first - 1 if first else ''}:{-step}"

    def part(self, name):
        """Return a view of `name`, most often of nearly all of it."""
        keys = []
        for n in self.host[name].shape:
            count = self.choice([n, n, n, n, max(n - 1, 1), max(n - 2, 1), (n + 1) // 2])
            keys.append(self.slice_of(n, 0 if self.random.random() < 0.01 else min(count, n)))
        return f"{name}[{', '.join([*keys, '...'])}]"

    def operand(self, shape, name=None):
        """Return a view of a live array that broadcasts to `shape`."""
        name = name or self.pick()[0]
        a = self.host[name]
        if a.size == 0:
            return "xp.ones((), dtype=xp.int8)"
        if a.ndim >= 2 and self.random.random() < 0.3:
            name, a = f"{name}.mT", a.mT
        extra = max(a.ndim - len(shape), 0)
        keys = [str(self.random.randrange(n)) for n in a.shape[:extra]]
        for n, wanted in zip(a.shape[extra:], shape[len(shape) - a.ndim + extra :], strict=True):
            keys.append(self.slice_of(n, wanted if wanted <= n else 1))
        return f"{name}[{', '.join([*keys, '...'])}]"

    def expression(self, first, shape):
        second, third, k = self.operand(shape), self.operand(shape), self.random.randint(-9, 9)
        return self.choice(
            [
                f"{first} {self.choice('+-*^')} {second}",
                f"{first} {self.choice('+-*^')} {second}",
                f"{first} {self.choice(['+', '*', '//', '%'])} {k}",
                f"{k} - {first}",
                f"{first} * {second} + {third}",
                f"xp.where({first} > {second}, {third}, {first})",
                f"xp.maximum(-{first}, {second})",
                f"xp.astype({first}, {self.choice(DTYPES)})",
            ]
        )

    def create(self):
        shape = (self.side,) * self.choice([1, 2, 2, self.max_ndim])
        size, dtype, k = math.prod(shape), self.choice(DTYPES), self.random.randint(-9, 9)
        options = [
            *[f"xp.asarray(data({len(self.lines)}, {shape}), dtype={dtype})"] * 3,
            f"xp.full({shape}, {k}, dtype={dtype})",
            f"xp.zeros({shape}, dtype={dtype})",
            f"xp.reshape(xp.arange({k}, {k + size}), {shape})",
            f"xp.eye({self.side}, k={k % 3 - 1}, dtype={dtype})",
        ]
        self.define(self.choice(options), known_strides=True)

    def view(self):
        name, a = self.pick()
        known = name in self.known_strides
        options = [self.part(name), self.part(name), f"xp.reshape({name}, (-1,), copy=True)"]
        if known:
            options += [f"xp.reshape({name}, (-1,))", f"xp.reshape({name}, {a.shape[::-1]})"]
        if a.ndim < 4 and a.size < 1000:
            options += [f"{name}[None, ...]", f"xp.broadcast_to({name}, {(2, *a.shape)})"]
        if a.ndim:
            axes = tuple(self.random.sample(range(a.ndim), a.ndim))
            options += [f"xp.permute_dims({name}, {axes})", f"xp.flip({name}, axis={axes[0]})"]
        if a.ndim and a.size:
            i = self.random.randrange(len(a))
            options += [f"{name}[{i}, ...]", f"{name}[{i}]"]
        self.define(self.choice(options), known)

    def compute(self):
        name, a = self.pick()
        options = [self.expression(name, a.shape)] * 6 + [f"xp.asarray({name}, copy=True)"]
        if a.ndim >= 2:
            options.append(f"xp.tril({name}, k={self.random.randint(-1, 1)})")
        self.define(self.choice(options))

    def reduce(self):
        name, a = self.pick()
        function = self.choice(["sum", "sum", "max", "argmin"]) if a.size else "sum"
        axis = self.choice([None, *range(a.ndim)])
        source = self.choice([name, f"{name} - {self.operand(a.shape)}"])
        self.define(f"xp.{function}({source}, axis={axis}, keepdims={self.choice([True, False])})")

    def write(self):
        name, a = self.pick()
        if not a.flags.writeable:
            return
        target = self.choice([self.part(name), f"{name}[...]"])
        shape = eval(target, self.host).shape
        source = self.operand(shape, self.choice([name, None]))
        kind = self.choice(["assign", "expression", "scalar", "operator", "operator", "out", "sum"])
        # NumPy's side computes the whole value first, which is what an overlap must amount to.
        if kind == "operator":
            symbol = self.choice("+-*^")
            line, value = f"{target} {symbol}= {source}", f"{target} {symbol} {source}"
            if target == f"{name}[...]":
                line = f"{name} {symbol}= {source}"
        elif kind == "out":
            other = self.operand(shape)
            line, value = f"xp.subtract({source}, {other}, out={target})", f"{source} - {other}"
        elif kind == "sum" and a.ndim >= 2 and a.size and a.dtype == np.int64:
            target, value = f"{name}[0, ...]", f"xp.sum({name}, axis=0)"
            line = f"xp.sum({name}, axis=0, out={target})"
        else:
            value = {"expression": self.expression(source, shape), "scalar": "7"}.get(kind, source)
            line = f"{target} = {value}"
        self.run(line, f"{target} = xp.array({value})")

    def indices(self, length):
        """Return an index vector for an axis, often computed from a live array, and its size."""
        name, a = self.pick()
        count = self.choice([1, (length + 1) // 2, length, length + 1])
        if a.size and self.random.random() < 0.6:
            source = f"xp.astype(xp.reshape({name}, (-1,))[:{count}], xp.int64)"
            count = min(count, a.size)
        else:
            source = f"xp.asarray(data({len(self.lines)}, {count}) * 7)"
        return f"{source} % {2 * length} - {length}", count

    def mask(self, name):
        """Return a key with a mask on all, the leading or the trailing axes of `name`."""
        shape = self.host[name].shape
        start = self.choice([0, 0, self.random.randint(0, max(len(shape) - 1, 0))])
        stop = self.choice([len(shape), min(start + 1, len(shape))])
        source = self.operand(shape[start:stop], self.choice([name, None]))
        mask = f"xp.broadcast_to({source} % 3 > 0, {shape[start:stop]})"
        return ":, " * start + mask

    def advanced_key(self, name):
        a = self.host[name]
        if not (a.ndim and a.size) or self.random.random() < 0.4:
            return self.mask(name)
        axis = self.random.randrange(a.ndim)
        indices, count = self.indices(a.shape[axis])
        if axis + 1 < a.ndim and self.random.random() < 0.3:
            indices += f", xp.arange({count}) % {a.shape[axis + 1]}"
        return ":, " * axis + indices

    def gather(self):
        name = self.pick()[0]
        self.define(f"{self.choice([name, f'({name} + 1)'])}[{self.advanced_key(name)}]")

    def scatter(self):
        name, a = self.pick()
        if not a.flags.writeable:
            return
        target = f"{name}[{self.advanced_key(name)}]"
        shape = eval(target, self.host).shape
        source = self.operand(shape, self.choice([name, None]))
        value = self.choice(["7", source, source, f"{source} + 1", None])
        line = f"{target} = {value}" if value else f"{target} -= {source}"
        self.run(line, f"{target} = xp.array({value or f'{target} - {source}'})")

    def rearrange(self):
        name, a = self.pick()
        source, k = self.choice([name, f"{name} - {self.operand(a.shape)}"]), self.side // 2
        if not a.ndim:
            self.define(f"xp.stack([{source}, {name}])")
            return
        axis = self.random.randrange(a.ndim)
        options = [
            f"xp.cumulative_sum({source}, axis={axis})",
            f"xp.cumulative_sum({source}, axis={axis}, include_initial=True)",
            f"xp.cumulative_prod({source} | 1, axis={axis})",
            f"xp.roll({source}, {self.random.randint(-k, k)}, axis={self.choice([axis, None])})",
        ]
        if a.size <= self.side**self.max_ndim:
            other = f"xp.broadcast_to({self.operand(a.shape)}, {a.shape})"
            options += [f"xp.concat([{source}, {other}], axis={axis})"] * 2
        self.define(self.choice(options))

    def drop(self):
        if len(self.live) > 2:
            self.run(f"del {self.live.pop(self.random.randrange(len(self.live)))}")

    def read(self, name=None):
        name = name or self.pick()[0]
        self.lines.append(f"xp.asnumpy({name})")
        check(self.device[name], self.host[name])

    def play(self, steps):
        actions = [self.create, self.view, self.compute, self.reduce, self.write, self.drop]
        actions += [self.gather, self.scatter, self.rearrange]
        weights = [1, 4, 5, 1.5, 5, 2.5, 1.5, 2, 2, self.choice([0, 1, 3])]
        try:
            self.create()
            self.create()
            for action in self.random.choices([*actions, self.read], weights, k=steps):
                action()
            for name in self.random.sample(self.live, len(self.live)):
                self.read(name)
        except Exception as error:
            error.add_note("The program, up to the line that failed:\n" + "\n".join(self.lines))
            raise


@pytest.mark.parametrize("seed", range(300))
def test_small_arrays(device_with, seed):
    with xp.use_device(device_with(CLXP_FUSION="auto")):
        Program(seed, side=3 + seed % 4, max_ndim=3).play(steps=40)


@pytest.mark.parametrize("seed", range(1000, 1005))
def test_small_arrays_on_the_default_device(seed):
    Program(seed, side=19, max_ndim=3).play(steps=30)


@pytest.mark.parametrize("seed", range(2000, 2004))
def test_large_arrays(seed):
    """Many work-groups run, so a write that races with a read of the same storage shows."""
    Program(seed, side=401, max_ndim=2).play(steps=25)
