"""Drainage network and storm hydrograph of a synthetic valley, by steepest-descent routing."""

import numpy as np

ROWS, COLS, CELL = 60, 48, 30.0
y, x = np.mgrid[:ROWS, :COLS] * CELL
thalweg = 700 + 170 * np.sin(y / 310)
dem = 200 + 0.045 * y + 0.09 * np.hypot(x - thalweg, 40) + 2.5 * np.sin(x / 97) * np.cos(y / 83)
dz_dy, dz_dx = np.gradient(dem, CELL)
slope = np.hypot(dz_dx, dz_dy)

# Every cell drains to the steepest of its eight neighbours; sinks drain to themselves.
offsets = np.delete(np.indices((3, 3)).reshape(2, -1).T - 1, 4, 0)
lengths = CELL * np.linalg.norm(offsets, axis=1)
walled = np.pad(dem, 1, constant_values=1e4)
windows = np.lib.stride_tricks.sliding_window_view(walled, (3, 3))
drops = (dem[..., None] - windows[:, :, offsets[:, 0] + 1, offsets[:, 1] + 1]) / lengths
direction = drops.argmax(-1).ravel()
steepest = drops.max(-1).ravel()
is_sink = steepest <= 0
cells = np.arange(dem.size)
receiver = np.where(is_sink, cells, cells + (offsets @ [COLS, 1])[direction])

# Pointer doubling accumulates the upstream area in a logarithmic number of passes.
area = np.ones(dem.size + 1)
jump = np.append(np.where(is_sink, dem.size, receiver), dem.size)
for _ in range(8):
    np.add.at(area, jump[:-1], area[:-1].copy())
    jump = jump[jump]
area = area[:-1]
channel = area >= 40
wetness = np.log(area * CELL / slope.ravel().clip(1e-3))

speed = np.where(channel, 4.0, 0.8) * np.sqrt(np.maximum(steepest, 1e-3))
minutes = np.where(is_sink, 0, lengths[direction] / speed / 60)
outlet = receiver.copy()
for _ in range(8):
    minutes = minutes + minutes[outlet]
    outlet = outlet.take(outlet)
outlets, basin_cells = np.unique(outlet, return_counts=True)
main_outlet = outlets[basin_cells.argmax()]
basin = outlet == main_outlet

# Curve-number losses on a design storm, routed through the time-area diagram.
clock = np.arange(0, 185, 5)
rain = np.interp(clock, [0, 60, 80, 100, 180], [0, 14, 48, 62, 75])
curve_number = np.select([channel, wetness > 7.5], [95, 84], 70)
retention = 25400 / curve_number[basin] - 254
surplus = np.maximum(rain[:, None] - 0.2 * retention, 0)
excess = (surplus**2 / (surplus + retention)).mean(1)
time_area, _ = np.histogram(minutes[basin], clock)
discharge = np.convolve(np.diff(excess) / 1000, time_area * CELL**2) / 300

print(
    {
        "outlet": np.unravel_index(main_outlet, dem.shape),
        "basin_km2": basin_cells * CELL**2 / 1e6,
        "area_at_outlet": area[main_outlet],
        "channel_cells": np.count_nonzero(channel),
        "confluences": (np.bincount(receiver[channel & ~is_sink]) > 1).sum(),
        "median_slope_degrees": np.degrees(np.arctan(np.median(slope))),
        "wetness_quartiles": np.quantile(wetness, [0.25, 0.5, 0.75]),
        "concentration_minutes": minutes[basin].max(),
        "runoff_coefficient": excess[-1] / rain[-1],
        "peak_discharge": discharge.max(),
        "peak_minute": 5 * int(discharge.argmax()),
        "volume_m3": np.trapezoid(discharge, dx=300),
    }
)
