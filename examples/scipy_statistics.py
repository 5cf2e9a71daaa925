"""Compare two groups with scipy.stats on clxp arrays, and count the bytes that leave the device."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # before SciPy is imported

import numpy as np
from scipy import stats

import clxp

# Four measurements per subject. The treatment shifts only the last.
rng = np.random.default_rng(0)
control = clxp.asarray(rng.normal(size=(20_000, 4)))
treated = clxp.asarray(rng.normal(loc=[0, 0, 0, 0.05], size=(20_000, 4)))

with clxp.profile() as profile:
    means = stats.describe(treated).mean.tolist()
    p_values = stats.ttest_ind(control, treated).pvalue.tolist()

assert p_values[3] < 0.001 < min(p_values[:3])

for column, (mean, p) in enumerate(zip(means, p_values, strict=True)):
    print(f"column {column}: mean {mean:+.3f}, p = {p:.2g}")
print(f"Downloaded {profile.bytes_to_host:,} bytes, for an input of {2 * control.nbytes:,}")
