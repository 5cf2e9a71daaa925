"""The numbers of one draw, as pending arrays. An element depends on its place in C order alone."""

from __future__ import annotations

from typing import Final, Literal, NamedTuple, TypeAlias

from typing_extensions import override

from clxp import _dtypes
from clxp._codegen.operations import Calling, Cost, ElementwiseOp
from clxp._core.array import Array, wrap
from clxp._core.graph import Positions, Source
from clxp._core.results import result, source_of, uninitialised
from clxp._core.storage import defer
from clxp._dtypes import DType
from clxp._layout import Shape, dense
from clxp._runtime.backend import Pool

Distribution: TypeAlias = Literal["uniform", "normal", "exponential"]

ALGORITHMS: Final = ("philox", "threefry")
#: Later words of a draw are set aside for the integers that are rejected.
MOST_ELEMENTS: Final = 1 << 56
_INTEGERS: Final = "random/blocks.cl random/words.cl random/integers.cl"
_REALS: Final = "random/blocks.cl random/words.cl random/reals.cl"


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


_FROM_WORD: Final = {name: _FromWord(name) for name in ("uniform", "exponential")}
_WORDS: Final = {
    name: _Generated(name, "u", Calling(f"NAME(words)({name.upper()}, a, b, c)", _INTEGERS))
    for name in ALGORITHMS
}
_NORMALS: Final = {
    name: _Generated(
        f"{name}_normal", "f", Calling(f"NAME(normals)({name.upper()}, a, b, c)", _REALS)
    )
    for name in ALGORITHMS
}
_BOUNDED: Final = {name: _Bounded(name) for name in ALGORITHMS}


class Draw(NamedTuple):
    """One call's share of a generator's stream."""

    algorithm: str
    key: int
    number: int
    pool: Pool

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

    def _at_each_place(
        self, op: ElementwiseOp, shape: Shape, dtype: DType, more: list[Source]
    ) -> Array:
        layout = dense(shape)
        if 0 in shape:
            return uninitialised(dtype, layout, self.pool)
        operands = (Positions(layout), self.key, self.number, *more)
        return wrap(defer(op.loops[dtype], operands, layout, self.pool), layout)
