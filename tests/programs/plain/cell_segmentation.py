"""Segment the nuclei in a synthetic fluorescence micrograph and measure their shapes."""

import numpy as np

np.random.seed(3)
SIZE = 96
yy, xx = np.mgrid[:SIZE, :SIZE]
nuclei = [(18, 20, 9, 6, 30), (22, 66, 7, 7, 0), (50, 42, 11, 5, 120), (76, 18, 6, 5, 75)]
nuclei += [(72, 74, 10, 8, 160), (48, 82, 5, 4, 45)]
photons = 20 + 0.15 * xx + 0.08 * yy
for row, col, major, minor, degrees in nuclei:
    c, s = np.cos(np.deg2rad(degrees)), np.sin(np.deg2rad(degrees))
    u, v = c * (xx - col) + s * (yy - row), c * (yy - row) - s * (xx - col)
    photons[(u / major) ** 2 + (v / minor) ** 2 <= 1] += 90 + 4 * major
raw = np.random.poisson(photons).astype(np.uint16)
raw.flat[np.random.randint(0, raw.size, 25)] = 4095  # hot pixels


def neighbourhood(image, mode="edge"):
    return np.lib.stride_tricks.sliding_window_view(np.pad(image, 1, mode), (3, 3))


def otsu(image):
    counts = np.bincount(image.ravel(), minlength=256)
    below, moment = counts.cumsum(), (counts * np.arange(256)).cumsum()
    above = below[-1] - below
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = (moment[-1] * below - moment * below[-1]) ** 2.0 / (below * above)
    return np.average(np.arange(256), weights=np.nan_to_num(spread / np.nanmax(spread)) ** 50)


# Remove hot pixels, then the tilted background.
clean = np.median(neighbourhood(raw), axis=(2, 3))
dark = clean < np.percentile(clean, 80)
plane = np.dstack([np.ones_like(clean), xx, yy])
tilt = np.linalg.lstsq(plane[dark], clean[dark], rcond=None)[0]
flat = np.clip(clean - plane @ tilt, 0, 255).round().astype(np.uint8)

threshold = otsu(flat)
eroded = neighbourhood(flat > threshold).all(axis=(-2, -1))
mask = neighbourhood(eroded).any(axis=(-2, -1))

# Connected components: spread the largest pixel number through each object.
labels = np.where(mask, np.arange(1, mask.size + 1).reshape(mask.shape), 0)
for _ in range(40):
    grown = neighbourhood(labels, "constant").max((2, 3)) * mask
    if np.array_equal(grown, labels):
        break
    labels = grown
ids, member, area = np.unique(labels[mask], return_inverse=True, return_counts=True)

points = np.argwhere(mask)
centroid = np.zeros((ids.size, 2))
np.add.at(centroid, member, points)
centroid /= area[:, None]
offset = points - centroid[member]
inertia = np.zeros((ids.size, 2, 2))
np.add.at(inertia, member, offset[:, :, None] * offset[:, None, :])
short_axis, long_axis = 4 * np.sqrt(np.linalg.eigvalsh(inertia / area[:, None, None])).T
outline = mask & ~neighbourhood(mask).all((2, 3))

results = {
    "background": tilt,
    "threshold": threshold,
    "count": len(ids),
    "area": area,
    "centroid": centroid,
    "aspect_ratio": long_axis / short_axis,
    "mean_intensity": np.bincount(member, flat[mask]) / area,
    "edge_sharpness": np.hypot(*np.gradient(flat.astype(float)))[outline].mean(),
}
print(results)
