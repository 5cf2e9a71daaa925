"""Library code that would silently go wrong on a clxp array, and offers no hook to prevent that.

Each is known by the calling frame, so nothing of theirs is imported or patched.
"""

from __future__ import annotations

import opcode
import sys
from typing import Any, Final

from clxp._caller import outside_caller

_STORE_SUBSCR: Final = opcode.opmap["STORE_SUBSCR"]
_CACHE: Final = opcode.opmap["CACHE"]
_COMPUTING: Final = ("COMPARE_OP", "BINARY_OP", "UNARY_INVERT", "CALL", "CALL_KW")


def is_from_xarray(key: Any) -> bool:
    """Tell whether xarray's adapter for Array API arrays passes on one of its own keys as it is.

    It means such a key orthogonally, and expects a view even of one element.
    """
    if type(key) is not tuple or "xarray" not in sys.modules:
        return False
    frame, _ = outside_caller()
    if frame.f_globals.get("__name__") != "xarray.core.indexing":
        return False
    indexer = frame.f_locals.get("indexer")
    return type(indexer).__name__ in ("BasicIndexer", "OuterIndexer") and indexer.tuple is key  # type: ignore[union-attr]


def is_key_computed_in_place() -> bool:
    """Guess whether the caller's key has no name, as in `x[x > 0]`. Only speed may depend on it."""
    frame, _ = outside_caller()
    code, last = frame.f_code.co_code, frame.f_lasti
    latest = (code[at] for at in range(last, -1, -2) if code[at] != _CACHE)
    subscript, before = opcode.opname[next(latest, 0)], opcode.opname[next(latest, 0)]
    return subscript.startswith("BINARY_") and before in _COMPUTING


def is_from_as_strided() -> bool:
    """Tell whether NumPy's `as_strided` converts an array. It may reach all memory around it."""
    frame, _ = outside_caller()
    module = frame.f_globals.get("__name__", "")
    return frame.f_code.co_name == "as_strided" and module.startswith("numpy.")


def refuse_numpy_shuffle() -> None:
    """Stop NumPy's `shuffle` at its first write. It swaps rows by way of views, and so loses some.

    It is compiled, so the frame is that of its caller, which neither assigns nor names `setitem`.
    """
    frame, _ = outside_caller()
    code = frame.f_code
    is_named = not {"setitem", "__setitem__"}.isdisjoint(code.co_names)
    if code.co_code[frame.f_lasti] != _STORE_SUBSCR and not is_named:
        raise TypeError(
            "compiled code, such as NumPy's shuffle, assigns one row of a clxp array to another, "
            "and a swap would lose a row; use the shuffle of clxp.random.default_rng(), or "
            "x[...] = x[np.random.permutation(len(x))]"
        )
