"""An age-structured SEIR epidemic with a school closure, integrated by Runge-Kutta."""

import numpy as np

population = np.array([2.1, 3.4, 3.0, 1.5]) * 1e5
reported = np.array([[9, 3.5, 2, 0.5], [2, 7, 3.5, 0.8], [1.3, 4, 5, 1.1], [0.6, 1.6, 2.2, 2.5]])
susceptibility = np.array([0.7, 1.0, 1.0, 1.2])
hospital_risk = np.array([0.002, 0.012, 0.045, 0.16])
sigma, gamma, r0 = 1 / 4, 1 / 6, 3.0
dt, steps = 3.0, 50

# Contacts must be reciprocal between groups.
totals = reported * population[:, None]
contacts = (totals + totals.T) / (2 * population[:, None])
closed = contacts.copy()
closed[0, 0] *= 0.3
closed[1:, 1:] *= 0.8


def spectral_radius(matrix):
    return np.abs(np.linalg.eigvals(matrix)).max()


beta = r0 * gamma / spectral_radius(susceptibility[:, None] * contacts)


def rates(y, mixing):
    s, e, i, _ = y
    infections = beta * susceptibility * s * (mixing @ (i / population))
    return np.stack([-infections, infections - sigma * e, sigma * e - gamma * i, gamma * i])


def simulate(closure_threshold=np.inf):
    y = np.zeros((4, population.size))
    y[1] = [20, 60, 40, 10]
    y[0] = population - y[1]
    history = np.empty((steps + 1, *y.shape))
    history[0] = y
    for n in range(steps):
        mixing = closed if y[2].sum() > closure_threshold else contacts
        k1 = rates(y, mixing)
        k2 = rates(y + dt / 2 * k1, mixing)
        k3 = rates(y + dt / 2 * k2, mixing)
        k4 = rates(y + dt * k3, mixing)
        y += dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
        history[n + 1] = y
    return history


t = np.arange(steps + 1) * dt
runs = np.array([simulate(), simulate(5000)])
prevalence = runs[:, :, 2].sum(axis=-1)
incidence = -np.diff(runs[:, :, 0], axis=1)
admissions = np.einsum("sta,a->st", incidence, hospital_risk)
stay = np.exp(-t[:10] / 8)
beds = np.apply_along_axis(lambda a: np.convolve(a, stay)[:steps], 1, admissions)

early = (t >= 12) & (t <= 36)
growth, _ = np.polyfit(t[early], np.log(prevalence[0, early]), 1)

# The final-size relation gives an independent check of the unmitigated run.
attack = np.ones_like(population)
for _ in range(50):
    previous, attack = attack, -np.expm1(-beta / gamma * susceptibility * (contacts @ attack))
    if np.allclose(attack, previous, rtol=1e-9, atol=0):
        break

results = {
    "attack_rate": 1 - runs[:, -1, 0] / population,
    "final_size": attack,
    "peak_day": t[prevalence.argmax(1)],
    "peak_beds": beds.max(1),
    "person_days_ill": np.trapezoid(prevalence, t),
    "doubling_time": np.log(2) / growth,
    "r_under_closure": beta / gamma * spectral_radius(np.diag(susceptibility) @ closed),
    "population_conserved": np.allclose(runs.sum(2), population),
}
print(results)
