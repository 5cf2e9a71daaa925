"""The Python Array API standard (2025.12) on OpenCL, with automatic kernel fusion."""

# This comes first, since it decides which files the others are loaded from.
from clxp import _compiled as _compiled

# isort: split
# `Array` reaches these through the namespace.
from clxp._conversion import to_numpy as _to_numpy  # noqa: F401
from clxp._core import array as _array  # noqa: F401
from clxp._core import results as _results  # noqa: F401
from clxp._indexing import items as _items  # noqa: F401
from clxp._indexing import plain_items as _plain_items  # noqa: F401
from clxp._inspection import printing as _printing  # noqa: F401
from clxp._interop import dlpack as _dlpack  # noqa: F401
from clxp._interop import numpy as _numpy  # noqa: F401
from clxp._linear_algebra import products as _products  # noqa: F401
from clxp._manipulation import reinterpreting as _reinterpreting  # noqa: F401

# isort: split
from clxp import _pickling as _pickling
from clxp import fft, linalg, random, special
from clxp._constants import e, inf, nan, newaxis, pi
from clxp._conversion.asarray import asarray
from clxp._conversion.pinned import copy_async, empty_pinned
from clxp._conversion.to_numpy import asnumpy
from clxp._core.array import Array
from clxp._creation import (
    arange,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    meshgrid,
    ones,
    ones_like,
    tril,
    triu,
    zeros,
    zeros_like,
)
from clxp._custom.elementwise import ElementwiseKernel
from clxp._custom.reduction import ReductionKernel
from clxp._data_types.functions import astype, can_cast, finfo, iinfo, isdtype, result_type
from clxp._data_types.scalar_types import bool_ as bool
from clxp._data_types.scalar_types import (
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from clxp._dtypes import UnsupportedError
from clxp._elementwise.arithmetic import (
    abs,
    add,
    divide,
    floor_divide,
    hypot,
    multiply,
    negative,
    positive,
    pow,
    reciprocal,
    remainder,
    sign,
    sqrt,
    square,
    subtract,
)
from clxp._elementwise.binary_parts import fmod, frexp, ldexp, modf
from clxp._elementwise.closeness import allclose, isclose
from clxp._elementwise.comparison import equal, greater, greater_equal, less, less_equal, not_equal
from clxp._elementwise.complex_parts import imag, real
from clxp._elementwise.floating import (
    conj,
    copysign,
    isfinite,
    isinf,
    isnan,
    nextafter,
    signbit,
)
from clxp._elementwise.logic import (
    bitwise_and,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
)
from clxp._elementwise.polar import angle, proj
from clxp._elementwise.powers import cbrt, exp2, rsqrt
from clxp._elementwise.rounding import ceil, floor, round, trunc
from clxp._elementwise.selection import clip, maximum, minimum, where
from clxp._elementwise.transcendental import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cos,
    cosh,
    exp,
    expm1,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    sin,
    sinh,
    tan,
    tanh,
)
from clxp._indexing.put import extract, place, put, put_along_axis
from clxp._indexing.take import take, take_along_axis
from clxp._inspection.explain import explain
from clxp._inspection.info import __array_namespace_info__
from clxp._inspection.pools import memory_pool
from clxp._inspection.printing import get_printoptions, printoptions, set_printoptions
from clxp._inspection.profile import profile
from clxp._interop.dlpack import CopyRequiredError, from_dlpack
from clxp._interop.files import load, save
from clxp._interop.pyopencl import to_pyopencl
from clxp._linear_algebra.dots import dot, vdot
from clxp._linear_algebra.einsum import einsum
from clxp._linear_algebra.products import matmul, tensordot, vecdot
from clxp._manipulation.differences import diff
from clxp._manipulation.joining import concat, stack
from clxp._manipulation.padding import pad
from clxp._manipulation.reinterpreting import as_strided
from clxp._manipulation.repeating import repeat, roll, tile
from clxp._manipulation.stacking import hstack, swapaxes, transpose, vstack
from clxp._manipulation.views import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    expand_dims,
    flip,
    matrix_transpose,
    moveaxis,
    permute_dims,
    reshape,
    squeeze,
    unstack,
)
from clxp._runtime.device import (
    Device,
    ExecutionPlacementError,
    default_device,
    devices,
    use_device,
)
from clxp._runtime.programs import BuildError
from clxp._searching import nonzero, searchsorted
from clxp._sets import isin, unique_all, unique_counts, unique_inverse, unique_values
from clxp._sorting.sorts import argsort, sort
from clxp._sorting.top_k import top_k
from clxp._statistics.counting import bincount
from clxp._statistics.cumulative import cumulative_prod, cumulative_sum
from clxp._statistics.histograms import histogram
from clxp._statistics.nan_reductions import (
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
)
from clxp._statistics.quantiles import median, nanmedian, nanquantile, quantile
from clxp._statistics.reductions import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    max,
    mean,
    min,
    prod,
    std,
    sum,
    var,
)
from clxp._statistics.scaled_reductions import cumulative_logsumexp, logsumexp, reduce_hypot
from clxp._version import __array_api_version__, __version__

__all__ = [
    "Array",
    "BuildError",
    "CopyRequiredError",
    "Device",
    "ElementwiseKernel",
    "ExecutionPlacementError",
    "ReductionKernel",
    "UnsupportedError",
    "__array_api_version__",
    "__array_namespace_info__",
    "__version__",
    "abs",
    "acos",
    "acosh",
    "add",
    "all",
    "allclose",
    "angle",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "as_strided",
    "asarray",
    "asin",
    "asinh",
    "asnumpy",
    "astype",
    "atan",
    "atan2",
    "atanh",
    "bincount",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "bool",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "cbrt",
    "ceil",
    "clip",
    "complex64",
    "complex128",
    "concat",
    "conj",
    "copy_async",
    "copysign",
    "cos",
    "cosh",
    "count_nonzero",
    "cumulative_logsumexp",
    "cumulative_prod",
    "cumulative_sum",
    "default_device",
    "devices",
    "diff",
    "divide",
    "dot",
    "e",
    "einsum",
    "empty",
    "empty_like",
    "empty_pinned",
    "equal",
    "exp",
    "exp2",
    "expand_dims",
    "explain",
    "expm1",
    "extract",
    "eye",
    "fft",
    "finfo",
    "flip",
    "float16",
    "float32",
    "float64",
    "floor",
    "floor_divide",
    "fmod",
    "frexp",
    "from_dlpack",
    "full",
    "full_like",
    "get_printoptions",
    "greater",
    "greater_equal",
    "histogram",
    "hstack",
    "hypot",
    "iinfo",
    "imag",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "isclose",
    "isdtype",
    "isfinite",
    "isin",
    "isinf",
    "isnan",
    "ldexp",
    "less",
    "less_equal",
    "linalg",
    "linspace",
    "load",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logsumexp",
    "matmul",
    "matrix_transpose",
    "max",
    "maximum",
    "mean",
    "median",
    "memory_pool",
    "meshgrid",
    "min",
    "minimum",
    "modf",
    "moveaxis",
    "multiply",
    "nan",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "negative",
    "newaxis",
    "nextafter",
    "nonzero",
    "not_equal",
    "ones",
    "ones_like",
    "pad",
    "permute_dims",
    "pi",
    "place",
    "positive",
    "pow",
    "printoptions",
    "prod",
    "profile",
    "proj",
    "put",
    "put_along_axis",
    "quantile",
    "random",
    "real",
    "reciprocal",
    "reduce_hypot",
    "remainder",
    "repeat",
    "reshape",
    "result_type",
    "roll",
    "round",
    "rsqrt",
    "save",
    "searchsorted",
    "set_printoptions",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sort",
    "special",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "std",
    "subtract",
    "sum",
    "swapaxes",
    "take",
    "take_along_axis",
    "tan",
    "tanh",
    "tensordot",
    "tile",
    "to_pyopencl",
    "top_k",
    "transpose",
    "tril",
    "triu",
    "trunc",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "use_device",
    "var",
    "vdot",
    "vecdot",
    "vstack",
    "where",
    "zeros",
    "zeros_like",
]

_pickling.name_for_pickles(globals())
