"""Twiddle factors. The host computes them in float64, so they are accurate on any device."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp._dtypes import DType
from clxp._runtime import counters
from clxp._runtime.backend import Backend
from clxp._runtime.memory import Buffer

Values: TypeAlias = NDArray[np.complex128]
#: One of this module's functions, and its arguments.
Table: TypeAlias = tuple[Callable[..., Values], tuple[int, ...]]

_ONE_LEVEL: Final = 1 << 13
_MOST_TABLES: Final = 256
_MOST_BYTES: Final = 1 << 30
_SHARE_OF_MEMORY: Final = 32
_QUARTER_TURNS: Final = np.array([1, -1j, -1, 1j])


def unit_roots(powers: NDArray[np.int64], order: int) -> Values:
    """Return `exp(-2 pi i powers / order)`. Integers reduce the angle to an eighth of a turn."""
    quarters = (8 * powers + order) // (2 * order)
    angles = (4 * powers - quarters * order) / order * (np.pi / 2)
    roots: Values = (np.cos(angles) - 1j * np.sin(angles)) * _QUARTER_TURNS[quarters % 4]
    return roots


def all_roots(order: int) -> Values:
    """Return every root of unity of an order."""
    return unit_roots(np.arange(order), order)


def level_shift(order: int) -> int:
    """Return how many bits of a power index the fine level of `levelled_roots`."""
    return 0 if order <= _ONE_LEVEL else order.bit_length() // 2


def levelled_roots(order: int) -> Values:
    """Return the table that `root` in `fft.cl` reads.

    Fine steps are stored less one, so that their rounding hardly shows in a product.
    """
    step = 1 << level_shift(order)
    if step == 1:
        return all_roots(order)
    fine = np.expm1(np.arange(step) * (-2j * np.pi / order))
    return np.concatenate([fine, unit_roots(np.arange(0, order, step), order)])


def stage_roots(*radices: int) -> Values:
    """Return the twiddles of each stage in turn, by point of a butterfly and then by phase."""
    stages, span = [], 1
    for radix in radices:
        powers = np.outer(np.arange(1, radix), np.arange(span))
        span *= radix
        stages.append(unit_roots(powers.ravel(), span))
    return np.concatenate([*stages, all_roots(1)])


def chirp(n: int) -> Values:
    """Return Bluestein's weights, `exp(-pi i k**2 / n)`."""
    return unit_roots(np.arange(n, dtype=np.int64) ** 2 % (2 * n), 2 * n)


def chirp_spectrum(n: int, length: int) -> Values:
    """Return the conjugate spectrum of Bluestein's filter, divided by its `length`."""
    counters.count("host_calls")
    weights, cyclic = chirp(n), np.zeros(length, np.complex128)
    cyclic[:n], cyclic[length - n + 1 :] = weights, weights[:0:-1]
    return np.fft.ifft(cyclic)


class TableCache:
    """The tables on one device. Those used longest ago make room for new ones."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._tables: OrderedDict[tuple[Table, DType], tuple[Buffer, int]] = OrderedDict()
        self.most_bytes = min(_MOST_BYTES, backend.limits.memory_bytes // _SHARE_OF_MEMORY)
        self.nbytes = 0

    @classmethod
    def of(cls, backend: Backend) -> TableCache:
        """Return the cache of a backend, with the lock held."""
        cache: TableCache | None = backend.programs.get(cls)
        if cache is None:
            cache = backend.programs[cls] = cls(backend)
        return cache

    def buffer(self, table: Table, dtype: DType) -> Buffer:
        """Return a table on the device, with the lock held."""
        key = table, dtype
        if (found := self._tables.get(key)) is not None:
            self._tables.move_to_end(key)
            return found[0]
        make, arguments = table
        values = make(*arguments).astype(dtype, copy=False)
        buffer = self._backend.pools["device"].allocate(values.nbytes)
        self._backend.transfers.upload(buffer, values.view(np.uint8))
        if values.nbytes <= self.most_bytes:
            self._tables[key] = buffer, values.nbytes
            self.nbytes += values.nbytes
            while self.nbytes > self.most_bytes or len(self._tables) > _MOST_TABLES:
                self.nbytes -= self._tables.popitem(last=False)[1][1]
        return buffer
