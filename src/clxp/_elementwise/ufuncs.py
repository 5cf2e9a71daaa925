"""Ufuncs: what every elementwise function has beyond its plain call, written once."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Final, Generic, SupportsIndex, TypeVar

import numpy as np

import clxp
from clxp import _dtypes
from clxp._cache import remembered
from clxp._codegen.operations import COPY, WHERE
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import (
    Values,
    is_another_librarys,
    mask_beside,
    together,
    with_scalars,
)
from clxp._core.arguments import chosen_dtype, pool_of, require_same_device
from clxp._core.array import Array, alike, as_scalar, wrap
from clxp._core.results import assign, cast, copy_of, require_out
from clxp._dtypes import Casting, DType, DTypeLike
from clxp._elementwise.dispatch import Caller, apply
from clxp._layout import Axes, Layout, broadcast_shapes, dense

__all__ = ["ufunc"]

_R = TypeVar("_R")
_WEAK: Final = {"int": int, "float": float, "complex": complex}
_MODELS_OWN: Final = ("nargs", "ntypes", "types", "identity", "signature", "resolve_dtypes")


@remembered
def _input_dtypes(
    model: np.ufunc, types: tuple[str, ...], signature: Any, casting: Casting
) -> tuple[DType, ...]:
    # A dtype equals the Python type of its kind, so the cache takes both by name.
    given: Any = (*[_WEAK.get(name) or np.dtype(name) for name in types], *[None] * model.nout)
    fixed: Any = {} if signature is None else {"signature": signature}
    # NumPy crashes on a Python type under "equiv", which for native byte orders is "no".
    casting = "no" if casting == "equiv" else casting
    return model.resolve_dtypes(given, casting=casting, **fixed)[: model.nin]


class ufunc(Caller, Generic[_R]):
    """An elementwise function, with the keywords and methods of NumPy's.

    On numbers alone it gives NumPy's scalar. An array of dask, xarray or pandas gets the call.
    """

    def __init__(self, function: Callable[..., _R], model: np.ufunc | None = None) -> None:
        """`function` computes in the dtype to which its operands promote. `model` is NumPy's."""
        self.__name__ = self.__qualname__ = function.__name__
        self.__doc__ = function.__doc__
        self._function, self._call = function, self._with_options
        self._model: np.ufunc = model or getattr(np, self.__name__)
        self.nin, self.nout = self._model.nin, self._model.nout

    if TYPE_CHECKING:

        def __call__(self, *operands: Any, **options: Any) -> _R: ...

    def __getattr__(self, name: str) -> Any:
        if name == "__signature__":
            inputs = [*inspect.signature(self._function).parameters.values()][: self.nin]
            options = [*inspect.signature(self._compute).parameters.values()][1:]
            return inspect.Signature([*inputs, *options], return_annotation="Array")
        if name in _MODELS_OWN:
            return getattr(self._model, name)
        raise AttributeError(f"a ufunc has no attribute {name!r}")

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _with_options(self, *args: Any, **options: Any) -> Any:
        """Serve each call that `Caller` does not hand to the function at once."""
        if not self.nin <= len(args) <= self.nin + self.nout:
            raise TypeError(f"{self.__name__} takes {self.nin} operands, got {len(args)}")
        inputs, outs = args[: self.nin], args[self.nin :]
        if outs and "out" in options:
            raise TypeError(f"{self.__name__} got out both by position and by name")
        out = (*outs, *[None] * (self.nout - len(outs))) if outs else options.pop("out", None)
        targets = out if isinstance(out, tuple) else (out,)
        given = [*inputs, *[x for x in (*targets, options.get("where")) if x is not None]]
        if all(_dtypes.python_scalar(x) is not None for x in given) or any(
            map(is_another_librarys, given)
        ):
            return self._model(*inputs, **options, **({} if out is None else {"out": out}))
        return self._compute(inputs, out, **options)

    def _compute(
        self,
        inputs: Sequence[Any],
        out: Any = None,
        *,
        where: Values = True,
        casting: Casting = "same_kind",
        order: str = "K",
        dtype: DTypeLike | None = None,
        subok: bool = True,
        signature: Any = None,
    ) -> Any:
        name = self.__name__
        outs = (None,) * self.nout if out is None or out is ... else out
        outs = outs if isinstance(outs, tuple) or self.nout > 1 else (outs,)
        if not isinstance(outs, tuple) or len(outs) != self.nout:
            raise TypeError(f"{name}: out must be a tuple of {self.nout} arrays, or of None")
        targets = [require_out(name, x) for x in outs if x is not None]
        if not any(type(x) is Array for x in inputs):
            # What the call has on a device already decides where the others go.
            placed = [x for x in (*targets, where) if type(x) is Array]
            inputs = with_scalars(*inputs, beside=placed)
        if dtype is not None or signature is not None or casting != "same_kind":
            inputs = self._in_loop(with_scalars(*inputs), dtype, signature, casting)
        found: Any = self._function(*inputs)
        results: Sequence[Array] = found if self.nout > 1 else (found,)
        mask = None if where is True else mask_beside(results[0], where)
        shape = broadcast_shapes([x.shape for x in (*results, *targets, mask) if x is not None])
        # All checks come before the first write.
        for result, target in zip(results, outs, strict=True):
            if target is not None:
                require_same_device(pool_of(result), pool_of(target))
                _dtypes.check_casting(name, result.dtype, target.dtype, casting)
                _dtypes.check_cast(result.dtype, target.dtype)
                if target.shape != shape:
                    raise ValueError(
                        f"{name}: cannot broadcast shape {shape} to out's {target.shape}"
                    )
        delivered = []
        for result, target in zip(results, outs, strict=True):
            if target is None:
                target = result if result.shape == shape else copy_of(result, layout=dense(shape))
                if order != "K" or out is ...:
                    ordered = asarray(target, order=order)  # type: ignore[arg-type]
                    target = ordered if out is ... else alike(target, ordered)
            elif mask is None:
                assign(target, result)
            else:
                apply(WHERE, (mask, cast(result, target.dtype), target), target)
            delivered.append(target)
        return tuple(delivered) if self.nout > 1 else delivered[0]

    def _in_loop(
        self, inputs: list[Any], dtype: DTypeLike | None, signature: Any, casting: Casting
    ) -> list[Array]:
        """Return the operands in the dtypes of the loop that NumPy would choose."""
        first = next(x for x in inputs if type(x) is Array)
        pool = pool_of(first)
        if dtype is not None:
            if signature is not None:
                raise TypeError(f"{self.__name__} takes dtype or signature, not both")
            signature = (None,) * self.nin + (chosen_dtype(dtype, first.dtype, pool),) * self.nout
        types = [
            _dtypes.require_numbers(self.__name__, x.dtype).char
            if type(x) is Array
            else _dtypes.scalar_type(x).__name__
            for x in inputs
        ]
        operands = []
        loop = _input_dtypes(self._model, tuple(types), signature, casting)
        for x, own in zip(inputs, loop, strict=True):
            held = _dtypes.narrow(_dtypes.canonical(own), pool.has_float64)
            is_array = type(x) is Array
            operands.append(cast(x, held) if is_array else asarray(x, held, like=first))
        return operands

    def _require_binary(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{method} needs two operands and one result, unlike {self.__name__}")

    def reduce(
        self,
        array: Values,
        axis: Axes | None = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Values | None = None,
        where: Values = True,
    ) -> Array:
        """Combine the elements along `axis`. One step is taken for each if their order matters."""
        self._require_binary("reduce")
        return clxp._folding.reduce(self, array, axis, dtype, _one(out), keepdims, initial, where)

    def accumulate(
        self,
        array: Values,
        axis: SupportsIndex = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Return what `reduce` has come to after each element."""
        self._require_binary("accumulate")
        return clxp._folding.accumulate(self, array, axis, dtype, _one(out))

    def reduceat(
        self,
        array: Values,
        indices: Values,
        axis: SupportsIndex = 0,
        dtype: DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array:
        """Reduce from each index to before the next, or take one element if that is no greater."""
        self._require_binary("reduceat")
        return clxp._folding.reduceat(self, array, indices, axis, dtype, _one(out))

    def outer(self, A: Values, B: Values, /, **options: Any) -> _R:
        """Apply the function to each element of `A` with each of `B`."""
        if self.nin != 2:
            raise ValueError(f"outer needs two operands, unlike {self.__name__}")
        a, b = together(A, B)
        shape, strides, offset = a._layout
        spread = Layout(shape + (1,) * b.ndim, strides + (0,) * b.ndim, offset)
        return self(wrap(a._storage, spread), b, **options)

    def at(self, a: Array, indices: Any, b: Values | None = None, /) -> None:
        """Apply the function to `a[indices]` in place, as often as each element is picked."""
        if self.nout != 1 or (b is None) != (self.nin == 1):
            raise ValueError(f"{self.__name__}.at needs one result, and a value for each operand")
        clxp._applying_at.at(self, a, indices, b)


def _one(out: Any) -> Any:
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def into(out: Array | None, result: Array) -> Array:
    """End a function that is composed of others: return `result`, or write it to `out`."""
    return as_scalar(result) if out is None else apply(COPY, (result,), out)
