"""A short velocity-Verlet run of a cold Lennard-Jones argon crystal, in reduced units."""

import numpy as np

CELLS, DENSITY, CUTOFF, DT, STEPS = 3, 1.02, 2.3, 0.005, 60
KELVIN = 119.8
basis = np.vstack([np.zeros(3), (1 - np.eye(3)) / 2])
corners = np.indices((CELLS,) * 3).reshape(3, -1).T
N = len(corners) * len(basis)
box = np.cbrt(N / DENSITY)
sites = (corners[:, None] + basis + 0.25).reshape(N, 3) * box / CELLS
first, second = np.triu_indices(N, 1)

velocity = np.sin(np.outer(np.arange(1, N + 1) ** 2, np.sqrt([2, 3, 5])))
velocity -= velocity.mean(0)
velocity *= np.sqrt(0.4 * (3 * N - 3) / np.sum(velocity**2))


def lennard_jones(r):
    inverse6 = r**-6
    return 4 * inverse6 * (inverse6 - 1), 24 * inverse6 * (2 * inverse6 - 1) / r


def interact(position):
    """Shifted-force interactions between nearest periodic images."""
    delta = position[first] - position[second]
    delta -= box * np.rint(delta / box)
    r = np.sqrt(np.einsum("ij,ij->i", delta, delta))
    (u, f), (u_cut, f_cut) = lennard_jones(r), lennard_jones(CUTOFF)
    near = r < CUTOFF
    push = np.where(near, f - f_cut, 0.0)
    pair_force = delta * (push / r)[:, None]
    force = np.zeros_like(position)
    np.add.at(force, first, pair_force)
    np.subtract.at(force, second, pair_force)
    return force, np.sum(u - u_cut + (r - CUTOFF) * f_cut, where=near), push @ r, r


position = sites.copy()
force = interact(position)[0]
history = np.empty((STEPS, N, 3))
potential, virial = np.zeros((2, STEPS))
for step in range(STEPS):
    velocity += DT / 2 * force
    position += DT * velocity
    force, potential[step], virial[step], distances = interact(position)
    velocity += DT / 2 * force
    history[step] = velocity

kinetic = np.square(history).sum((1, 2)) / 2
energy = (kinetic + potential) / N
pair_counts, shells = np.histogram(distances, 30, (0.8, box / 2))
rdf = pair_counts / (2 / 3 * np.pi * np.diff(shells**3) * N * DENSITY)
neighbours = np.bincount(np.r_[first, second][np.tile(distances < 1.35, 2)], minlength=N)
spectrum = np.abs(np.fft.rfft(history * np.hanning(STEPS)[:, None, None], 256, axis=0)) ** 2
vacf = np.tensordot(history, history[0], 2)
bragg = np.exp(4j * np.pi * CELLS / box * position).mean(0)

print(
    {
        "temperature_kelvin": KELVIN * 2 * kinetic[STEPS // 2 :].mean() / (3 * N - 3),
        "pressure": np.mean(2 * kinetic + virial) / (3 * box**3),
        "energy_per_atom": energy.mean(),
        "energy_conserved": bool(np.ptp(energy) < 5e-3),
        "rdf_peak": (shells[rdf.argmax()], rdf.max()),
        "coordination": np.unique(neighbours, return_counts=True),
        "mean_square_displacement": ((position - sites) ** 2).sum(1).mean(),
        "velocity_autocorrelation": vacf[::10] / vacf[0],
        "mean_frequency": np.average(np.fft.rfftfreq(256, DT), weights=spectrum.sum((1, 2))),
        "bragg_order": np.abs(bragg),
    }
)
