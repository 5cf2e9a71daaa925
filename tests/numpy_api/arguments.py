"""Generators of arguments. Each takes the `Draw` of a call; a list stands for any of its items."""

import io
import math
from dataclasses import dataclass

import numpy as np

from tests.support import DTYPES, INF, LAYOUTS, NAN

ALL_DTYPES = [*DTYPES, np.dtype("float16")]
# Each further dtype costs every function its compiles, so the first draws take these.
FIRST_DTYPES = [np.dtype(name) for name in ("float32", "int64", "bool", "uint8", "complex64")]


@dataclass
class Operand:
    """An array to be made on each side: in a layout, "pending", "read-only", "list" or "numpy"."""

    values: np.ndarray
    form: str

    def __repr__(self):
        a = self.values
        return f"<{a.dtype}{list(a.shape)} {self.form} {a.tolist() if a.size else ''}>"


class Draw:
    """The random choices of one call. `x` is the first array, to which the others are fitted."""

    def __init__(self, rng, plain):
        self.rng, self.plain = rng, plain
        self.x, self.chosen, self.has_long_axis = None, {}, False

    def __call__(self, kind):
        if isinstance(kind, list):
            return self(self.pick(kind))
        return kind(self) if callable(kind) else kind

    def pick(self, items):
        return items[self.int(0, len(items) - 1)]

    def int(self, low, high):
        return int(self.rng.integers(low, max(low, high), endpoint=True))

    def chance(self, p):
        return self.rng.random() < p

    def dtype(self, kinds):
        if self.x is not None and self.x.dtype.kind in kinds and (self.plain or self.chance(0.6)):
            return self.x.dtype
        if self.plain:
            return next(dtype for dtype in FIRST_DTYPES if dtype.kind in kinds)
        kind = self.pick(kinds)
        return self.pick([dtype for dtype in ALL_DTYPES if dtype.kind == kind])

    def length(self):
        if not self.plain and not self.has_long_axis and self.chance(0.03):
            self.has_long_axis = True
            return self.int(6, 36)
        return 0 if self.chance(0.06) else self.int(1, 5)

    def shape(self, low=0, high=3):
        return tuple(self.length() for _ in range(self.int(low, high)))

    def values(self, shape, dtype, finite=False):
        """Return small numbers that have ties and exact sums, or all that a byte can hold."""
        if dtype.kind == "b":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype.kind in "iu":
            wide = dtype.itemsize == 1 and not finite and self.chance(0.3)
            low, high = (-128, 128) if wide else (-4 * (dtype.kind == "i"), 7)
            return np.asarray(self.rng.integers(low, high, shape)).astype(dtype)
        a = np.array(self.rng.integers(-12, 13, shape) / 4, dtype)
        if dtype.kind == "c":
            a.imag = self.rng.integers(-12, 13, shape) / 4
        if not finite and self.chance(0.3):
            odd = self.pick([[NAN], [NAN], [INF, -INF], [NAN, INF, -INF, -0.0]])
            np.copyto(a, self.rng.choice(odd, shape), where=self.rng.random(shape) < 0.3)
        return a

    def operand(self, values, host=True):
        values = np.asarray(values)
        self.x = values if self.x is None else self.x
        # An empty list has no dtype, and keeps only one axis.
        on_host = host and not self.plain and (values.size or values.ndim == 1) and self.chance(0.1)
        forms = LAYOUTS if self.plain else [*LAYOUTS, "C", "pending", "read-only"]
        return Operand(values, self.pick(["list", "numpy"] if on_host else forms))

    @property
    def extent(self):
        """The length of the axis that the call works along, with no `axis` that of all of `x`."""
        axis = self.chosen.get("axis")
        fits = isinstance(axis, int) and -self.x.ndim <= axis < self.x.ndim
        return self.x.shape[axis] if fits else self.x.size


@dataclass
class Call:
    required: tuple
    options: dict

    def draw(self, d):
        """Return the arguments and some of the options. `axis` is drawn as soon as there is `x`."""
        names = [name for name in self.options if d.chance(0.7 if name == "axis" else 0.3)]
        args = []
        for kind in self.required:
            args.append(d(kind))
            if "axis" in names and "axis" not in d.chosen and d.x is not None:
                d.chosen["axis"] = d(self.options["axis"])
        options = {n: d.chosen[n] if n in d.chosen else d(self.options[n]) for n in names}
        together = options.pop("more", {})
        return args, options | together


def call(*required, **options):
    return Call(required, options)


def more(**options):
    """Options that go together. A call takes them as `more=`."""
    return lambda d: {name: d(kind) for name, kind in options.items()}


def just(*values):
    """One of `values` as it is, even if it is a list or a function."""
    return lambda d: d.pick(values)


def several(kind, low=1, high=3, as_type=list):
    return lambda d: as_type(d(kind) for _ in range(d.int(low, high)))


def pair(*kinds):
    return lambda d: tuple(map(d, kinds))


def between(low, high):
    return lambda d: d.int(low, high)


def rank(low, high):
    return lambda d: d.shape(low, high)


def array(shape=rank(0, 3), kinds="fffiubc", *, finite=False, host=True, then=lambda a: a):  # noqa: B008
    return lambda d: d.operand(then(d.values(d(shape), d.dtype(kinds), finite)), host)


def indices(shape, length=lambda d: d.extent, *, negative=True, stray=0.05):
    def draw(d):
        n = d(length) + 3 * d.chance(stray)
        dtype = "i8" if d.plain else d.pick(["i8", "i8", "i4", "i1", "u1"])
        low = -n if negative and dtype != "u1" else 0
        return d.operand(np.asarray(d.rng.integers(low, max(n, 1), d(shape))).astype(dtype))

    return draw


# Shapes


def same(d):
    return d.shape() if d.x is None else d.x.shape


def within(d):
    """A shape that broadcasts to that of `x`."""
    return tuple(1 if d.chance(0.2) else n for n in d.x.shape[d.pick([0, 0, 1, 3]) :])


def around(d):
    """A shape to which `x` broadcasts."""
    return d.shape(0, 1) + tuple(d.length() if n == 1 else n for n in d.x.shape)


def along(d):
    return (d.extent,)


def leading(d):
    return d.x.shape[:1]


def trailing(d):
    return d.x.shape[-1:]


def square(d):
    return (*d.shape(0, 1), *[d.length()] * 2)


def one_square(d):
    return (d.length(),) * 2


def right_factor(d):
    return (*d.x.shape[-1:], *d.shape(0, 1))


def reshaped(d):
    shape = [int(n) for n in d.rng.permutation([*d.x.shape, *[1] * d.int(0, 1)])]
    if len(shape) > 1 and d.chance(0.5):
        shape[:2] = [d.pick([-1, shape[0] * shape[1]])]
    return d.pick([tuple(shape), tuple(shape), shape, math.prod(d.x.shape), -1])


# Axes


def axis(d):
    n = d.x.ndim if d.x is not None else 1
    return d.int(-n, n - 1) if d.chance(0.97) else n


def permutation(d):
    return tuple(int(k) - d.x.ndim * d.chance(0.3) for k in d.rng.permutation(d.x.ndim))


def some_axes(d):
    return permutation(d)[: d.int(0, 3)]


def two_axes(d):
    return permutation(d)[:2]


def dtype(d):
    """A dtype that holds the kind of `x`: a cast of NaN or of -1.5 to an integer has no value."""
    kinds = "biufc" if d.x is None else {"f": "ffc", "c": "c"}.get(d.x.dtype.kind, "iuffc")
    return d.dtype(kinds)


def any_dtype(d):
    return d.pick(ALL_DTYPES)


def text(*lines):
    return just(*[Text(line) for line in lines])


class Text(str):
    """What each side gets as a file of its own."""

    def open(self):
        return io.StringIO(self)


def key(d):
    """An index into `x`: integers, slices, new axes, integer arrays and masks."""
    parts, count = [], d.length()
    for n in d.x.shape[: d.int(0, 3)]:
        bound = [None, between(-6, 6)]
        kinds = [between(-n, n - 1), slice(None), slice(d(bound), d(bound), d([None, 2, -1]))]
        parts += [None] * d.chance(0.1)
        parts.append(d([*kinds, indices((count,), n), array((n,), "b")]))
    return (*parts, *[...] * d.chance(0.2))


def dominant(a):
    """Return square matrices that are far from singular."""
    return a if a.dtype == bool else (a + 40 * np.eye(*a.shape[-2:])).astype(a.dtype)


def hermitian(a):
    return dominant(a + a.conj().swapaxes(-1, -2))


def increasing(a):
    return np.cumsum(abs(a) + 1, dtype=a.dtype)


OUT = "an array of the result's shape"
flag = [False, True]
small, count, offset = between(0, 5), between(1, 3), between(-3, 3)
real_number = [offset, 0.5, -1.25, 2.0]
number = [real_number, real_number, True, NAN, INF, 1.5j, np.float32(2.5), np.int8(3)]
axis_or_none, axes = [axis, axis, axis, None], [axis, axis, some_axes, None]
order, any_order = ["C", "F"], ["C", "F", "A", "K"]
casting = ["no", "equiv", "safe", "same_kind"]
mode = ["raise", "wrap", "clip"]
new_shape = [rank(0, 3), rank(1, 2), small]

target = array(host=False)
x = array()
vector, matrix, stack = array(rank(1, 1)), array(rank(2, 2)), array(rank(2, 3))
real, real_vector = array(kinds="fffiub"), array(rank(1, 1), "fffiub")
finite, finite_vector = array(finite=True), array(rank(1, 1), finite=True)
finite_matrix, finite_stack = array(rank(2, 2), finite=True), array(rank(2, 3), finite=True)
sorted_vector = array(rank(1, 1), "fffiu", then=np.sort)
edges = array(lambda d: (d.int(2, 5),), "ffiu", finite=True, then=increasing)
regular = array(square, "ffic", finite=True, then=dominant)
definite = array(square, "ffic", finite=True, then=hermitian)
alike, mask, full_mask = array(same), array(within, "b"), array(same, "b")
other = [array(within), array(within), array(around), number]
real_other = [array(within, "fffiub"), array(around, "fffiub"), real_number]


def fitting(shape):
    """Values of the dtype of `x`, to be stored in it."""
    return lambda d: d.operand(d.values(d(shape), d.x.dtype))


def positive(shape):
    return array(shape, "ffi", finite=True, then=lambda a: abs(a) + 1)


fill = [small, fitting(())]
