"""Workloads made of scikit-learn and SciPy calls, which dispatch on their inputs' library.

The two are imported late: they are optional, and SciPy reads SCIPY_ARRAY_API only once.
"""

import warnings
from collections.abc import Callable
from functools import wraps
from importlib import import_module

import numpy as np
from numpy.random import Generator

from benchmarks.accuracy import HostArray, Match
from benchmarks.workloads import CPU_SIZE, Array, Computation, Namespace, Workload

PIPELINES: dict[str, Workload] = {}

_FEATURES, _CLASSES = 20, 3
_MODULES = (
    *("scipy.signal", "scipy.spatial.transform", "scipy.stats", "sklearn.decomposition"),
    *("sklearn.discriminant_analysis", "sklearn.mixture", "sklearn.pipeline"),
)


def rows_at(size: int) -> int:
    """Return the number of samples, which is a million at CPU_SIZE."""
    return size * 10**6 // CPU_SIZE


def import_consumers() -> None:
    """Import what the pipelines use, so that a missing package shows before any is run."""
    for name in _MODULES:
        import_module(name)


def _samples(rows: int) -> dict[str, HostArray]:
    """Return overlapping clusters `x`, their `labels`, and a noisy linear function `y` of them."""
    rng = np.random.default_rng(0)
    labels = rng.integers(0, _CLASSES, rows)
    x = rng.normal(size=(rows, _FEATURES))
    x += (0.5 * rng.normal(size=(_CLASSES, _FEATURES)))[labels]
    return {"x": x, "y": x @ rng.normal(size=_FEATURES) + rng.normal(size=rows), "labels": labels}


def pipeline(
    *inputs: str, match: Match = Match.CLOSE, in_mean: bool = True
) -> Callable[[Computation], Computation]:
    """Register a function of the namespace and of the named parts of `_samples`."""

    def generate(rng: Generator, size: int) -> list[HostArray]:
        samples = _samples(rows_at(size))
        return [samples[name] for name in inputs]

    def register(function: Computation) -> Computation:
        @wraps(function)
        def run(xp: Namespace, *operands: Array) -> Array:
            import sklearn

            with sklearn.config_context(array_api_dispatch=True):
                return function(xp, *operands)

        name = function.__name__
        PIPELINES[name] = Workload(
            name, "pipelines", run, generate, match, None, is_pipeline=True, in_mean=in_mean
        )
        return run

    return register


@pipeline("x")
def scaler(xp: Namespace, x: Array) -> Array:
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(x)


@pipeline("x", match=Match.UP_TO_SIGN)
def pca(xp: Namespace, x: Array) -> Array:
    from sklearn.decomposition import PCA

    return PCA(5, svd_solver="full").fit_transform(x)


@pipeline("x", match=Match.UP_TO_SIGN)
def pca_randomized(xp: Namespace, x: Array) -> Array:
    from sklearn.decomposition import PCA

    model = PCA(5, svd_solver="randomized", power_iteration_normalizer="QR", random_state=0)
    return model.fit_transform(x)


@pipeline("x", "y")
def ridge(xp: Namespace, x: Array, y: Array) -> Array:
    from sklearn.linear_model import Ridge

    return Ridge(solver="svd").fit(x, y).predict(x)


@pipeline("x", "labels")
def lda(xp: Namespace, x: Array, labels: Array) -> Array:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis().fit(x, labels).predict_proba(x)


@pipeline("x")
def gmm(xp: Namespace, x: Array) -> Array:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    # With no tolerance, every library makes the same number of steps, and none converges.
    model = GaussianMixture(_CLASSES, init_params="random", max_iter=20, tol=0, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(x).score_samples(x)


@pipeline("x", "labels")
def logistic(xp: Namespace, x: Array, labels: Array) -> Array:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression().fit(x, labels).predict_proba(x)


@pipeline("x", "y")
def cross_validation(xp: Namespace, x: Array, y: Array) -> Array:
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return cross_val_predict(make_pipeline(StandardScaler(), Ridge(solver="svd")), x, y, cv=3)


@pipeline("x")
def rbf(xp: Namespace, x: Array) -> Array:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(x[:4000, :])  # the result has an element per pair of rows


@pipeline("x")
def ttest(xp: Namespace, x: Array) -> Array:
    from scipy import stats

    half = x.shape[0] // 2
    return stats.ttest_ind(x[:half, :], x[half:, :]).pvalue


@pipeline("x")
def describe(xp: Namespace, x: Array) -> Array:
    from scipy import stats

    return stats.describe(x).kurtosis


# SciPy computes this one in NumPy whatever the input's library, so it compares only transfers.
@pipeline("x", in_mean=False)
def welch(xp: Namespace, x: Array) -> Array:
    from scipy import signal

    return xp.asarray(signal.welch(xp.reshape(x, (-1,)))[1], device=x.device)


@pipeline("y")
def fftconvolve(xp: Namespace, y: Array) -> Array:
    from scipy import signal

    return signal.fftconvolve(y, y[: y.shape[0] // 10])


@pipeline("x")
def logsumexp(xp: Namespace, x: Array) -> Array:
    from scipy import special

    return special.logsumexp(x, axis=1)


@pipeline("x")
def rotation(xp: Namespace, x: Array) -> Array:
    from scipy.spatial.transform import Rotation

    turn = Rotation.from_quat(x[:, :4]) * Rotation.from_rotvec(x[:, 4:7]).inv()
    return turn.apply(x[:, 7:10])
