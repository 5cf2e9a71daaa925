"""Graduate crude mortality rates, build a life table and value a book of endowment policies."""

import numpy as np

FIRST, INTEREST = 20, 0.035
ages = np.arange(FIRST, 111)
exposure = 60000 * np.exp(-(((ages - 45) / 27) ** 2)) + 40
expected = exposure * (4e-4 + 2.2e-5 * 1.102**ages)
deaths = np.rint(expected + np.sqrt(expected) * 1.3 * np.sin(0.7 * ages**2)).clip(1)
crude = deaths / exposure

# Whittaker-Henderson graduation of the log rates, and a Gompertz line for comparison.
third = np.diff(np.eye(ages.size), 3, axis=0)
force = np.exp(np.linalg.solve(np.diag(deaths) + 2e4 * third.T @ third, deaths * np.log(crude)))
old = (ages >= 60) & (ages < 95)
gompertz = np.polyfit(ages[old], np.log(crude[old]), 1, w=np.sqrt(deaths[old]))
deviations = (deaths - exposure * force) / np.sqrt(exposure * force)
band_starts = np.arange(0, 90, 15)
band_ratio = np.add.reduceat(deaths, band_starts) / np.add.reduceat(exposure * force, band_starts)

qx = -np.expm1(-force)
qx[-1] = 1
lx = 1e5 * np.insert(np.cumprod(1 - qx), 0, 1)
dx = -np.diff(lx)


def tail_sum(column):
    return np.flip(np.add.accumulate(column[::-1]))


expectancy = tail_sum(lx[:-1] - dx / 2) / lx[:-1]
discount = np.power(1 + INTEREST, -ages)
Dx = discount * lx[:-1]
Nx = tail_sum(Dx)
Mx = tail_sum(discount * dx / (1 + INTEREST))

policy = np.arange(500)
entry = 5 + policy * 7 % 31
term = np.choose(policy % 4, [10, 15, 20, 25])
elapsed = np.mod(policy * 13 // 3, term)
assured = 5000.0 * (4 + policy * 11 % 37)
now, maturity = entry + elapsed, entry + term
premium = assured * (Mx[entry] - Mx[maturity] + Dx[maturity]) / (Nx[entry] - Nx[maturity])
benefits = assured * (Mx[now] - Mx[maturity] + Dx[maturity])
reserve = (benefits - premium * (Nx[now] - Nx[maturity])) / Dx[now]
age_group = np.digitize(ages[now], [35, 45, 55, 65])

# Last-survivor annuity for a couple aged 67 and 64.
years = np.arange(50)
couple = np.array([[67], [64]]) - FIRST
alive = lx.take(couple + years, mode="clip") / lx[couple]
last_survivor = np.polyval((1 - np.prod(1 - alive, 0))[::-1], 1 / (1 + INTEREST))

print(
    {
        "doubling_years": np.log(2) / gompertz[0],
        "chi_square": np.vdot(deviations, deviations),
        "actual_to_expected": band_ratio,
        "expectancy": expectancy[np.searchsorted(ages, [20, 40, 65, 80])],
        "death_age_quartiles": np.interp([0.25, 0.5, 0.75], 1 - lx / lx[0], np.append(ages, 111)),
        "modal_age": int(ages[dx.argmax()]),
        "identity_holds": np.allclose(Mx, Dx - INTEREST / (1 + INTEREST) * Nx),
        "annual_premiums": premium.sum().round(2),
        "reserve_by_age_group": np.bincount(age_group, reserve, 5),
        "last_survivor_annuity": last_survivor,
    }
)
