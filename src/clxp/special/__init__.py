"""Special functions, as in `scipy.special`. They fuse like other elementwise functions."""

from clxp import _publishing
from clxp.special._bessel import i0, i1, j0, j1, jn, y0, y1, yn
from clxp.special._erf import erf, erfc, erfinv, log_ndtr, ndtr, ndtri
from clxp.special._gamma import gamma, gammaln, psi
from clxp.special._incomplete import betainc, chdtrc, gammainc, gammaincc, stdtr
from clxp.special._logistic import entr, expit, logit, rel_entr, xlogy

__all__ = [
    "betainc",
    "chdtrc",
    "entr",
    "erf",
    "erfc",
    "erfinv",
    "expit",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammaln",
    "i0",
    "i1",
    "j0",
    "j1",
    "jn",
    "log_ndtr",
    "logit",
    "ndtr",
    "ndtri",
    "psi",
    "rel_entr",
    "stdtr",
    "xlogy",
    "y0",
    "y1",
    "yn",
]

_publishing.publish(__name__, globals())
