"""`Generator`: seeding, the count of draws, and NumPy's methods.

Pickles name `restore_generator`, so that function must keep its name and module.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, Final, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.nested import check_nesting
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import chosen_pool, require_array, require_writable
from clxp._core.array import Array, as_array, as_scalar
from clxp._core.results import assign, cast, uninitialised
from clxp._dtypes import DTypeLike
from clxp._indexing.take import take_in_bounds
from clxp._layout import Shape, ShapeLike, as_axis, as_index, dense
from clxp._runtime import forking
from clxp._runtime.device import Device, DeviceLike
from clxp._runtime.lock import LOCK
from clxp.random import _parameters, _selection
from clxp.random._draws import ALGORITHMS, MOST_ELEMENTS, Distribution, Draw, word_dtype
from clxp.random._parameters import ArrayLike, IntegerLike, RealLike, shape_of

Algorithm: TypeAlias = Literal["philox", "threefry"]
# In quotes, since NumPy imports its `random` when that is first named.
Seed: TypeAlias = "SupportsIndex | Sequence[int] | NDArray[Any] | np.random.SeedSequence | None"

#: 1: the algorithm, the seed sequence's entropy, spawn key, pool size and count of children, and
#: the count of draws.
_FORMAT: Final = 1
# NumPy suggests four or eight, and mixes each word with every other.
_MOST_POOL_WORDS: Final = 1 << 14


def _plain(seed: Any) -> Any:
    """Return a seed as Python integers in lists, which nobody else can change."""
    if isinstance(seed, Array | np.ndarray):
        seed = (asnumpy(seed) if isinstance(seed, Array) else seed).tolist()
    if isinstance(seed, list | tuple | range):
        return [_plain(entry) for entry in seed]
    if not isinstance(seed, int | np.integer):
        raise TypeError(
            "seed must be an integer, a sequence of integers, a SeedSequence or a "
            f"clxp.random.Generator, got {type(seed).__module__}.{type(seed).__name__}"
        )
    if seed < 0:
        raise ValueError(f"seed must not be negative, got {seed}")
    return int(seed)


def _population(function: str, value: Any) -> int | None:
    """Return the number that stands for a range, or None if `value` has axes."""
    if getattr(value, "ndim", 0) or isinstance(value, list | tuple | range):
        return None
    number = as_index(value, f"{function}: an argument without axes")
    if not 0 <= number <= 1 << 63:
        raise ValueError(f"{function} needs a count from 0 to 2**63, got {number}")
    return number


def _drawn(values: Array, size: ShapeLike | None) -> Array:
    """Return a draw. As in NumPy, one of size `()` is an array, and one without a size a scalar."""
    return as_scalar(values) if size is None else as_array(values)


class Generator:
    """A stream of random arrays on one device, with the methods of NumPy's `Generator`.

    `default_rng` makes one. Each call that succeeds takes the next draw of the stream, whatever
    its size, and threads may share a generator. Without `size`, scalar parameters give a scalar.
    """

    __slots__ = ("__weakref__", "_algorithm", "_draws", "_first", "_key", "_pool", "_seeds")

    def __init__(
        self, seed: Seed = None, algorithm: Algorithm = "philox", device: DeviceLike | None = None
    ) -> None:
        if algorithm not in ALGORITHMS:
            raise ValueError(f"algorithm must be 'philox' or 'threefry', got {algorithm!r}")
        if not isinstance(seed, np.random.SeedSequence):
            check_nesting(seed)
            seed = np.random.SeedSequence(None if seed is None else _plain(seed))
        self._algorithm = algorithm
        self._seeds = seed
        self._key, self._first = map(int, seed.generate_state(2, np.uint64))
        self._draws = 0
        self._pool = chosen_pool(device)

    @property
    def algorithm(self) -> Algorithm:
        """`"philox"` or `"threefry"`."""
        return self._algorithm

    @property
    def device(self) -> Device:
        """The device of the arrays that this generator draws."""
        return Device(self._pool.backend.device)

    def __repr__(self) -> str:
        return f"<Generator {self._algorithm} on {self.device!r}>"

    def _state(self) -> tuple[Any, ...]:
        seeds = self._seeds
        sequence = _plain(seeds.entropy), _plain(seeds.spawn_key), seeds.pool_size
        with LOCK:
            return self._algorithm, *sequence, seeds.n_children_spawned, self._draws

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_generator, (_FORMAT, *self._state())

    def __copy__(self) -> Generator:
        return restore_generator(_FORMAT, *self._state(), device=self.device)

    def __deepcopy__(self, memo: object) -> Generator:
        return self.__copy__()

    def _next(self, shape: Shape) -> Draw:
        if prod(shape) > MOST_ELEMENTS:
            raise ValueError(f"a draw has at most 2**56 elements, got shape {shape}")
        with LOCK:
            number = (self._first + self._draws) % (1 << 64)
            self._draws += 1
        return Draw(self._algorithm, self._key, number, self._pool)

    def spawn(self, n_children: int) -> list[Generator]:
        """Return new generators, independent of this one, of each other and of earlier ones."""
        count = as_index(n_children, "n_children")
        if count < 0:
            raise ValueError(f"n_children must not be negative, got {count}")
        with LOCK:
            children = self._seeds.spawn(count)
        return [Generator(child, self._algorithm, self.device) for child in children]

    def _standard(
        self,
        function: str,
        distribution: Distribution,
        size: ShapeLike | None,
        dtype: DTypeLike | None,
        out: Array | None,
    ) -> Array:
        shape, chosen = _parameters.shape_and_dtype(function, size, dtype, out, self._pool)
        values = self._next(shape).reals(distribution, shape, chosen)
        if out is None:
            return _drawn(values, size)
        assign(out, values)
        return out

    def random(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return samples of the uniform distribution on [0, 1)."""
        return self._standard("random", "uniform", size, dtype, out)

    def standard_normal(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return samples of the normal distribution with mean 0 and standard deviation 1."""
        return self._standard("standard_normal", "normal", size, dtype, out)

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        method: Literal["zig", "inv"] = "zig",
        out: Array | None = None,
    ) -> Array:
        """Return samples of the exponential distribution with mean 1. Both methods invert."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', got {method!r}")
        return self._standard("standard_exponential", "exponential", size, dtype, out)

    def uniform(
        self,
        low: RealLike = 0.0,
        high: RealLike = 1.0,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return `low + (high - low) * random()`, which rounding can take to `high`."""
        chosen = _parameters.real_dtype("uniform", dtype, self._pool)
        start = _parameters.real("uniform", "low", low, chosen, self._pool)
        stop = _parameters.real("uniform", "high", high, chosen, self._pool)
        shape = shape_of("uniform", size, start, stop)
        width = _parameters.width(start, stop, chosen)
        return _drawn(self._next(shape).reals("uniform", shape, chosen) * width + start, size)

    def normal(
        self,
        loc: RealLike = 0.0,
        scale: RealLike = 1.0,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return samples of the normal distribution with mean `loc` and deviation `scale`."""
        chosen = _parameters.real_dtype("normal", dtype, self._pool)
        mean = _parameters.real("normal", "loc", loc, chosen, self._pool)
        deviation = _parameters.scale("normal", scale, chosen, self._pool)
        shape = shape_of("normal", size, mean, deviation)
        return _drawn(self._next(shape).reals("normal", shape, chosen) * deviation + mean, size)

    def exponential(
        self, scale: RealLike = 1.0, size: ShapeLike | None = None, dtype: DTypeLike | None = None
    ) -> Array:
        """Return samples of the exponential distribution with mean `scale`."""
        chosen = _parameters.real_dtype("exponential", dtype, self._pool)
        mean = _parameters.scale("exponential", scale, chosen, self._pool)
        shape = shape_of("exponential", size, mean)
        return _drawn(self._next(shape).reals("exponential", shape, chosen) * mean, size)

    def integers(
        self,
        low: IntegerLike,
        high: IntegerLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = _dtypes.int64,
        endpoint: bool = False,
    ) -> Array:
        """Return integers from [low, high), or from [low, high] with `endpoint`, without bias.

        If `high` is None, they are from 0 to `low`.
        """
        chosen = _dtypes.canonical(dtype)
        if chosen.kind not in "biu":
            raise TypeError(f"integers draws an integer dtype or bool, not {chosen}")
        if size is not None and 0 in (shape := shape_of("integers", size)):
            # As in NumPy, nothing may be drawn from an empty range.
            self._next(shape)
            return uninitialised(chosen, dense(shape), self._pool)
        if high is None:
            low, high = 0, low
        first = _parameters.bound("low", low, 0, chosen, self._pool)
        last = _parameters.bound("high", high, int(not endpoint), chosen, self._pool)
        shape = shape_of("integers", size, first, last)
        if _parameters.anywhere(first > last):
            relation = "not exceed" if endpoint else "be less than"
            raise ValueError(f"integers: low must {relation} high")
        # The distance between two values of a signed dtype fits only an unsigned one.
        word = word_dtype(chosen)
        modulus = 1 << 8 * word.itemsize
        start, stop = [
            cast(x, word) if isinstance(x, Array) else x % modulus for x in (first, last)
        ]
        distance = stop - start
        if not isinstance(distance, Array):
            distance %= modulus
        return _drawn(cast(self._next(shape).bounded(shape, word, distance) + start, chosen), size)

    def permutation(self, x: IntegerLike, axis: SupportsIndex = 0) -> Array:
        """Return `arange(x)`, or a copy of the array `x`, in a random order along `axis`."""
        length = _population("permutation", x)
        if length is not None:
            return _selection.permutation(self._next((length,)), length)
        array = on_device(x, self._pool)
        along = as_axis(axis, array.ndim)
        order = _selection.permutation(
            self._next(array.shape[along : along + 1]), array.shape[along]
        )
        return take_in_bounds(array, order, along)

    def shuffle(self, x: Array, axis: SupportsIndex = 0) -> None:
        """Put the slices of `x` along `axis` in a random order, in place."""
        if not require_array("shuffle", x).ndim:
            raise TypeError("shuffle needs at least one dimension, got a 0-d array")
        require_writable(x)
        assign(x, self.permutation(x, axis))

    def choice(
        self,
        a: IntegerLike,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: SupportsIndex = 0,
        shuffle: bool = True,
    ) -> Array:
        """Return random entries of `arange(a)`, or slices of the array `a` along `axis`.

        `p` gives each one's probability. The order is random whatever `shuffle` says.
        """
        population, array, along = _population("choice", a), None, 0
        if population is None:
            array = on_device(a, self._pool)
            along = as_axis(axis, array.ndim)
            population = array.shape[along]
        shape = shape_of("choice", size)
        if not population and 0 not in shape:
            raise ValueError("choice cannot take anything from an empty population")
        given = None if p is None else _selection.probabilities(p, population, self._pool)
        if replace:
            weights = None if given is None else _selection.weights_of(given, self._pool)
            indices = _selection.with_replacement(self._next(shape), shape, population, weights)
        else:
            logs = None if given is None else _selection.logarithms_of(given, self._pool)
            _selection.require_enough(prod(shape), population, logs)
            indices = _selection.without_replacement(self._next(shape), shape, population, logs)
        return _drawn(indices if array is None else take_in_bounds(array, indices, along), size)


def restore_generator(version: int, *fields: Any, device: Device | None = None) -> Generator:
    """Load a pickled generator, by default on the default device."""
    if version != 1:
        raise ValueError(f"this generator was pickled in format {version}; upgrade clxp to load it")
    algorithm, entropy, spawn_key, pool_size, children, draws = fields
    if pool_size > _MOST_POOL_WORDS:
        raise ValueError(f"the pickle is damaged: it claims a pool of {pool_size:,} words")
    if forking.has_inherited_drivers():
        # Like an array, it raises at its first use, where a pool's worker can report that.
        return forking.Refusal()  # type: ignore[return-value]
    seeds = np.random.SeedSequence(
        entropy, spawn_key=spawn_key, pool_size=pool_size, n_children_spawned=children
    )
    generator = Generator(seeds, algorithm, device)
    generator._draws = draws
    return generator


def default_rng(
    seed: Seed | Generator = None,
    algorithm: Algorithm = "philox",
    device: DeviceLike | None = None,
) -> Generator:
    """Return a generator whose stream depends on `seed` and `algorithm` alone.

    Without a seed it takes entropy from the operating system. A `Generator` is returned as it is.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, algorithm, device)
    if algorithm not in ("philox", seed.algorithm):
        raise ValueError(f"seed is a {seed.algorithm} generator, but algorithm is {algorithm!r}")
    if device is not None and Device(device) != seed.device:
        raise ValueError(f"seed is a generator on {seed.device}, but device is {Device(device)}")
    return seed
