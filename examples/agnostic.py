"""A library function that is written once, and runs on NumPy's arrays and on clxp's."""

from typing import Any

import numpy as np

import clxp


def nearest_centres(points: Any, centres: Any) -> Any:
    """Return the index of the centre nearest to each point. Nothing here names a library."""
    xp = points.__array_namespace__()
    differences = points[:, None, :] - centres[None, :, :]
    return xp.argmin(xp.sum(differences**2, axis=2), axis=1)


def main() -> None:
    rng = np.random.default_rng(0)
    # Whole coordinates make every distance exact, so both libraries break ties alike.
    points = rng.integers(0, 100, (20_000, 16)).astype(np.float32)
    centres = points[:32]

    on_device = clxp.asarray(points), clxp.asarray(centres)
    with clxp.profile() as p:
        labels = nearest_centres(*on_device).finish()

    assert np.array_equal(clxp.asnumpy(labels), nearest_centres(points, centres))
    print(f"{labels.size:,} points labelled on {labels.device.name} in {p.kernels} kernels")
    print(f"clxp used {p.peak_bytes:,} bytes; NumPy's differences take {32 * points.nbytes:,}")


if __name__ == "__main__":
    main()
