"""Fit a scikit-learn pipeline on clxp arrays, and count the bytes that leave the device."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # before SciPy is imported, which scikit-learn does

import numpy as np
import sklearn
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clxp

# Twenty noisy measurements of five hidden factors, which also decide the target.
rng = np.random.default_rng(0)
factors = rng.normal(size=(20_000, 5))
x = clxp.asarray(factors @ rng.normal(size=(5, 20)) + 0.1 * rng.normal(size=(20_000, 20)))
y = clxp.asarray(factors @ rng.normal(size=5))

model = make_pipeline(StandardScaler(), PCA(5, svd_solver="full"), Ridge(solver="svd"))
with sklearn.config_context(array_api_dispatch=True), clxp.profile() as profile:
    model.fit(x[:15_000], y[:15_000])
    score = model.score(x[15_000:], y[15_000:])

assert score > 0.99

print(f"R^2 on held-out rows: {score:.4f}")
print(f"The coefficients are on {model[-1].coef_.device.name}")
print(f"Downloaded {profile.bytes_to_host:,} bytes, for an input of {x.nbytes:,}")
