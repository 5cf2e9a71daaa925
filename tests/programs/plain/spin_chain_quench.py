"""Exact diagonalisation of a transverse-field Ising chain: its ground state,
thermodynamics, and the growth of entanglement after a quench."""

from functools import reduce

import numpy as np

SITES = 6
DIM = 2**SITES
X = np.array([[0, 1], [1, 0]])
Y = np.array([[0, -1j], [1j, 0]])
Z = np.diag([1, -1])


def on_site(operator, site):
    return reduce(np.kron, [operator if k == site else np.eye(2) for k in range(SITES)])


def entropy(state, cut):
    weights = np.linalg.svd(state.reshape(2**cut, -1), compute_uv=False) ** 2
    weights = weights[weights > 1e-14]
    return -np.sum(weights * np.log2(weights))


def concurrence(state):
    """Entanglement between the two middle spins."""
    tensor = state.reshape(2 ** (SITES // 2 - 1), 4, -1)
    rho = np.tensordot(tensor, tensor.conj(), axes=([0, 2], [0, 2]))
    flip = np.kron(Y, Y)
    product = np.linalg.multi_dot([rho, flip, rho.conj(), flip])
    roots = np.sort(np.sqrt(np.abs(np.linalg.eigvals(product))))
    return max(0.0, roots[-1] - roots[:-1].sum())


bits = (np.arange(DIM)[:, None] >> np.arange(SITES)[::-1]) & 1
spins = 1 - 2 * bits
coupling = -np.diag((spins[:, :-1] * spins[:, 1:]).sum(1))
transverse = sum(on_site(X, k) for k in range(SITES))
hamiltonian = coupling - 1.2 * transverse - 0.15 * on_site(Z, 0)
energies, vectors = np.linalg.eigh(hamiltonian)
ground = vectors[:, 0]
correlation = np.einsum("s,si,sj->ij", ground**2, spins, spins)

beta = np.logspace(-1, 0.5, 4)
exponent = -np.outer(beta, energies)
boltzmann = np.exp(exponent - np.logaddexp.reduce(exponent, axis=1, keepdims=True))
heat_capacity = beta**2 * (boltzmann @ energies**2 - (boltzmann @ energies) ** 2) / SITES

# Release a domain wall and follow it.
initial = np.zeros(DIM, dtype=complex)
initial[2 ** (SITES // 2) - 1] = 1
propagator = (vectors * np.exp(-0.05j * energies)) @ vectors.conj().T
psi = initial.copy()
magnetisation, entanglement, echo = [], [], []
for _ in range(40):
    psi = propagator @ psi
    magnetisation.append(np.abs(psi) ** 2 @ spins)
    entanglement.append(entropy(psi, SITES // 2))
    echo.append(abs(np.vdot(initial, psi)) ** 2)

results = {
    "lowest_energies": energies[:4],
    "spin_correlation": correlation[0],
    "ground_entropy": np.array([entropy(ground, cut) for cut in range(1, SITES)]),
    "concurrence": concurrence(ground),
    "heat_capacity": heat_capacity,
    "mean_magnetisation": np.mean(magnetisation, axis=0),
    "entanglement": np.array(entanglement)[7::8],
    "loschmidt_echo": np.take(echo, [0, 4, 9, 19]),
    "final_energy": np.vdot(psi, hamiltonian @ psi).real,
    "unitary": np.allclose(propagator @ propagator.conj().T, np.eye(DIM)),
}
print(results)
