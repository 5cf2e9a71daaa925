"""A diffusive energy-balance climate model with ice feedback, solved in Legendre modes,
and its equilibrium response to doubled carbon dioxide."""

import numpy as np

legendre = np.polynomial.legendre
SOLAR, OLR_A, OLR_B, DIFFUSION = 1361.0, 208.0, 2.09, 0.5
MODES = 16
x, quadrature = legendre.leggauss(48)  # x is the sine of latitude
latitude = np.arcsin(x)


def daily_insolation(lat, longitude, ecc=0.0167, obliquity=23.44, perihelion=283.0):
    declination = np.arcsin(np.sin(np.radians(obliquity)) * np.sin(longitude))
    sunset = np.arccos(np.clip(-np.tan(lat) * np.tan(declination), -1, 1))
    nearness = (1 + ecc * np.cos(longitude - np.radians(perihelion))) / (1 - ecc**2)
    geometry = sunset * np.sin(lat) * np.sin(declination)
    geometry += np.cos(lat) * np.cos(declination) * np.sin(sunset)
    return SOLAR / np.pi * nearness**2 * geometry, nearness**-2


season, lat_grid = np.meshgrid(np.linspace(0, 2 * np.pi, 72, endpoint=False), latitude)
daily, duration = daily_insolation(lat_grid, season)
insolation = np.average(daily, axis=1, weights=duration)

order = np.arange(MODES)
basis = legendre.legvander(x, MODES - 1)
project = (order[:, None] + 0.5) * basis.T * quadrature
damping = OLR_B + DIFFUSION * order * (order + 1)


def albedo(temperature):
    ice = 0.5 * (1 - np.tanh((temperature + 10) / 6))
    return (1 - ice) * (0.30 + 0.08 * basis[:, 2]) + 0.6 * ice


def equilibrium(forcing):
    spectrum = np.pad([15.0, 0.0, -28.0], (0, MODES - 3))
    for _ in range(50):
        absorbed = insolation * (1 - albedo(basis @ spectrum))
        change = project @ (absorbed - OLR_A + forcing) / damping - spectrum
        spectrum += change
        if np.max(np.abs(change)) < 1e-7:
            break
    return np.polynomial.Legendre(spectrum)


control, doubled = equilibrium(0.0), equilibrium(5.35 * np.log(2))
temperature = np.vstack((control(x), doubled(x)))
warming = temperature[1] - temperature[0]
north = x > 0
ice_edge = [np.interp(-10, np.flip(row[north]), np.flip(latitude[north])) for row in temperature]
transport = -2 * np.pi * 6.371e6**2 * DIFFUSION * (1 - x**2) * control.deriv()(x) / 1e15

zone = np.digitize(np.abs(np.rad2deg(latitude)), [23.5, 45, 66.5])
zonal_warming = np.bincount(zone, warming * quadrature) / np.bincount(zone, quadrature)
summer_65n, _ = daily_insolation(np.radians(65), np.pi / 2, obliquity=np.array([22.1, 23.44, 24.5]))

results = {
    "global_mean": temperature @ quadrature / 2,
    "equator_and_pole": control(np.array([0.0, 1.0])),
    "climate_sensitivity": (doubled - control).coef[0],
    "zonal_warming": zonal_warming,
    "ice_edge_degrees": np.degrees(ice_edge),
    "peak_transport_pw": transport.max(),
    "planetary_albedo": np.average(albedo(temperature[0]), weights=insolation * quadrature),
    "summer_insolation_65n": summer_65n,
}
print(results)
