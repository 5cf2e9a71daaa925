"""Travel times, centrality and robustness of a ring-and-spoke metro network."""

import numpy as np

SPOKES, RINGS = 7, 4
stations = 1 + np.arange(SPOKES * RINGS).reshape(RINGS, SPOKES)
n = stations.size + 1
angle = np.radians([0, 43, 101, 148, 205, 262, 311])
radius = np.geomspace(1.2, 9, RINGS)[:, None] * (1 + 0.15 * np.sin(3 * angle + 1))
position = np.insert((radius * np.exp(1j * angle)).ravel(), 0, 0)

edges = np.vstack(
    [
        np.c_[np.zeros(SPOKES, int), stations[0]],
        np.c_[stations[:-1].ravel(), stations[1:].ravel()],
        np.c_[stations[[0, 2]].ravel(), np.roll(stations[[0, 2]], -1, 1).ravel()],
        [[9, 10], [12, 20]],
    ]
)
src, dst = edges.T
minutes = 0.7 + 1.8 * abs(position[src] - position[dst])
cost = np.full((n, n), np.inf)
cost[src, dst] = cost[dst, src] = minutes
adjacency = np.isfinite(cost).astype(float)
cost[np.diag_indices(n)] = 0
degree = np.bincount(edges.ravel())


def shortest_paths(cost):
    dist = cost.copy()
    for k in range(len(dist)):
        np.minimum(dist, dist[:, [k]] + dist[[k], :], out=dist)
    return dist


def efficiency(dist):
    return np.reciprocal(dist[~np.eye(len(dist), dtype=bool)]).mean()


dist = shortest_paths(cost)
on_route = np.isclose(dist[:, :, None] + dist[None, :, :], dist[:, None, :])
betweenness = (on_route.sum(axis=(0, 2)) - (2 * n - 1)) // 2
survivors = np.delete(np.arange(n), 0)
without_hub = shortest_paths(cost[np.ix_(survivors, survivors)])

transition = adjacency / cost.clip(1)
transition /= transition.sum(1, keepdims=True)
rank = np.ones(n) / n
for _ in range(50):
    updated = 0.25 / n + 0.75 * rank @ transition
    change, rank = np.linalg.norm(updated - rank, 1), updated
    if change < 1e-6:
        break

laplacian = np.diag(degree) - adjacency
green = np.linalg.pinv(laplacian, 1e-10, hermitian=True)
resistance = np.add.outer(green.diagonal(), green.diagonal()) - 2 * green

results = {
    "degree_counts": np.bincount(degree),
    "diameter_minutes": dist.max(),
    "most_central": int(dist.sum(1).argmin()),
    "top_betweenness": np.sort(betweenness)[-5:],
    "efficiency_with_and_without_hub": np.array([efficiency(dist), efficiency(without_hub)]),
    "pagerank_by_ring": rank[stations].sum(1),
    "triangles": round(np.trace(np.linalg.matrix_power(adjacency, 3)) / 6),
    "algebraic_connectivity": np.linalg.eigvalsh(laplacian)[1],
    "log_spanning_trees": np.linalg.slogdet(laplacian[1:, 1:]).logabsdet,
    "kirchhoff_index": np.triu(resistance).sum(),
}
print(results)
