"""Finite-element statics, influence lines and vibration modes of a steel Warren truss."""

import numpy as np

BAYS, SPAN, HEIGHT = 8, 40.0, 4.5
YOUNG, DENSITY, GRAVITY = 210e9, 7850.0, 9.81
x = np.linspace(0, SPAN, BAYS + 1)
nodes = np.block(
    [
        [x[:, None], np.zeros((BAYS + 1, 1))],
        [(x[:-1, None] + x[1:, None]) / 2, np.full((BAYS, 1), HEIGHT)],
    ]
)
deck, top = np.split(np.arange(len(nodes)), [BAYS + 1])
pairs = [(deck[:-1], deck[1:]), (top[:-1], top[1:]), (deck[:-1], top), (top, deck[1:])]
bars = np.concatenate([np.stack(pair, 1) for pair in pairs])
area = np.repeat([6e-3, 8e-3, 4e-3], [BAYS, BAYS - 1, 2 * BAYS])

delta = nodes[bars[:, 1]] - nodes[bars[:, 0]]
length = np.linalg.norm(delta, axis=1)
direction = np.hstack([-delta, delta]) / length[:, None]
dofs = (2 * bars[:, :, None] + [0, 1]).reshape(-1, 4)
axial = YOUNG * area / length

stiffness = np.zeros((nodes.size, nodes.size))
element = np.einsum("e,ei,ej->eij", axial, direction, direction)
np.add.at(stiffness, (dofs[:, :, None], dofs[:, None, :]), element)
mass = np.bincount(bars.ravel(), weights=(DENSITY * area * length / 2).repeat(2))
mass[deck] += 4000.0
fixed = [0, 1, 2 * BAYS + 1]
free = np.setdiff1d(np.arange(nodes.size), fixed)
reduced = stiffness[np.ix_(free, free)]


def displace(loads):
    u = np.zeros_like(loads)
    u[free] = np.linalg.solve(reduced, loads[free])
    return u


load = np.zeros(nodes.size)
load[1::2] -= GRAVITY * mass
load[2 * deck[[2, 3]] + 1] -= [120e3, 180e3]  # a parked lorry
u = displace(load)
force = axial * np.vecdot(direction, u[dofs])
euler = np.pi**2 * YOUNG * (0.45 * area**2) / length**2
utilisation = np.where(force < 0, -force / np.minimum(euler, 355e6 * area), force / (355e6 * area))

# One unit load case for each interior deck joint.
unit_loads = -np.identity(nodes.size)[:, 2 * deck[1:-1] + 1]
influence = axial[:, None] * (direction[..., None] * displace(unit_loads)[dofs]).sum(1)

scale = mass.repeat(2)[free] ** -0.5
omega2, modes = np.linalg.eigh(scale[:, None] * reduced * scale)
vertical = (free % 2 == 1) / scale
participation = (vertical @ modes) ** 2 / (vertical @ vertical)

results = {
    "deck_deflection_mm": 1e3 * u.reshape(-1, 2)[deck, 1],
    "vertical_reactions_kn": (stiffness @ u - load)[fixed[1:]] / 1e3,
    "extreme_stress_mpa": np.array([(force / area).min(), (force / area).max()]) / 1e6,
    "critical_bar": bars[utilisation.argmax()],
    "max_utilisation": utilisation.max(),
    "strain_energy": 0.5 * np.inner(load, u),
    "midspan_chord_influence": influence[BAYS // 2],
    "frequencies_hz": np.sqrt(omega2[:4]) / (2 * np.pi),
    "modal_mass_fraction": participation[:4].cumsum(),
}
print(results)
