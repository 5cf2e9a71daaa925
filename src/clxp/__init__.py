"""The Python Array API standard (2025.12) on OpenCL, with automatic kernel fusion."""

# This comes first, since it decides which files the others are loaded from.
from clxp import _compiled as _compiled

# isort: split
# `Array` reaches these through the namespace.
from clxp._conversion import to_numpy as _to_numpy
from clxp._core import arguments as _arguments, array as _array, results as _results
from clxp._indexing import items as _items, plain_items as _plain_items
from clxp._inspection import printing as _printing
from clxp._interop import dlpack as _dlpack
from clxp._linear_algebra import products as _products
from clxp._manipulation import reinterpreting as _reinterpreting

# isort: split
import typing as _typing

from clxp import _namespace
from clxp._borrowed import *
from clxp._constants import *
from clxp._conversion.public import *
from clxp._core.array import Array as Array
from clxp._creation import *
from clxp._data_types.public import *
from clxp._data_types.scalar_kinds import *
from clxp._dtypes import UnsupportedError as UnsupportedError
from clxp._elementwise.public import *
from clxp._indexing.public import *
from clxp._inspection.info import __array_namespace_info__ as __array_namespace_info__
from clxp._inspection.public import *
from clxp._interop.dlpack import CopyRequiredError as CopyRequiredError, from_dlpack as from_dlpack
from clxp._interop.pyopencl import to_pyopencl as to_pyopencl
from clxp._linear_algebra.public import *
from clxp._manipulation.public import *
from clxp._ranges import *
from clxp._runtime.device import (
    Device as Device,
    ExecutionPlacementError as ExecutionPlacementError,
    default_device as default_device,
    devices as devices,
    use_device as use_device,
)
from clxp._runtime.programs import BuildError as BuildError
from clxp._searching import *
from clxp._sets import *
from clxp._sorting.public import *
from clxp._statistics.public import *
from clxp._version import __array_api_version__ as __array_api_version__, __version__ as __version__

ndarray = Array

if _typing.TYPE_CHECKING:
    # These are imported when they are first asked for.
    from numpy import polynomial as polynomial, typing as typing

    from clxp import (
        _pickling as _pickling,
        emath as emath,
        fft as fft,
        lib as lib,
        linalg as linalg,
        ndimage as ndimage,
        random as random,
        signal as signal,
        special as special,
        testing as testing,
    )
    from clxp._custom.public import *
    from clxp._interop import numpy as _numpy
    from clxp._interop.public import *
    from clxp._numerics.public import *
    from clxp._ufunc_methods import at as _applying_at, folding as _folding
else:
    __getattr__, __dir__ = _namespace.find, _namespace.listing

_namespace.prepare_pickles(globals())
