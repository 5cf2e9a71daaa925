"""`RandomState`: NumPy's older interface, and the one behind the module's functions."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from typing import Any

import numpy as np
from typing_extensions import override

from clxp import _dtypes
from clxp._core.arguments import chosen_pool, pool_of
from clxp._core.array import Array
from clxp._dtypes import DTypeLike
from clxp._runtime.backend import Pool
from clxp._runtime.lock import LOCK
from clxp.random._bit_generators import MT19937, BitGenerator, Seed
from clxp.random._continuous import Continuous
from clxp.random._discrete import Discrete
from clxp.random._multivariate import Multivariate
from clxp.random._parameters import IntegerLike, RealLike, Size
from clxp.random._rearranging import Rearranging


class RandomState(Continuous, Discrete, Multivariate, Rearranging):
    """NumPy's `RandomState`, with clxp's own values.

    Each call draws on the device of its arrays, or else on the default device of that moment.
    """

    __slots__ = ("__weakref__", "_stream")

    def __init__(self, seed: Seed | BitGenerator = None) -> None:
        # Without a seed, entropy is taken at the first use, so that importing does no work.
        self._stream = seed if seed is None or isinstance(seed, BitGenerator) else MT19937(seed)

    @property
    @override
    def _bits(self) -> BitGenerator:
        with LOCK:
            if self._stream is None:
                self._stream = MT19937()
            return self._stream

    @override
    def _pool_for(self, *arguments: Any) -> Pool:
        for x in arguments:
            if isinstance(x, Array):
                return pool_of(x)
        return chosen_pool(None)

    def __repr__(self) -> str:
        return f"RandomState({type(self._bits).__name__})"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_random_state, (copy(self._bits),)

    def seed(self, seed: Seed = None) -> None:
        """Start the stream again from `seed`, or from the operating system's entropy."""
        self._bits._load(*type(self._bits)(seed)._saved())

    def get_state(self, legacy: bool = True) -> tuple[Any, ...] | dict[str, Any]:
        """Return what `set_state` takes. The tuple's array has four words, not NumPy's 624."""
        state = self._bits.state
        if not legacy:
            return state
        words = np.array([state["state"]["key"], state["state"]["counter"]], "<u8").view("<u4")
        return state["bit_generator"], words, 0, 0, 0.0

    def set_state(self, state: tuple[Any, ...] | Mapping[str, Any]) -> None:
        """Go back to a state from `get_state`."""
        if isinstance(state, tuple | list):
            if len(state) < 2 or np.shape(state[1]) != (4,):
                raise ValueError("state must come from clxp's get_state; NumPy's is no use here")
            key, counter = np.array(state[1], "<u4").view("<u8").tolist()
            state = {"bit_generator": state[0], "state": {"key": key, "counter": counter}}
        self._bits.state = state

    def random_sample(self, size: Size = None) -> Array:
        """Return samples of the uniform distribution on [0, 1)."""
        return self.random(size)

    def rand(self, *args: int) -> Array:
        """Return uniform samples on [0, 1), with one argument for the length of each axis."""
        return self.random(args or None)

    def randn(self, *args: int) -> Array:
        """Return standard normal samples, with one argument for the length of each axis."""
        return self.standard_normal(args or None)

    def uniform(
        self,
        low: RealLike = 0.0,
        high: RealLike = 1.0,
        size: Size = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Return `low + (high - low) * random()`. Here `high` may be the smaller."""
        return self._uniform(low, high, size, dtype)

    def randint(
        self,
        low: IntegerLike,
        high: IntegerLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
    ) -> Array:
        """Return integers from [low, high), or from [0, low) if `high` is None."""
        return self._integers("randint", low, high, size, dtype, False)

    def random_integers(
        self, low: IntegerLike, high: IntegerLike | None = None, size: Size = None
    ) -> Array:
        """Return integers from [low, high], or from [1, low] if `high` is None."""
        ends = (1, low) if high is None else (low, high)
        return self._integers("random_integers", *ends, size, _dtypes.int64, True)

    def tomaxint(self, size: Size = None) -> Array:
        """Return int64 values that are not negative."""
        return self._integers("tomaxint", 0, 1 << 63, size, _dtypes.int64, False)


def restore_random_state(bits: BitGenerator) -> RandomState:
    """Load a pickled `RandomState`. Pickles name this function."""
    return RandomState(bits)
