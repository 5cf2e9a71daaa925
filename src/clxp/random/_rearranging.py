"""The methods that reorder or choose, and `bytes`."""

from __future__ import annotations

import builtins
from collections.abc import MutableSequence
from math import prod
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import on_device
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import require_writable
from clxp._core.array import Array
from clxp._core.results import assign
from clxp._indexing.take import take_in_bounds
from clxp._layout import as_axis, as_index
from clxp._runtime.backend import Pool
from clxp.random import _selection
from clxp.random._bit_generators import drawn
from clxp.random._parameters import ArrayLike, IntegerLike, Size, announce, shape_of
from clxp.random._source import Source

Shuffled: TypeAlias = Array | NDArray[Any] | MutableSequence[Any]


def _population(function: str, value: Any, error: type[Exception]) -> int | None:
    """Return the number that stands for a range, or None if `value` has axes."""
    if getattr(value, "ndim", 0) or isinstance(value, list | tuple | range):
        return None
    try:
        number = as_index(value, f"{function}: an argument without axes")
    except TypeError as refusal:
        raise error(str(refusal)) from None
    if not 0 <= number <= 1 << 63:
        raise ValueError(f"{function} needs a count from 0 to 2**63, got {number}")
    return number


def members(value: Any, pool: Pool) -> Array:
    """Return what is to be reordered or chosen from, on the device."""
    announce(value, pool)
    return on_device(value, pool)


class Rearranging(Source):
    """The methods that draw positions."""

    __slots__ = ()

    def _order(self, length: int, pool: Pool) -> Array:
        return _selection.permutation(self._bits._next((length,), pool), length)

    def permutation(self, x: IntegerLike, axis: SupportsIndex = 0) -> Array:
        """Return `arange(x)`, or a copy of the array `x`, in a random order along `axis`."""
        pool, length = self._pool_for(x), _population("permutation", x, np.exceptions.AxisError)
        if length is not None:
            return self._order(length, pool)
        array = members(x, pool)
        along = as_axis(axis, array.ndim)
        return take_in_bounds(array, self._order(array.shape[along], pool), along)

    def shuffle(self, x: Shuffled, axis: SupportsIndex = 0) -> None:
        """Put the slices of `x` along `axis` in a random order, in place.

        For a list or a NumPy array, the order is downloaded and applied on the host.
        """
        if getattr(x, "ndim", 1) == 0:
            raise TypeError("shuffle needs at least one dimension, got a 0-d array")
        if isinstance(x, Array):
            require_writable(x)
            assign(x, self.permutation(x, axis))
        elif isinstance(x, np.ndarray):
            along = as_axis(axis, x.ndim)
            if not x.flags.writeable:
                raise ValueError("shuffle: the array is read-only")
            x[...] = x.take(asnumpy(self._order(x.shape[along], self._pool_for())), along)
        elif not isinstance(x, MutableSequence):
            raise TypeError(f"shuffle needs an array or a list, got {type(x).__name__}")
        elif axis != 0:
            raise NotImplementedError("shuffle takes an axis only for an array")
        else:
            entries = list(x)
            for place, origin in enumerate(self._order(len(x), self._pool_for()).tolist()):
                x[place] = entries[origin]

    def choice(
        self,
        a: IntegerLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: SupportsIndex = 0,
        shuffle: bool = True,
    ) -> Array:
        """Return random entries of `arange(a)`, or slices of the array `a` along `axis`.

        `p` gives each one's probability. The order is random whatever `shuffle` says.
        """
        pool, array, along = self._pool_for(a, p), None, 0
        if (population := _population("choice", a, ValueError)) is None:
            array = members(a, pool)
            along = as_axis(axis, array.ndim)
            population = array.shape[along]
        shape = shape_of("choice", size)
        if not population and 0 not in shape:
            raise ValueError("choice cannot take anything from an empty population")
        needed = 0 if replace else prod(shape)
        if needed > population:
            raise ValueError(f"choice cannot take {needed} of {population} without replacement")
        given = None if p is None else _selection.probabilities(p, population, needed, pool)
        draw = self._bits._next(shape, pool)
        if replace:
            weights = None if given is None else _selection.weights_of(given, pool)
            indices = _selection.with_replacement(draw, shape, population, weights)
        else:
            logs = None if given is None else _selection.logarithms_of(given, pool)
            indices = _selection.without_replacement(draw, shape, population, logs)
        if array is None:
            return drawn(_selection.between(indices, 0, population - 1, distinct=not replace), size)
        return drawn(take_in_bounds(array, indices, along), size)

    def bytes(self, length: int) -> builtins.bytes:
        """Return random bytes, which are downloaded."""
        if (count := as_index(length, "length")) < 0:
            raise ValueError(f"bytes: length must not be negative, got {count}")
        shape = (-(-count // 4),)
        words = self._bits._next(shape, self._pool_for()).words(shape, _dtypes.uint32)
        return asnumpy(words).astype("<u4").tobytes()[:count]
