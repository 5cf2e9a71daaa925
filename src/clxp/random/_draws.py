"""The numbers of one draw, as pending arrays. An element depends on its place in C order alone."""

from __future__ import annotations

from functools import cache
from typing import Final, Literal, NamedTuple, TypeAlias

from typing_extensions import override

from clxp import _dtypes
from clxp._codegen.operations import OPERAND_NAMES, Calling, Cost, ElementwiseOp
from clxp._core.array import Array, wrap
from clxp._core.graph import Positions, Source
from clxp._core.results import result, source_of, uninitialised
from clxp._core.storage import defer
from clxp._dtypes import DType
from clxp._layout import Shape, dense
from clxp._runtime.backend import Pool

Distribution: TypeAlias = Literal["uniform", "centred", "normal", "exponential"]

_ALGORITHMS: Final = ("philox", "threefry")
#: Later words of a draw are set aside for the integers that are rejected.
MOST_ELEMENTS: Final = 1 << 56
_INTEGERS: Final = "random/blocks.cl random/words.cl random/integers.cl"
_REALS: Final = "random/blocks.cl random/words.cl random/reals.cl"
_CONTINUOUS: Final = f"{_REALS} random/attempts.cl random/continuous.cl"
_COUNTS: Final = f"{_REALS} random/attempts.cl random/counts.cl"
#: By the name of a rejection sampler, its files and whether each parameter is real or an integer.
_SAMPLERS: Final = {
    "gamma": (_CONTINUOUS, "f"),
    "gamma_core": (_CONTINUOUS, "f"),
    "gamma_decay": (_CONTINUOUS, "f"),
    "beta": (_CONTINUOUS, "ff"),
    "vonmises": (_CONTINUOUS, "f"),
    "poisson": (_COUNTS, "f"),
    "binomial": (_COUNTS, "if"),
    "hypergeometric": (_COUNTS, "iii"),
    "zipf": (_COUNTS, "f"),
}
#: 2**64 over the golden ratio. Its multiples lie far apart.
STRIDE: Final = 0x9E3779B97F4A7C15


def word_dtype(dtype: DType) -> DType:
    """Return the dtype of the random words from which values of `dtype` are made."""
    return _dtypes.uint64 if dtype.itemsize == 8 else _dtypes.uint32


class _Generated(ElementwiseOp):
    """A value from a place, a key and a draw's number."""

    generates = True

    def __init__(self, name: str, kind: str, code: Calling) -> None:
        super().__init__(name, 3, {kind: code}, cost=Cost.HEAVY, family=None)

    @override
    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        return (_dtypes.uint64,) * 3, dtype


class _Bounded(ElementwiseOp):
    """An unbiased integer from a place, a key, a draw's number, their word and a bound."""

    def __init__(self, algorithm: str) -> None:
        code = Calling(f"NAME(bounded)({algorithm.upper()}, a, b, c, d, e)", _INTEGERS)
        super().__init__(f"{algorithm}_bounded", 5, {"u": code}, cost=Cost.MEDIUM, family=None)

    @override
    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        return (_dtypes.uint64,) * 3 + (dtype, dtype), dtype


class _FromWord(ElementwiseOp):
    """A function of `reals.cl`, which turns a word into a real number."""

    def __init__(self, name: str) -> None:
        code = Calling(f"NAME({name})(a)", _REALS)
        # Declared heavy, it would not be inlined; the cipher below it already makes a draw costly.
        super().__init__(f"random_{name}", 1, {"f": code}, cost=Cost.MEDIUM, family=None)

    @override
    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        return (word_dtype(dtype),), dtype


class Sampled(ElementwiseOp):
    """A rejection sampler's value from a place, a key, a draw's number and parameters."""

    def __init__(self, algorithm: str, sampler: str) -> None:
        self.sampler = sampler
        self._library, self._kinds = _SAMPLERS[sampler]
        arity = 3 + len(self._kinds)
        parameters = ", ".join(OPERAND_NAMES[3:arity])
        call = f"NAME(draw_{sampler})((Attempts){{{algorithm.upper()}, a, b, c}}, {parameters})"
        code = {"f": Calling(call, self._library)}
        super().__init__(f"{algorithm}_{sampler}", arity, code, cost=Cost.HEAVY, family=None)

    @override
    def signature(self, dtype: DType) -> tuple[tuple[DType, ...], DType]:
        parameters = [dtype if kind == "f" else _dtypes.int64 for kind in self._kinds]
        output = _dtypes.int64 if self._library == _COUNTS else dtype
        return (*[_dtypes.uint64] * 3, *parameters), output


_sampled: Final = cache(Sampled)
_FROM_WORD: Final = {name: _FromWord(name) for name in ("uniform", "centred", "exponential")}
_WORDS: Final = {
    name: _Generated(name, "u", Calling(f"NAME(words)({name.upper()}, a, b, c)", _INTEGERS))
    for name in _ALGORITHMS
}
_NORMALS: Final = {
    name: _Generated(
        f"{name}_normal", "f", Calling(f"NAME(normals)({name.upper()}, a, b, c)", _REALS)
    )
    for name in _ALGORITHMS
}
_BOUNDED: Final = {name: _Bounded(name) for name in _ALGORITHMS}


class Draw(NamedTuple):
    """One call's share of a generator's stream."""

    algorithm: str
    key: int
    number: int
    pool: Pool

    def part(self, number: int) -> Draw:
        """Return one of the independent draws that a method with several variates takes."""
        return self._replace(key=(self.key + number * STRIDE) % (1 << 64))

    def words(self, shape: Shape, dtype: DType) -> Array:
        """Return the first words, as uint32 or uint64."""
        return self._at_each_place(_WORDS[self.algorithm], shape, dtype, [])

    def bounded(self, shape: Shape, dtype: DType, last: Array | int) -> Array:
        """Return integers from 0 to `last` inclusive, as uint32 or uint64."""
        more = [source_of(self.words(shape, dtype), dtype), source_of(last, dtype)]
        return self._at_each_place(_BOUNDED[self.algorithm], shape, dtype, more)

    def reals(self, distribution: Distribution, shape: Shape, dtype: DType) -> Array:
        """Return samples of a distribution in its standard form."""
        if distribution == "normal":
            return self._at_each_place(_NORMALS[self.algorithm], shape, dtype, [])
        words = self.words(shape, word_dtype(dtype))
        inputs = [source_of(words, words.dtype)]
        return result(_FROM_WORD[distribution].loops[dtype], inputs, words._layout, self.pool)

    def sampled(self, sampler: str, shape: Shape, dtype: DType, *given: Array | float) -> Array:
        """Return the values of a rejection sampler that computes in `dtype`."""
        op = _sampled(self.algorithm, sampler)
        more = list(map(source_of, given, op.loops[dtype].inputs[3:]))
        return self._at_each_place(op, shape, dtype, more)

    def _at_each_place(
        self, op: ElementwiseOp, shape: Shape, dtype: DType, more: list[Source]
    ) -> Array:
        layout = dense(shape)
        if 0 in shape:
            return uninitialised(op.loops[dtype].output, layout, self.pool)
        operands = (Positions(layout), self.key, self.number, *more)
        return wrap(defer(op.loops[dtype], operands, layout, self.pool), layout)
