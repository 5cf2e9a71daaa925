"""Count and measure the cells in a noisy image, all on the device.

`python examples/segmentation.py FILE.png` also draws the steps, with matplotlib.
"""

import sys

import numpy as np

import clxp
from clxp import ndimage

SIDE, SPACING = 512, 64


def synthetic_cells() -> tuple[clxp.Array, np.ndarray]:
    """Return an image of discs under uneven light and noise, and their radii."""
    rng = np.random.default_rng(0)
    cells = (SIDE // SPACING) ** 2
    radii = rng.uniform(8, 19, cells)
    middles = np.indices((SIDE // SPACING,) * 2).reshape(2, -1) * SPACING + rng.uniform(
        26, 38, (2, cells)
    )
    y, x = np.indices((SIDE, SIDE))
    inside = sum(np.hypot(y - a, x - b) < r for a, b, r in zip(*middles, radii, strict=True))
    image = inside + 1.5 * x / SIDE + rng.normal(0, 0.25, (SIDE, SIDE))
    return clxp.asarray(image, dtype=clxp.float32), radii


def main() -> None:
    image, radii = synthetic_cells()

    with clxp.profile() as p:
        blurred = ndimage.gaussian_filter(image, 2)
        # Both gradients, their length and the threshold are one kernel.
        edges = clxp.hypot(ndimage.sobel(blurred, 0), ndimage.sobel(blurred, 1)) > 0.8
        cells = ndimage.binary_fill_holes(ndimage.binary_opening(edges))
        labels, count = ndimage.label(cells)
        sizes = ndimage.sum_labels(cells, labels, clxp.arange(1, count + 1)).finish()

    # An outline reaches some two pixels past its cell.
    found = np.sort(np.sqrt(clxp.asnumpy(sizes) / np.pi))
    assert count == radii.size
    assert np.allclose(found - 2, np.sort(radii), atol=0.7)
    print(
        f"{count} cells of {int(sizes.min())} to {int(sizes.max())} pixels, on {image.device.name}"
    )
    print(f"{p.kernels} kernels ran, and {p.bytes_to_host} bytes came to the host")
    if len(sys.argv) > 1:
        areas = clxp.where(cells, sizes[clxp.maximum(labels - 1, 0)], clxp.nan)
        draw(sys.argv[1], {"Image": image, "Edges": edges, "Cells by area, in pixels": areas})


def draw(path: str, steps: dict[str, clxp.Array]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 3), layout="constrained")
    for axes, (title, step), colours in zip(
        figure.subplots(1, 3), steps.items(), ("gray", "gray", "viridis"), strict=True
    ):
        shown = axes.imshow(clxp.asnumpy(step), cmap=colours)
        axes.set(title=title, xticks=[], yticks=[])
    figure.colorbar(shown)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main()
