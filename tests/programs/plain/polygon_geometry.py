"""Moments, convex hull, bounding rectangle and point queries for a lobed simple polygon."""

import numpy as np

N = 90
theta = np.linspace(0, 2 * np.pi, N, endpoint=False)
radius = 3 + 0.9 * np.cos(5 * theta + 0.4) + 0.5 * np.sin(2 * theta + 1) + 0.3 * np.cos(3 * theta)
ring = np.c_[1.4 * radius * np.cos(theta) + 0.7, radius * np.sin(theta) - 0.3]


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def shoelace(vertices):
    return cross(vertices, np.roll(vertices, -1, 0)).sum() / 2


following = np.roll(ring, -1, axis=0)
edges = following - ring
lengths = np.hypot(*edges.T)
area = shoelace(ring)
centroid = np.average((ring + following) / 3, 0, cross(ring, following))
heading = np.unwrap(np.arctan2(edges[:, 1], edges[:, 0]))
turns = np.ediff1d(heading, to_end=heading[0] + 2 * np.pi - heading[-1])

# A directed chord belongs to the hull when no vertex lies to its right.
chords = ring[None] - ring[:, None]
supporting = np.all(cross(chords[:, :, None], chords[:, None]) > -1e-9, axis=2)
np.fill_diagonal(supporting, False)
hull_ids, _ = np.nonzero(supporting)
hull = ring[hull_ids]

# The smallest enclosing rectangle has one side along an edge of the hull.
along = np.diff(hull, axis=0, append=hull[:1])
along /= np.linalg.norm(along, axis=1)[:, None]
frames = np.stack([along, np.fliplr(along) * [-1, 1]], 1)
extents = np.ptp(frames @ hull.T, axis=2)
rectangle = extents[extents.prod(1).argmin()]

# Even-odd containment and distance to the boundary on a grid of probes.
gx, gy = np.meshgrid(np.linspace(-6.1, 7.3, 56), np.linspace(-5.2, 4.9, 44))
probes = np.column_stack([gx.ravel(), gy.ravel()])
relative = probes[:, None] - ring
straddles = (ring[:, 1] > probes[:, 1:]) != (following[:, 1] > probes[:, 1:])
crossings = straddles & (cross(edges, relative) * np.sign(edges[:, 1]) > 0)
inside = np.logical_xor.reduce(crossings, 1)
foot = np.clip(np.einsum("pek,ek->pe", relative, edges) / lengths**2, 0, 1)
distance = np.sqrt(np.square(relative - foot[..., None] * edges).sum(-1).min(1))
signed = np.where(inside, -distance, distance)

arc = np.r_[0, lengths.cumsum()]
stations = np.linspace(0, arc[-1], 40, False)
coarse = np.transpose([np.interp(stations, arc[:-1], c, period=arc[-1]) for c in ring.T])

print(
    {
        "area": area,
        "perimeter": arc[-1],
        "centroid": centroid,
        "reflex_vertices": int((turns < 0).sum()),
        "hull_vertices": hull_ids,
        "solidity": area / shoelace(hull),
        "diameter": np.linalg.norm(chords, axis=-1).max(),
        "smallest_rectangle": np.sort(rectangle),
        "grid_area": inside.sum() * (gx[0, 1] - gx[0, 0]) * (gy[1, 0] - gy[0, 0]),
        "principal_spreads": np.sqrt(np.linalg.eigvalsh(np.cov(probes[inside].T))),
        "inscribed_circle": np.append(probes[signed.argmin()], -signed.min()),
        "resampled_area_ratio": shoelace(coarse) / area,
    }
)
