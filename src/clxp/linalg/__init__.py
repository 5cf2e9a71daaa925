"""Linear algebra: the standard's extension, and the rest of `numpy.linalg`."""

from numpy.linalg import LinAlgError

from clxp import _publishing
from clxp._linear_algebra.products import matmul, tensordot
from clxp._linear_algebra.vectors import vecdot
from clxp._manipulation.views import matrix_transpose
from clxp.linalg import _determinants, _eigen, _qr, _svd
from clxp.linalg._cholesky import cholesky
from clxp.linalg._determinants import det, slogdet
from clxp.linalg._eigen import eig, eigh, eigvals, eigvalsh
from clxp.linalg._lstsq import lstsq
from clxp.linalg._norms import cond, matrix_norm, norm, vector_norm
from clxp.linalg._products import cross, diagonal, matrix_power, multi_dot, outer, trace
from clxp.linalg._qr import qr
from clxp.linalg._solve import inv, solve
from clxp.linalg._svd import matrix_rank, pinv, svd, svdvals
from clxp.linalg._tensors import tensorinv, tensorsolve

__all__ = [
    "LinAlgError",
    "cholesky",
    "cond",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

_publishing.publish(__name__, globals())
_publishing.name_results(_determinants.SlogdetResult, _eigen.EighResult, _eigen.EigResult)
_publishing.name_results(_qr.QRResult, _svd.SVDResult)
