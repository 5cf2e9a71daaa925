"""Filtered back-projection of a head phantom from a parallel-beam scan with dead detectors."""

import numpy as np

SIZE, VIEWS, BINS, WATER = 80, 90, 127, 1.9
# Added attenuation, two semi-axes, centre and tilt in degrees.
ellipses = np.array(
    [
        [3.6, 0.713, 0.907, 0.0, 0.0, 0],
        [-1.6, 0.641, 0.829, 0.0, -0.013, 0],
        [-0.1, 0.109, 0.293, 0.221, 0.02, -17],
        [-0.1, 0.143, 0.347, -0.233, 0.01, 19],
        [0.35, 0.131, 0.113, 0.052, 0.517, 35],
    ]
)
density, a, b, cx, cy, tilt = ellipses.T[:, :, None, None]
tilt = np.deg2rad(tilt)
axis = np.linspace(-1, 1, SIZE)
x, y = np.meshgrid(axis, axis)
local = (x - cx + 1j * (y - cy)) * np.exp(-1j * tilt)
level = np.hypot(local.real / a, local.imag / b)
phantom = np.tensordot(ellipses[:, 0], level < 1, 1)

# Line integrals through an ellipse have a closed form.
angles = np.arange(VIEWS)[:, None] * np.pi / VIEWS
detector, pitch = np.linspace(-1.45, 1.45, BINS, retstep=True)
shadow = (a * np.cos(angles - tilt)) ** 2 + (b * np.sin(angles - tilt)) ** 2
offset = detector - cx * np.cos(angles) - cy * np.sin(angles)
ideal = np.sum(2 * density * a * b / shadow * np.sqrt(np.fmax(shadow - offset**2, 0)), 0)
photons = np.round(2e6 * np.exp(-ideal)).astype(np.int32)
photons[:, [48, 75]] = 0

dead = np.flatnonzero(~photons.any(0))
sinogram = -np.log(np.maximum(photons, 1) / 2e6)
sinogram[:, dead] = (sinogram[:, dead - 1] + sinogram[:, dead + 1]) / 2

# Band-limited ramp filter, built in space and softened by a Hamming window.
PADDED = 256
lag = np.fft.ifftshift(np.arange(PADDED) - PADDED // 2)
kernel = (np.sinc(lag) / 2 - np.sinc(lag / 2) ** 2 / 4) / pitch
response = np.fft.rfft(kernel).real * np.hamming(PADDED + 1)[PADDED // 2 :]
filtered = np.fft.irfft(np.fft.rfft(sinogram, PADDED, 1) * response, PADDED, 1)[:, :BINS]

rays = np.cos(angles) * x.ravel() + np.sin(angles) * y.ravel()
fraction, whole = np.modf((rays - detector[0]) / pitch)
left = whole.astype(np.intp)
samples = (1 - fraction) * np.take_along_axis(filtered, left, 1)
samples += fraction * np.take_along_axis(filtered, left + 1, 1)
image = samples.sum(0).reshape(SIZE, SIZE) * np.pi / VIEWS

hounsfield = 1000 * (image / WATER - 1)
brain = level[1] < 0.85
lesion = brain & (hounsfield > 150)
truth = level[4] < 1
spots = np.argwhere(lesion)

print(
    {
        "dead_detectors": dead,
        "mass_spread": sinogram.sum(1).std() * pitch,
        "brain_rmse": np.sqrt(np.mean((image - phantom)[brain] ** 2)),
        "correlation": np.corrcoef(image.ravel(), phantom.ravel())[0, 1],
        "brain_median_hu": np.median(hounsfield[brain]),
        "tissue_pixels": np.histogram(hounsfield, [-1500, -500, 25, 150, 400, 3000])[0],
        "lesion_dice": 2 * np.logical_and(lesion, truth).sum() / (lesion.sum() + truth.sum()),
        "lesion_box": np.concatenate([spots.min(0), spots.max(0)]),
        "central_profile": hounsfield[SIZE // 2, 20:60:5].round(1),
    }
)
