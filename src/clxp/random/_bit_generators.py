"""The state of a stream: a key and the number of the next draw. It belongs to no device."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, ClassVar, Final, Literal, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.nested import check_nesting
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import chosen_pool
from clxp._core.array import Array, as_array, as_scalar
from clxp._layout import Shape, ShapeLike, as_index, as_shape
from clxp._runtime.backend import Pool
from clxp._runtime.lock import LOCK
from clxp.random._draws import MOST_ELEMENTS, STRIDE, Draw

Algorithm: TypeAlias = Literal["philox", "threefry"]
Seed: TypeAlias = SupportsIndex | Sequence[int] | NDArray[Any] | np.random.SeedSequence | None

_MODULUS: Final = 1 << 64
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
            "seed must be an integer, a sequence of integers, a SeedSequence or a generator of "
            f"clxp.random, got {type(seed).__module__}.{type(seed).__name__}"
        )
    if seed < 0:
        raise ValueError(f"seed must not be negative, got {seed}")
    return int(seed)


def _sequence_of(seed: Seed) -> np.random.SeedSequence:
    if isinstance(seed, np.random.SeedSequence):
        return seed
    check_nesting(seed)
    return np.random.SeedSequence(None if seed is None else _plain(seed))


def stored_sequence(
    entropy: Any, spawn_key: Any, pool_size: int, children: int
) -> np.random.SeedSequence:
    """Return the seed sequence of a pickle."""
    if pool_size > _MOST_POOL_WORDS:
        raise ValueError(f"the pickle is damaged: it claims a pool of {pool_size:,} words")
    return np.random.SeedSequence(
        entropy, spawn_key=spawn_key, pool_size=pool_size, n_children_spawned=children
    )


def drawn(values: Array, size: ShapeLike | None) -> Array:
    """Return a draw. As in NumPy, one of size `()` is an array, and one without a size a scalar."""
    return as_scalar(values) if size is None else as_array(values)


class BitGenerator:
    """A seeded stream, which generators may share. Its values are clxp's own, not NumPy's."""

    __slots__ = ("_counter", "_key", "_seeds")
    _algorithm: ClassVar[Algorithm] = "philox"
    #: Which pair of the seed sequence's words it takes, so that the classes' streams differ.
    _pair: ClassVar[int] = 0

    def __init__(self, seed: Seed = None) -> None:
        self._seeds = _sequence_of(seed)
        words = self._seeds.generate_state(2 * self._pair + 2, np.uint64)
        self._key, self._counter = map(int, words[-2:])

    def __reduce__(self) -> tuple[Any, ...]:
        kind = next(base for base in type(self).__mro__ if base.__module__ == __name__)
        return restore_bit_generator, (kind.__name__, *self._saved())

    def _saved(self) -> tuple[Any, ...]:
        seeds = self._seeds
        sequence = _plain(seeds.entropy), _plain(seeds.spawn_key), seeds.pool_size
        with LOCK:
            return self._key, self._counter, *sequence, seeds.n_children_spawned

    def _load(self, key: int, counter: int, *sequence: Any) -> Self:
        seeds = stored_sequence(*sequence)
        with LOCK:
            self._key, self._counter, self._seeds = key, counter, seeds
        return self

    def _next(self, shape: Shape, pool: Pool) -> Draw:
        if prod(shape) > MOST_ELEMENTS:
            raise ValueError(f"a draw has at most 2**56 elements, got shape {shape}")
        with LOCK:
            key, number = self._key, self._counter
            self._counter = (number + 1) % _MODULUS
        return Draw(self._algorithm, key, number, pool)

    @property
    def seed_seq(self) -> np.random.SeedSequence:
        """The seed sequence from which it started."""
        return self._seeds

    @property
    def state(self) -> dict[str, Any]:
        """The key and the counter, in a dictionary that can be assigned to go back there."""
        with LOCK:
            state = {"key": self._key, "counter": self._counter}
        return {"bit_generator": type(self).__name__, "state": state}

    @state.setter
    def state(self, value: Mapping[str, Any]) -> None:
        if not isinstance(value, Mapping):
            raise TypeError(f"state must be a dictionary, got {type(value).__name__}")
        name, state = type(self).__name__, value.get("state")
        fields = set(state) if isinstance(state, Mapping) else None
        if value.get("bit_generator") != name or fields != {"key", "counter"}:
            raise ValueError(f"state must be that of a clxp.random.{name}; NumPy's are no use here")
        key, counter = (as_index(value["state"][own], own) for own in ("key", "counter"))
        with LOCK:
            self._key, self._counter = key % _MODULUS, counter % _MODULUS

    def spawn(self, n_children: int) -> list[Self]:
        """Return new streams, independent of this one, of each other and of earlier ones."""
        count = as_index(n_children, "n_children")
        if count < 0:
            raise ValueError(f"n_children must not be negative, got {count}")
        with LOCK:
            children = self._seeds.spawn(count)
        return [type(self)(child) for child in children]

    def advance(self, delta: int) -> Self:
        """Skip `delta` draws. A draw is a whole call, where NumPy counts words."""
        steps = as_index(delta, "delta")
        with LOCK:
            self._counter = (self._counter + steps) % _MODULUS
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """Return a copy that is far ahead, and for each count of `jumps` far from the others."""
        other = object.__new__(type(self))._load(*self._saved())
        return other.advance(as_index(jumps, "jumps") * STRIDE)

    def random_raw(self, size: ShapeLike | None = None, output: bool = True) -> Array | None:
        """Return the uint64 words of the next draw, on the default device."""
        shape = () if size is None else as_shape(size)
        draw = self._next(shape, chosen_pool(None))
        return drawn(draw.words(shape, _dtypes.uint64), size) if output else None


class PCG64(BitGenerator):
    """NumPy's name for the stream of `default_rng`, which here is Philox4x32-10."""

    __slots__ = ()


class Threefry(BitGenerator):
    """The stream of `default_rng(seed, "threefry")`, which is Threefry4x32-20."""

    __slots__ = ()
    _algorithm = "threefry"


class MT19937(BitGenerator):
    """NumPy's name for the stream of `RandomState`: here Philox4x32-10 under another key."""

    __slots__ = ()
    _pair = 1


class PCG64DXSM(BitGenerator):
    """NumPy's name, for Philox4x32-10 under a key of its own."""

    __slots__ = ()
    _pair = 2


class SFC64(BitGenerator):
    """NumPy's name, for Philox4x32-10 under a key of its own."""

    __slots__ = ()
    _pair = 3


class Philox(BitGenerator):
    """Philox4x32-10, where NumPy has Philox4x64. Each `key` and `counter` has its own stream."""

    __slots__ = ()
    _pair = 4

    def __init__(self, seed: Seed = None, counter: Seed = None, key: Seed = None) -> None:
        if seed is not None and key is not None:
            raise ValueError("Philox takes a seed or a key, not both")
        super().__init__(seed if key is None else key)
        if counter is not None and np.any(_plain(counter)):
            self._key ^= int(_sequence_of(counter).generate_state(1, np.uint64)[0])


def restore_bit_generator(name: str, *fields: Any) -> BitGenerator:
    """Load a pickled bit generator. Pickles name this function."""
    kinds = BitGenerator, PCG64, Threefry, MT19937, PCG64DXSM, SFC64, Philox
    return object.__new__({kind.__name__: kind for kind in kinds}[name])._load(*fields)
