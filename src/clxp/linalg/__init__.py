"""The standard's linear algebra extension."""

from numpy.linalg import LinAlgError

from clxp._linear_algebra.products import matmul, tensordot, vecdot
from clxp._manipulation.views import matrix_transpose
from clxp.linalg._cholesky import cholesky
from clxp.linalg._determinants import det, slogdet
from clxp.linalg._eigen import eig, eigh, eigvals, eigvalsh
from clxp.linalg._lstsq import lstsq
from clxp.linalg._norms import matrix_norm, vector_norm
from clxp.linalg._products import cross, diagonal, matrix_power, outer, trace
from clxp.linalg._qr import qr
from clxp.linalg._solve import inv, solve
from clxp.linalg._svd import matrix_rank, pinv, svd, svdvals

__all__ = [
    "LinAlgError",
    "cholesky",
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
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]
