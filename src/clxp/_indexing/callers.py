"""Libraries whose indexing would lose data here, and which offer no hook to prevent that.

Each is known by the frame that indexes, so nothing of theirs is imported or patched.
"""

from __future__ import annotations

import opcode
import sys
from types import FrameType
from typing import Any, Final

import numpy as np

from clxp._layout import Shape

_STORE_SUBSCR: Final = opcode.opmap["STORE_SUBSCR"]


def _caller() -> FrameType:
    """Return the innermost frame outside clxp."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("clxp."):
        frame = frame.f_back
    return frame


def is_from_xarray(key: Any) -> bool:
    """Tell whether xarray's adapter for Array API arrays passes on one of its own keys as it is.

    It means such a key orthogonally, and expects a view even of one element.
    """
    if type(key) is not tuple or "xarray" not in sys.modules:
        return False
    frame = _caller()
    if frame.f_globals.get("__name__") != "xarray.core.indexing":
        return False
    indexer = frame.f_locals.get("indexer")
    return type(indexer).__name__ in ("BasicIndexer", "OuterIndexer") and indexer.tuple is key  # type: ignore[union-attr]


def split_orthogonal(key: tuple[Any, ...], shape: Shape) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return a basic key, and a key of arrays for its view, that pick each axis by itself."""
    basic = tuple([slice(None) if isinstance(entry, np.ndarray) else entry for entry in key])
    picks = [
        entry if isinstance(entry, np.ndarray) else range(len(range(length)[entry]))
        for entry, length in zip(key, shape, strict=False)
        if isinstance(entry, np.ndarray | slice)
    ]
    arrays = [axis for axis, pick in enumerate(picks) if isinstance(pick, np.ndarray)]
    # Arrays that stand side by side keep their place, so only the slices between them join in.
    between = np.ix_(*picks[arrays[0] : arrays[-1] + 1])
    return basic, (*[slice(None)] * arrays[0], *between)


def refuse_numpy_shuffle() -> None:
    """Stop NumPy's `shuffle` at its first write. It swaps rows by way of views, and so loses some.

    It is compiled, so the frame is that of its caller, and stands at a call.
    """
    frame = _caller()
    code = frame.f_code
    if "shuffle" in code.co_names and code.co_code[frame.f_lasti] != _STORE_SUBSCR:
        raise TypeError(
            "NumPy's shuffle would lose rows of a clxp array; use the shuffle of "
            "clxp.random.default_rng(), or x[...] = x[np.random.permutation(len(x))]"
        )
