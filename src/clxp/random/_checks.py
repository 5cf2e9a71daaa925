"""Checking the values of a call's parameters. All that are in doubt share one read of a byte."""

from __future__ import annotations

from functools import reduce
from math import inf
from operator import or_
from typing import Any, Final, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import on_host, widened
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import DType
from clxp._indexing.versions import Version
from clxp._statistics import reductions
from clxp.random._ranges import ANYTHING, Range, note_range, range_of


class Domain(NamedTuple):
    """The values from `low` to `high`, without `but`, which is one of those two."""

    text: str
    low: float = -inf
    high: float = inf
    but: float | None = None
    allows_nan: bool = False

    def tests(self, x: Any, known: Range) -> list[Any]:
        """Return the ways to lie outside that `known` leaves open, each as a truth about `x`."""
        found = []
        if known.low < self.low:
            found.append(x == x if known.high < self.low else x < self.low)
        if known.high > self.high:
            found.append(x == x if known.low > self.high else x > self.high)
        if self.but is not None and known.low <= self.but <= known.high:
            found.append(x == self.but)
        if known.may_be_nan and not self.allows_nan:
            found.append(x != x)
        return found

    def range_in(self, dtype: DType) -> Range:
        low, high = self.low, self.high
        if dtype.kind == "f" and self.but == low:
            low = float(np.nextafter(dtype.type(low), dtype.type(inf)))
        elif dtype.kind == "f" and self.but == high:
            high = float(np.nextafter(dtype.type(high), dtype.type(-inf)))
        return Range(low, high, self.allows_nan)


# As in NumPy, most real parameters may be NaN, and then give NaN.
ANY: Final = Domain("", allows_nan=True)
NOT_NEGATIVE: Final = Domain("must not be negative", 0, allows_nan=True)
POSITIVE: Final = Domain("must be positive", 0, but=0, allows_nan=True)
PROBABILITY: Final = Domain("must be from 0 to 1", 0, 1)
TRUE: Final = Domain("", 1)


class _Doubt(NamedTuple):
    values: Array
    outside: Array
    version: Version | None
    if_passed: Range
    domain: Domain
    message: str
    error: type[Exception]


class Checks:
    """The conditions of one call. Those on the host are tested at once, the rest by `finish`."""

    def __init__(self, function: str) -> None:
        self.function = function
        self._doubts: list[_Doubt] = []

    def _failure(self, x: Any, domain: Domain, message: str, error: type[Exception]) -> Exception:
        if "{}" in message:
            x = x if isinstance(x, Array) else np.asarray(x)
            least, most = on_host(x.min()).item(), on_host(x.max()).item()
            message = message.format(least if least < domain.low else most)
        return error(f"{self.function}: {message}")

    def require(
        self, x: Any, domain: Domain, message: str, error: type[Exception] = ValueError
    ) -> None:
        """Require all of `x` to lie in `domain`. A `{}` in the message shows one that does not."""
        is_number = type(x) is float or type(x) is int
        if domain is ANY or (is_number and domain.low <= x <= domain.high and x != domain.but):
            return
        if not isinstance(x, Array):
            outside = reduce(or_, domain.tests(x, ANYTHING), False)
            if outside if isinstance(outside, bool) else outside.any():
                raise self._failure(x, domain, message, error)
        elif x.size:
            known, version = range_of(x)
            if tests := domain.tests(widened(x), known):
                outside, if_passed = reduce(or_, tests), known & domain.range_in(x.dtype)
                self._doubts.append(_Doubt(x, outside, version, if_passed, domain, message, error))

    def finish(self) -> None:
        """Wait for the device if anything is in doubt, and remember what passed."""
        doubts, self._doubts = self._doubts, []
        if not doubts:
            return
        flags = [reductions.any(doubt.outside) for doubt in doubts]
        bits = [cast(flag, _dtypes.uint8) << n for n, flag in enumerate(flags) if n]
        raised = int(reduce(or_, bits, flags[0]))
        for n, doubt in enumerate(doubts):
            if raised >> n & 1:
                raise self._failure(doubt.values, doubt.domain, doubt.message, doubt.error)
            note_range(doubt.version, doubt.if_passed)
