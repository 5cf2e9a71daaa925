"""What NumPy says a function gives, and how far from that clxp may be.

Integers, and floats that are only moved or come from one IEEE operation, must be equal.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np

from dev.fuzz.data import Host

#: OpenCL's bound for its least accurate function, `pow`, and NumPy's own error.
ELEMENTWISE_ULPS: Final = 20
#: Of the sum of the terms' magnitudes. In a factorisation, of the norm times the condition number.
ACCUMULATED_ULPS: Final = 64

ROUNDED: Final = (
    *("exp", "expm1", "exp2", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "asin"),
    *("acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "cbrt", "hypot"),
    *("atan2", "logaddexp", "pow", "angle"),
)
# These round more than once on complex numbers.
_COMPOUND: Final = ("multiply", "divide", "square", "reciprocal", "sqrt", "abs", "sign")
# Either zero may win a tie, or stand for its run.
_ANY_ZERO: Final = (
    *("maximum", "minimum", "max", "min", "clip", "sign", "unique_values", "unique_counts"),
    "nextafter",
)


class Expected(NamedTuple):
    values: Host
    #: The greatest error of each element. Where it is infinite or NaN, the element is not checked.
    slack: Host | None = None
    zero_signs: bool = True

    def find_mismatch(self, got: Host) -> str | None:
        want = self.values
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return f"got {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}"
        if got.tobytes() == want.tobytes():
            return None
        right = _alike(got.real, want.real, self.zero_signs)
        if want.dtype.kind == "c":
            right &= _alike(got.imag, want.imag, self.zero_signs)
        if self.slack is not None:
            right |= ~np.isfinite(self.slack) | (np.abs(_wide(got) - _wide(want)) <= self.slack)
        if right.all():
            return None
        place = tuple(np.argwhere(~right)[0].tolist())
        return f"{np.sum(~right)} wrong; at {place} got {got[place]!r}, expected {want[place]!r}"


def _alike(a: Host, b: Host, zero_signs: bool) -> Host:
    equal = (a == b) & (np.signbit(a) == np.signbit(b)) if zero_signs else a == b
    return np.asarray(equal | ((a != a) & (b != b)))


def _wide(x: Any) -> Host:
    return np.asarray(x, np.result_type(x, np.float64))


def _widest(x: Host) -> Host:
    """Return `x` in a dtype in which NumPy's own running sums do not drift."""
    return np.asarray(x, np.result_type(x, np.longdouble))


def _ulps(count: float, size: Any, dtype: np.dtype[Any]) -> Host:
    info = np.finfo(dtype)
    return np.asarray(count * (_wide(size) * float(info.eps) + float(info.smallest_subnormal)))


def _only(checked: Any, slack: Any) -> Host:
    return np.where(checked, slack, np.inf)


def _is_tame(x: Any, dtype: np.dtype[Any]) -> Host:
    """Tell where the parts of `x` can be squared without overflow or underflow."""
    info = np.finfo(np.promote_types(dtype, np.float32))
    low, high = float(info.tiny) ** 0.4, float(info.max) ** 0.4
    parts = [np.abs(_wide(part)) for part in (np.real(x), np.imag(x))]
    return np.asarray(np.all([(p == 0) | ((low < p) & (p < high)) for p in parts], axis=0))


def _elementwise(name: str, *operands: Any) -> Expected:
    function = getattr(np, name)
    values = np.asarray(function(*operands))
    if values.dtype == np.float16 and np.result_type(*operands) != np.float16:
        values = np.asarray(function(*operands, dtype=np.float32))
    dtype, common = values.dtype, np.result_type(*operands)
    if dtype.kind not in "fc":
        return Expected(values)
    if common.kind == "c":
        # The standard's special cases differ from NumPy's, and have tests of their own.
        tame = reduce(np.logical_and, [_is_tame(x, dtype) for x in (*operands, values)])
        return Expected(values, _only(tame, _ulps(ELEMENTWISE_ULPS, abs(values), dtype)), False)
    if name not in ROUNDED:
        return Expected(values, zero_signs=name not in _ANY_ZERO)
    size = np.nan_to_num(np.abs(_wide(values)), posinf=0)
    if name == "logaddexp":
        size += 1  # Its two terms may cancel.
    slack = _ulps(ELEMENTWISE_ULPS, size, dtype)
    if name == "pow":
        # NumPy takes a power of one half for a square root, which differs at -inf.
        slack = _only(~((operands[1] == 0.5) & np.isneginf(operands[0])), slack)
    return Expected(values, slack, zero_signs=False)


def _floor_divide(a: Any, b: Any) -> Expected:
    values = np.asarray(np.floor_divide(a, b))
    if values.dtype.kind != "f":
        return Expected(values)
    # With an infinite operand the standard differs from NumPy.
    return Expected(values, _only(np.isfinite(np.add(a, b)), 0), zero_signs=False)


def _astype(x: Host, dtype: np.dtype[Any]) -> Expected:
    if x.dtype.kind == "c" and dtype.kind in "iuf":
        raise TypeError("this would drop the imaginary part")
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return Expected(x.astype(dtype))
    in_range = (_wide(x) > np.iinfo(dtype).min - 1.0) & (_wide(x) < np.iinfo(dtype).max * 1.0)
    return Expected(x.astype(dtype), _only(in_range, 0))


def _added(name: str, *operands: Host, **options: Any) -> Expected:
    """Sums of terms, in any order."""
    function = getattr(np, name)
    values = np.asarray(function(*operands, **options))
    dtype = values.dtype
    if dtype.kind not in "fc":
        return Expected(values)
    given = [_widest(x.astype(np.promote_types(x.dtype, dtype))) for x in operands]
    values = np.asarray(function(*given, **options), dtype)
    size = function(*map(np.abs, given), **options)
    checked = size * (operands[0].size if name == "mean" else 1) < float(np.finfo(dtype).max) / 4
    if len(operands) == 1:
        # An infinite or NaN term decides a sum, unless the others may overflow.
        finite = function(np.nan_to_num(np.abs(given[0]), posinf=0), **options)
        small = finite * operands[0].size < float(np.finfo(dtype).max) / 4
        decided = small & ~np.isfinite(size) & (dtype.kind == "f")
        checked, size = checked | decided, np.where(decided, 0, size)
    underflow = operands[0].size * float(np.finfo(dtype).smallest_subnormal)
    slack = _ulps(ACCUMULATED_ULPS, size, dtype) + underflow
    return Expected(values, _only(checked, slack), zero_signs=False)


def _multiplied(name: str, x: Host, **options: Any) -> Expected:
    values = np.asarray(getattr(np, name)(x, **options))
    if values.dtype.kind not in "fc":
        return Expected(values)
    add = getattr(np, name.replace("prod", "sum"))
    values = np.asarray(getattr(np, name)(_wide(x), **options), values.dtype)
    # No order of the factors may overflow or underflow.
    octaves = add(np.abs(np.log2(np.abs(_wide(x)) + (x == 0))), **options)
    count = 4 * add(np.ones(x.shape), **options) + 1
    checked = octaves < np.finfo(values.dtype).maxexp - 4
    return Expected(values, _only(checked, count * _ulps(1, abs(values), values.dtype)), False)


def _spread(name: str, x: Host, **options: Any) -> Expected:
    dtype = np.asarray(getattr(np, name)(x, **options)).dtype
    wide, where = (
        _widest(x.astype(dtype) if x.dtype.kind in "iu" else x),
        {key: options[key] for key in ("axis", "keepdims")},
    )
    variance = np.var(wide, **options)
    size = variance + np.finfo(dtype).eps * np.mean(np.abs(wide) ** 2, **where)
    slack = _ulps(ACCUMULATED_ULPS, size, dtype)
    if name == "std":
        slack = np.minimum(np.sqrt(slack), slack / np.sqrt(variance))
    checked = np.all(_is_tame(x, dtype), **where) & (variance < float(np.finfo(dtype).max) / 2)
    values = np.asarray(getattr(np, name)(wide, **options), dtype)
    return Expected(values, _only(checked, slack), zero_signs=False)


def _logsumexp(x: Host, **options: Any) -> Expected:
    values = np.asarray(np.logaddexp.reduce(_widest(x), **options), x.dtype)
    size = np.nan_to_num(np.abs(_wide(values)), posinf=0) + 1
    return Expected(values, _ulps(ACCUMULATED_ULPS, size, x.dtype), zero_signs=False)


def _normwise(name: str, *operands: Host, **options: Any) -> Expected:
    """Transforms and factorisations, whose error is relative to the whole result."""
    chapter, function = name.split(".")
    compute = getattr(getattr(np, chapter), function)
    if not all(x.size and _is_tame(x, x.dtype).all() for x in operands):
        raise ValueError("the result is not well defined")
    dtype = np.asarray(compute(*operands, **options)).dtype
    wide = np.asarray(compute(*map(_wide, operands), **options))
    size = np.linalg.norm(wide.ravel()) + np.linalg.norm(_wide(operands[0]).ravel())
    if function in ("solve", "inv", "det", "cholesky"):
        condition = np.max(np.linalg.cond(_wide(operands[0])))
        if not condition < 1e3 or not _is_tame(size, dtype):
            raise ValueError("the matrix is nearly singular")
        size = np.linalg.norm(wide.ravel()) * condition
    return Expected(wide.astype(dtype), _ulps(ACCUMULATED_ULPS, size, dtype), zero_signs=False)


def _argsort(x: Host, axis: int, descending: bool) -> Host:
    if descending:
        x = -x if x.dtype.kind == "f" else ~x
    return np.argsort(x, axis, stable=True)


def _view(x: Host, dtype: np.dtype[Any]) -> Host:
    view = x.view(dtype)
    if not view.flags.aligned:
        raise ValueError("clxp refuses a view whose elements are not aligned")
    return view


def _unique(x: Host, **wanted: bool) -> Any:
    return np.unique(x, equal_nan=False, **wanted)  # type: ignore[call-overload]


Rule: TypeAlias = Callable[..., Any]
_PLAIN: Final[dict[str, Rule]] = {
    "getitem": lambda x, key: x[key],
    "view": _view,
    "asarray": lambda x, order="K", copy=None: np.array(x, order=order),
    "argsort": _argsort,
    "sort": lambda x, axis, **order: np.take_along_axis(x, _argsort(x, axis, **order), axis),
    "unique_values": _unique,
    "unique_counts": lambda x: _unique(x, return_counts=True),
    "from_dlpack": lambda x: x[...],
    "astype": _astype,
    "floor_divide": _floor_divide,
    "logsumexp": _logsumexp,
}
_BY_NAME: Final[dict[str, Rule]] = {
    **dict.fromkeys((*ROUNDED, *_COMPOUND), _elementwise),
    **dict.fromkeys(("sum", "mean", "cumulative_sum", "matmul", "vecdot", "tensordot"), _added),
    **dict.fromkeys(("prod", "cumulative_prod"), _multiplied),
    **dict.fromkeys(("var", "std"), _spread),
}


def expect(name: str, *args: Any, **options: Any) -> Expected | list[Expected]:
    """Call NumPy's form of a function of clxp. It raises if the call is not valid."""
    if name in _PLAIN:
        found = _PLAIN[name](*args, **options)
    elif name in _BY_NAME or "." in name:
        found = _BY_NAME.get(name, _normwise)(name, *args, **options)
    else:
        found = getattr(np, name)(*args, **options)
    if isinstance(found, Expected):
        return found
    if isinstance(found, tuple | list):
        return [Expected(np.asarray(part), zero_signs=name not in _ANY_ZERO) for part in found]
    return Expected(np.asarray(found), zero_signs=name not in _ANY_ZERO)
