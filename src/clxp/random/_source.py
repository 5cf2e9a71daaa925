"""What every method of a generator does first: check its parameters, and take the next draw."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from clxp import _dtypes
from clxp._core.array import Array
from clxp._core.results import constant
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Shape, dense
from clxp._runtime.backend import Pool
from clxp.random import _parameters
from clxp.random._bit_generators import BitGenerator, drawn
from clxp.random._checks import Checks, Domain
from clxp.random._draws import Distribution, Draw
from clxp.random._parameters import Size, placed


class Count(NamedTuple):
    """Marks a parameter that is a whole number."""

    value: Any


class Relation(NamedTuple):
    """A condition on a quantity that operators compute from all the parameters."""

    quantity: Callable[..., Any]
    domain: Domain
    message: str
    error: type[Exception] = ValueError


class Variates:
    """Gives the arrays of one call. Each is independent of those before it."""

    __slots__ = ("_draw", "_size", "_taken", "dtype", "shape")

    def __init__(self, draw: Draw, shape: Shape, dtype: DType, size: Size) -> None:
        self._draw, self.shape, self.dtype, self._size, self._taken = draw, shape, dtype, size, 0

    def next(self) -> Draw:
        self._taken += 1
        return self._draw.part(self._taken - 1) if self._taken > 1 else self._draw

    def standard(self, distribution: Distribution) -> Array:
        return self.next().reals(distribution, self.shape, self.dtype)

    def sampled(self, sampler: str, *parameters: Array | float) -> Array:
        return self.next().sampled(sampler, self.shape, self.dtype, *parameters)

    def gamma_parts(self, shape: Array | float) -> tuple[Array, Array]:
        """Return a gamma variate as `core` and `decay`: it is `core * exp(-decay / shape)`."""
        draw = self.next()
        core = draw.sampled("gamma_core", self.shape, self.dtype, shape)
        return core, draw.sampled("gamma_decay", self.shape, self.dtype, shape)

    def array(self, x: Array | float) -> Array:
        """Return a parameter as an array, so that arithmetic on it raises nothing."""
        return x if isinstance(x, Array) else constant(x, self.dtype, dense(()), self._draw.pool)

    def result(self, values: Array) -> Array:
        return drawn(values, self._size)


class Source:
    """The base of `Generator` and `RandomState`."""

    __slots__ = ()

    @property
    def _bits(self) -> BitGenerator:
        raise NotImplementedError

    def _pool_for(self, *arguments: Any) -> Pool:
        """Return where a call with these arguments draws."""
        raise NotImplementedError

    def _begin(
        self,
        function: str,
        size: Size,
        dtype: DTypeLike | None,
        relations: Sequence[Relation] = (),
        /,
        **parameters: tuple[Any, Domain],
    ) -> tuple[Variates, list[Any]]:
        """Return the next draw, and the parameters as Python numbers or arrays on its device."""
        given = [value for value, _ in parameters.values()]
        pool = self._pool_for(*[x.value if type(x) is Count else x for x in given])
        chosen, checks = _parameters.real_dtype(function, dtype, pool), Checks(function)
        values, dtypes = [], []
        for name, (value, domain) in parameters.items():
            if type(value) is Count:
                values.append(_parameters.count(function, name, value.value, pool))
            else:
                values.append(_parameters.real(function, name, value, pool))
            dtypes.append(_dtypes.int64 if type(value) is Count else chosen)
            checks.require(values[-1], domain, f"{name} {domain.text}")
        shape = _parameters.shape_of(function, size, *values)
        ready = [placed(x, own, pool) for x, own in zip(values, dtypes, strict=True)]
        seen = ready if Array in map(type, values) else values
        for quantity, domain, message, error in relations:
            with np.errstate(all="ignore"):
                checks.require(quantity(*seen), domain, message, error)
        checks.finish()
        return Variates(self._bits._next(shape, pool), shape, chosen, size), ready
