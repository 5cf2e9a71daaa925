"""Find a planet in unevenly sampled radial velocities and fit its Keplerian orbit."""

import numpy as np

np.random.seed(51)
t = np.sort(np.random.uniform(0, 400, 140))
t = t[np.mod(t, 29.53) > 4]  # no observing near full moon
error = np.random.uniform(1.5, 3.0, t.size)


def eccentric_anomaly(mean, ecc):
    anomaly = mean + ecc * np.sin(mean)
    for _ in range(20):
        delta = (anomaly - ecc * np.sin(anomaly) - mean) / (1 - ecc * np.cos(anomaly))
        anomaly -= delta
        if np.all(np.abs(delta) < 1e-12):
            break
    return anomaly


def velocity(params):
    period, amplitude, h, k, longitude, offset = params
    ecc, omega = np.hypot(h, k), np.arctan2(h, k)
    half = eccentric_anomaly((2 * np.pi * t / period + longitude - omega) % (2 * np.pi), ecc) / 2
    true = 2 * np.arctan2(np.sqrt(1 + ecc) * np.sin(half), np.sqrt(1 - ecc) * np.cos(half))
    return offset + amplitude * (np.cos(true + omega) + k)


rv = velocity([17.3, 42.0, 0.15, 0.2, 1.1, -8.0]) + np.random.normal(0, error)

# Floating-mean periodogram: one weighted linear fit for each trial frequency.
weight = error**-2
frequency = np.linspace(1 / 100, 1 / 3, 1500)
phase = 2 * np.pi * np.multiply.outer(frequency, t)
design = np.stack([np.cos(phase), np.sin(phase), np.ones_like(phase)], axis=-1)
normal = design.swapaxes(1, 2) @ (design * weight[:, np.newaxis])
coef = np.linalg.solve(normal, ((weight * rv) @ design)[..., None]).squeeze(-1)
chi2 = np.square(rv - np.einsum("fnk,fk->fn", design, coef)) @ weight
power = 1 - chi2 / np.sum(weight * (rv - np.average(rv, weights=weight)) ** 2)
best = np.argmax(power)

# Refine by Gauss-Newton with a central-difference Jacobian.
a, b, offset = coef[best]
params = np.r_[1 / frequency[best], np.hypot(a, b), 0.05, 0.05, np.arctan2(-b, a), offset]
for _ in range(12):
    columns = [(velocity(params + d) - velocity(params - d)) / 2e-4 for d in 1e-4 * np.eye(6)]
    jacobian = np.column_stack(columns) / error[:, None]
    step, *_ = np.linalg.lstsq(jacobian, (rv - velocity(params)) / error)
    params += step
    if np.linalg.norm(step) < 1e-7:
        break

residual = rv - velocity(params)
ecc = np.hypot(*params[2:4])
results = {
    "periodogram_period": 1 / frequency[best],
    "peak_power": power[best],
    "parameters": params,
    "uncertainties": np.sqrt(np.diag(np.linalg.inv(jacobian.T @ jacobian))),
    "eccentricity": ecc,
    "periastron_degrees": np.degrees(np.arctan2(params[2], params[3])),
    "jupiter_masses": params[1] / 28.4329 * np.sqrt(1 - ecc**2) * np.cbrt(params[0] / 365.25),
    "reduced_chi2": (residual**2 * weight).sum() / (len(t) - len(params)),
    "robust_scatter": 1.4826 * np.median(np.abs(residual - np.median(residual))),
}
print(results)
