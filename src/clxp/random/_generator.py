"""`Generator`: a stream and a device.

Pickles name `restore_generator`, so that function must keep its name and module.
"""

from __future__ import annotations

from copy import copy
from typing import Any, Final, SupportsIndex

from typing_extensions import override

from clxp import _dtypes
from clxp._core.arguments import chosen_pool
from clxp._core.array import Array
from clxp._core.results import assign, check_out, check_out_shape
from clxp._dtypes import DTypeLike
from clxp._indexing.take import take_along_axis, take_in_bounds
from clxp._layout import as_axis
from clxp._manipulation.public import reshape
from clxp._runtime import forking
from clxp._runtime.backend import Pool
from clxp._runtime.device import Device, DeviceLike
from clxp._sorting.sorts import argsort
from clxp.random._bit_generators import (
    PCG64,
    Algorithm,
    BitGenerator,
    Seed,
    Threefry,
    stored_sequence,
)
from clxp.random._checks import NOT_NEGATIVE
from clxp.random._continuous import Continuous
from clxp.random._discrete import Discrete
from clxp.random._multivariate import Multivariate, from_urn
from clxp.random._parameters import ArrayLike, IntegerLike, RealLike, Size
from clxp.random._rearranging import Rearranging, members
from clxp.random._source import Relation, Source

#: 1: the algorithm, the seed sequence's entropy, spawn key, pool size and count of children, and
#: the count of draws.
#: 2: the bit generator.
_FORMAT: Final = 2
_BY_ALGORITHM: Final = {"philox": PCG64, "threefry": Threefry}
_ASCENDING: Final = Relation(
    lambda low, high: high - low, NOT_NEGATIVE, "high must not be less than low"
)


def _require_algorithm(bits: BitGenerator, algorithm: Algorithm) -> None:
    if algorithm not in ("philox", bits._algorithm):
        raise ValueError(f"seed is a {bits._algorithm} generator, but algorithm is {algorithm!r}")


class Generator(Continuous, Discrete, Multivariate, Rearranging):
    """A stream of random arrays on one device, with the methods of NumPy's `Generator`.

    `default_rng` makes one. Each call that succeeds takes the next draw of the stream, whatever
    its size, and threads may share a generator. Without `size`, scalar parameters give a scalar.
    """

    __slots__ = ("__weakref__", "_pool", "_stream")

    def __init__(
        self,
        seed: Seed | BitGenerator = None,
        algorithm: Algorithm = "philox",
        device: DeviceLike | None = None,
        *,
        bit_generator: BitGenerator | None = None,
    ) -> None:
        if algorithm not in tuple(_BY_ALGORITHM):
            raise ValueError(f"algorithm must be 'philox' or 'threefry', got {algorithm!r}")
        if seed is not None and bit_generator is not None:
            raise TypeError("Generator takes a seed or a bit_generator, not both")
        given = seed if bit_generator is None else bit_generator
        self._stream = given if isinstance(given, BitGenerator) else _BY_ALGORITHM[algorithm](given)
        _require_algorithm(self._stream, algorithm)
        self._pool = chosen_pool(device)

    @property
    @override
    def _bits(self) -> BitGenerator:
        return self._stream

    @override
    def _pool_for(self, *arguments: Any) -> Pool:
        return self._pool

    @property
    def bit_generator(self) -> BitGenerator:
        """The stream, whose `state` can be saved and assigned."""
        return self._stream

    @property
    def algorithm(self) -> Algorithm:
        """`"philox"` or `"threefry"`."""
        return self._stream._algorithm

    @property
    def device(self) -> Device:
        """The device of the arrays that this generator draws."""
        return Device(self._pool.backend.device)

    def __repr__(self) -> str:
        return f"<Generator {self.algorithm} on {self.device!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_generator, (_FORMAT, self._stream)

    def __copy__(self) -> Generator:
        return Generator(copy(self._stream), device=self.device)

    def __deepcopy__(self, memo: object) -> Generator:
        return self.__copy__()

    def spawn(self, n_children: int) -> list[Generator]:
        """Return new generators, independent of this one, of each other and of earlier ones."""
        return [Generator(child, device=self.device) for child in self._stream.spawn(n_children)]

    def uniform(
        self,
        low: RealLike = 0.0,
        high: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return `low + (high - low) * random()`, which rounding can take to `high`."""
        return self._uniform(low, high, size, dtype, _ASCENDING)

    def integers(
        self,
        low: IntegerLike,
        high: IntegerLike | None = None,
        size: Size = None,
        dtype: DTypeLike = _dtypes.int64,
        endpoint: bool = False,
    ) -> Array:
        """Return integers from [low, high), or from [low, high] with `endpoint`, without bias.

        If `high` is None, they are from 0 to `low`.
        """
        return self._integers("integers", low, high, size, dtype, endpoint)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Array:
        """Return how many of each colour are among `nsample` taken. Both methods are one here."""
        if method not in ("marginals", "count"):
            raise ValueError(f"method must be 'marginals' or 'count', got {method!r}")
        return from_urn(self, colors, nsample, size)

    def permuted(
        self, x: ArrayLike, *, axis: SupportsIndex | None = None, out: Array | None = None
    ) -> Array:
        """Return `x` with each line along `axis` in an order of its own, or all of it mixed."""
        array = members(x, self._pool)
        if out is not None:
            check_out_shape("permuted", check_out("permuted", out, array.dtype, self._pool), array)
        if axis is None:
            mixed = take_in_bounds(reshape(array, (-1,)), self._order(array.size, self._pool), 0)
            mixed = reshape(mixed, array.shape)
        else:
            along = as_axis(axis, array.ndim)
            words = self._stream._next(array.shape, self._pool).words(array.shape, _dtypes.uint64)
            mixed = take_along_axis(array, argsort(words, axis=along), axis=along, mode="clip")
        if out is None:
            return mixed
        assign(out, mixed)
        return out


def restore_generator(version: int, *fields: Any) -> Generator:
    """Load a pickled generator, on the default device."""
    if version == 1:
        algorithm, *sequence, draws = fields
        bits = _BY_ALGORITHM[algorithm](stored_sequence(*sequence)).advance(draws)
    elif version == 2:
        (bits,) = fields
    else:
        raise ValueError(f"this generator was pickled in format {version}; upgrade clxp to load it")
    if forking.has_inherited_drivers():
        # Like an array, it raises at its first use, where a pool's worker can report that.
        return forking.Refusal()  # type: ignore[return-value]
    return Generator(bits)


def default_rng(
    seed: Seed | BitGenerator | Source = None,
    algorithm: Algorithm = "philox",
    device: DeviceLike | None = None,
) -> Generator:
    """Return a generator whose stream depends on `seed` and `algorithm` alone.

    Without a seed it takes entropy from the operating system. A `Generator` is returned as it is,
    and the stream of a bit generator or a `RandomState` is shared.
    """
    if not isinstance(seed, Generator):
        return Generator(seed._bits if isinstance(seed, Source) else seed, algorithm, device)
    _require_algorithm(seed._bits, algorithm)
    if device is not None and Device(device) != seed.device:
        raise ValueError(f"seed is a generator on {seed.device}, but device is {Device(device)}")
    return seed
