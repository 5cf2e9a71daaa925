"""NumPy's names for which clxp has nothing of its own."""

from __future__ import annotations

from typing import Any, Final

import numpy as np

#: These are NumPy's own objects. They describe dtypes, hold settings or work on the host.
BORROWED: Final = frozenset(
    """
    dtype dtypes generic number integer signedinteger unsignedinteger inexact floating
    complexfloating flexible void issubdtype promote_types mintypecode typename typecodes
    sctypeDict ScalarType True_ False_ little_endian iterable exceptions typing
    errstate seterr geterr seterrcall geterrcall getbufsize setbufsize info
    binary_repr base_repr format_float_positional format_float_scientific
    testing polynomial poly1d
    """.split()  # noqa: SIM905
)

_KEEP: Final = "keep that data in NumPy's own arrays"
#: What clxp has no use for, why, and what serves instead.
OUT_OF_SCOPE: Final = {
    name: reason
    for names, reason in {
        "str_ bytes_ character char strings": f"a device array holds no strings; {_KEEP}",
        "object_ frompyfunc": f"a device array holds no Python objects; use vectorize, or {_KEEP}",
        "datetime64 timedelta64 datetime_as_string datetime_data isnat busday_count "
        "busday_offset busdaycalendar is_busday": "a device array holds no dates; "
        f"count them in int64, or {_KEEP}",
        "ma": "there are no masked arrays; use where=, or NaN and the nan* functions",
        "matrix asmatrix bmat": "there is no matrix class; use arrays with @, and block",
        "longdouble clongdouble float96 float128 complex192 complex256": "no device has long "
        "doubles; use float64 or complex128",
        "rec recarray record": "fields are no attributes; use a structured dtype and x['name']",
        "nditer nested_iters": "a loop over elements would wait for each; use whole arrays",
        "memmap": "a device maps no raw files; use load with mmap_mode, or fromfile",
        "ctypeslib f2py get_include core": "NumPy's C interface is for its own arrays; use "
        "asnumpy, or ElementwiseKernel",
        "show_config show_runtime test": "it describes NumPy's build; run the command `clxp info`",
    }.items()
    for name in names.split()
}


def borrow(name: str) -> Any:
    """Return NumPy's object, or say why clxp has none of that name."""
    if name in BORROWED:
        return getattr(np, name)
    if name in OUT_OF_SCOPE:
        raise AttributeError(f"clxp.{name} is out of scope: {OUT_OF_SCOPE[name]}")
    raise AttributeError(f"module 'clxp' has no attribute {name!r}")
