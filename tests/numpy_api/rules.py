"""Where clxp differs from NumPy on purpose, and where NumPy allows several answers."""

import numpy as np

from tests.support import narrow

# Errors that NumPy runs into without a check of its own. clxp may answer, or raise another.
_ACCIDENTS = (
    "object has no attribute",
    "not enough values to unpack",
    "tuple index out of range",
    ",newaxis)",
    "division by zero",
    "has no len()",
    "list indices must be",
    "arange() is only supported",
    "Cannot cast ufunc 'add' output from dtype('int64') to dtype('uint8')",  # in insert
)
# What NumPy refuses and clxp does.
_ALLOWED = (
    "float16 is unsupported in linalg",
    "Integers to negative integer powers",
    "ufunc 'positive' did not contain a loop",  # clip of bools without bounds
    "ufunc 'ldexp' not supported",  # of a uint64 exponent
    "Cannot cast ufunc 'divide' output",  # round of integers into integers
)
# What clxp refuses and NumPy does.
_REFUSED = (
    "would not lie at multiples of",  # an unaligned view
    "was itself made read-only",  # making a broadcast writable
)
# NumPy's return their operand itself if they have nothing to do.
ALWAYS_NEW = ("Array.conj", "Array.conjugate", "linalg.matrix_power")
# Parameters that clxp lacks. They are for pickles, for unaligned memory or for NumPy's own use.
LACKING = {
    "Array.setflags": {"align", "uic"},
    "einsum_path": {"einsum_call"},
    "load": {"fix_imports", "encoding", "max_header_size"},
    "save": {"arr"},  # It is called x.
}


def may_refuse(case, error):
    """Tell whether clxp may raise `error` where NumPy has an answer."""
    if case.name.endswith(".at") and case.args[0].form == "read-only":
        return "read-only" in str(error)  # NumPy writes all the same.
    return any(words in str(error) for words in _REFUSED)


def may_differ(case, error):
    """Tell whether clxp may do something else where NumPy raises `error`."""
    if isinstance(error, np.exceptions.AxisError) and not error.ndim:
        # Most of NumPy's reductions take a 0-d array for a vector, and all of clxp's do.
        return case.options.get("axis") in (0, -1)
    if case.function == "gradient" and isinstance(error, IndexError):
        return case.arrays[-1].size < 2  # It reads the first step before it counts the samples.
    if case.function == "__setitem__" and np.size(getattr(case.args[2], "values", ())) == 1:
        # An element takes an array of one element, as it did before NumPy 2.4.
        return isinstance(error, ValueError | TypeError) and "read-only" not in str(error)
    return any(words in str(error) for words in _ACCIDENTS + _ALLOWED)


def has_other_values(case):
    """Tell whether NumPy's result is what its memory held, or not what the standard demands."""
    if any(name in case.name for name in ("floor_divide", "floordiv", "divmod")):
        numbers = [*case.arrays, *[a for a in case.args if isinstance(a, float)]]
        return any(np.isinf(a).any() for a in numbers)
    if "pow" in case.name and any(dtype.kind == "c" for dtype in case.dtypes):
        # The standard's complex power is exp(b * log(a)), also for zeros and infinities.
        numbers = [*case.arrays, *[a for a in case.args if np.isscalar(a)]]
        return not all(np.isfinite(a).all() and np.all(a) for a in numbers)
    if case.function == "spacing":
        return is_of_bytes(case)
    pads = case.function == "unpackbits" or case.function.startswith(("fft.irfft", "fft.hfft"))
    return case.function in ("empty", "empty_like") or (pads and not case.arrays[0].size)


def dtype_is_allowed(case, got, want):
    if got == narrow(want):
        return True
    if case.function in ("linalg.eig", "linalg.eigvals"):
        return got == narrow(np.result_type(want, "c8"))
    if case.function == "linalg.pinv" and not case.arrays[0].size:
        return got.kind in "fc"
    # Transforms, and floating functions of bools and of bytes, give float32 for NumPy's float16.
    return (got, want) == ("f4", "f2") and (case.name.startswith("fft.") or is_of_bytes(case))


def is_of_bytes(case):
    return any(dtype.itemsize == 1 for dtype in case.dtypes)


def _with_any_out(function):
    """NumPy's refuse, ignore or misread an `out` of another layout or dtype."""

    def call(*args, out=None, **options):
        result = function(*args, **options)
        if out is None:
            return result
        out[...] = result
        return out

    return call


def oracle(name, function):
    """Return what stands in for NumPy's `function`."""
    name = name.removeprefix("Array.")
    if name in ("choose", "compress", "take", "dot", "linalg.multi_dot", "fft.hfft") or (
        name.endswith(("quantile", "percentile"))
    ):
        return _with_any_out(function)
    if name == "argsort":
        return lambda a, **options: function(a, **options | {"kind": "stable"})
    if name in ("nanmin", "nanmax"):
        # On a list, they forget `initial` in a slice that has nothing else.
        return lambda a, **options: function(np.asarray(a), **options)
    if name == "unique_values":
        return lambda a: np.unique(a, equal_nan=False)
    return function


def _partitioned(case, a):
    axis = case.options.get("axis", -1)
    return np.sort(a, axis), np.take(a, case.args[1], axis) if a.size else ()


def _argpartitioned(case, indices):
    a, axis = case.arrays[0], case.options.get("axis", -1)
    return _partitioned(case, np.take_along_axis(np.atleast_1d(a), indices, axis)) if a.size else ()


def _svd(case, found):
    if not isinstance(found, list):
        return found
    u, s, vh = found
    return s, u[..., : s.shape[-1]] * s[..., None, :] @ vh[..., : s.shape[-1], :]


def _qr(case, found):
    return found[0] @ found[1] if isinstance(found, list) else found.conj().mT @ found


def _eigen(case, found):
    w, v = found
    return np.sort(w.real), v * w[..., None, :] @ np.linalg.inv(v)


# For results that are not unique: what all the right ones have in common.
INVARIANTS = {
    "partition": _partitioned,
    "argpartition": _argpartitioned,
    "roots": lambda case, a: np.poly(a),
    "linalg.eigvals": lambda case, w: np.sort(w.real),
    "linalg.eig": _eigen,
    "linalg.eigh": _eigen,
    "linalg.qr": _qr,
    "linalg.svd": _svd,
}
