"""Arrays as text. NumPy formats them, under its print options and those set for clxp on top."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.operands import Values, array_of, on_host
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array, view_of
from clxp._layout import Layout, as_index
from clxp._runtime.forking import has_inherited_drivers

__all__ = [
    "array2string",
    "array_repr",
    "array_str",
    "get_printoptions",
    "printoptions",
    "set_printoptions",
]

#: The options that differ from NumPy's. Like those, they belong to a thread or task.
_OWN: Final[ContextVar[Mapping[str, Any]]] = ContextVar(
    "clxp print options", default=MappingProxyType({})
)


def _numpy_options(own: Mapping[str, Any]) -> dict[str, Any]:
    """Return what NumPy formats the elements under. Its `override_repr` is for its own arrays."""
    return {k: v for k, v in {**np.get_printoptions(), **own}.items() if k != "override_repr"}


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    suppress: bool | None = None,
    nanstr: str | None = None,
    infstr: str | None = None,
    formatter: Mapping[str, Callable[[Any], str]] | None = None,
    sign: str | None = None,
    floatmode: str | None = None,
    *,
    legacy: str | bool | None = None,
    override_repr: Callable[[Array], str] | None = None,
) -> None:
    """Set how clxp arrays print, with NumPy's options. NumPy's own arrays are not affected.

    An option that was never set follows NumPy's. Each call resets `formatter` and `override_repr`.
    """
    given = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": None if edgeitems is None else as_index(edgeitems, "edgeitems"),
        "linewidth": linewidth,
        "suppress": None if suppress is None else bool(suppress),
        "nanstr": nanstr,
        "infstr": infstr,
        "formatter": formatter,
        "sign": sign,
        "floatmode": floatmode,
        "legacy": legacy,
        "override_repr": override_repr,
    }
    own = {k: v for k, v in _OWN.get().items() if k not in ("formatter", "override_repr")}
    own |= {k: v for k, v in given.items() if v is not None}
    # NumPy refuses bad values on entry, before anything has changed here.
    with np.printoptions(**_numpy_options(own)):
        _OWN.set(own)


def get_printoptions() -> dict[str, Any]:
    """Return the options under which clxp arrays print, as arguments for `set_printoptions`."""
    own = _OWN.get()
    return _numpy_options(own) | {"override_repr": own.get("override_repr")}


@contextmanager
def printoptions(*args: Any, **kwargs: Any) -> Iterator[dict[str, Any]]:
    """Apply `set_printoptions` within a `with` block, which gets the options in force."""
    token = _OWN.set(_OWN.get())
    try:
        set_printoptions(*args, **kwargs)
        yield get_printoptions()
    finally:
        _OWN.reset(token)


def _printed_part(x: Array, edge: int) -> NDArray[Any]:
    """Download the ends of each long axis, and put one filler element between them."""
    shape: list[int] = []
    strides: list[int] = []
    for length, stride in zip(x.shape, x._layout.strides, strict=True):
        shape += [2, edge] if length > 2 * edge else [length]
        strides += [(length - edge) * stride, stride] if length > 2 * edge else [stride]
    ends = asnumpy(view_of(x, Layout(tuple(shape), tuple(strides), x._layout.offset)))
    part = ends.reshape([min(length, 2 * edge) for length in x.shape])
    for axis, length in enumerate(x.shape):
        if length > 2 * edge:
            part = np.insert(part, edge, np.zeros((), x.dtype), axis)
    return part


def _format(x: Array, **style: Any) -> tuple[str, bool]:
    """Return the elements as text, and whether some are left out."""
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(asnumpy(x), **style), False
    edge = max(options["edgeitems"], 1)
    return np.array2string(_printed_part(x, edge), threshold=0, edgeitems=edge, **style), True


def array2string(a: Values, *args: Any, **options: Any) -> str:
    """Return the elements as text, with the options of `numpy.array2string`."""
    with np.printoptions(**_numpy_options(_OWN.get())):
        return np.array2string(on_host(a), *args, **options)


def array_repr(
    arr: Values,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `repr(arr)` under these print options."""
    with _also(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return repr(array_of(arr))


def array_str(
    a: Values,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """Return `str(a)` under these print options."""
    with _also(linewidth=max_line_width, precision=precision, suppress=suppress_small):
        return str(array_of(a))


def _also(**options: Any) -> AbstractContextManager[object]:
    return printoptions(**{**_OWN.get(), **{k: v for k, v in options.items() if v is not None}})


def represented(x: Array) -> str:
    if has_inherited_drivers():
        # A pool's worker prints a result that it cannot pickle, and the pool hangs if that raises.
        return f"<Array of shape {x.shape}, unusable after a fork>"
    own = _OWN.get()
    if "override_repr" in own:
        return str(own["override_repr"](x))
    with np.printoptions(**_numpy_options(own)):
        text, shortened = _format(x, separator=", ", prefix="Array(", suffix=",")
    shape = f"shape={x.shape}, " if shortened or (not x.size and x.ndim > 1) else ""
    return f"Array({text}, {shape}dtype={x.dtype})"


def as_text(x: Array) -> str:
    with np.printoptions(**_numpy_options(_OWN.get())):
        return _format(x)[0] if x.ndim else str(asnumpy(x))
