"""Risk report for a risk-parity portfolio, from simulated daily returns of six assets."""

import numpy as np

rng = np.random.default_rng(2024)
DAYS = 252
drift = np.array([0.07, 0.09, 0.03, 0.04, 0.05, 0.06])
vol = np.array([0.16, 0.22, 0.05, 0.08, 0.18, 0.20])
loadings = np.array([[0.8, 0.1], [0.75, 0], [-0.2, 0.8], [0.3, 0.7], [0.1, 0.3], [0.6, 0.2]])
corr = loadings @ loadings.T
np.fill_diagonal(corr, 1.0)
chol = np.linalg.cholesky(corr * np.outer(vol, vol) / DAYS)

# Fat-tailed shocks, rescaled to unit variance.
dof = 6
shocks = rng.standard_t(dof, (4 * DAYS, vol.size)) * np.sqrt((dof - 2) / dof)
log_returns = (drift - vol**2 / 2) / DAYS + shocks @ chol.T
prices = 100 * np.exp(np.vstack([np.zeros(vol.size), log_returns.cumsum(0)]))
returns = np.diff(prices, axis=0) / prices[:-1]


def risk_parity(cov, tol=1e-10):
    """Newton's method for the weights that contribute equal risk."""
    budget = np.full(len(cov), 1 / len(cov))
    x = 1 / np.sqrt(cov.diagonal())
    x /= np.sqrt(x @ cov @ x)
    for _ in range(30):
        step = np.linalg.solve(cov + np.diag(budget / x**2), cov @ x - budget / x)
        x -= step
        if np.abs(step).max() < tol:
            break
    return x / x.sum()


sample_cov = np.cov(returns, rowvar=False) * DAYS
cov = 0.9 * sample_cov + 0.1 * np.diag(np.diag(sample_cov))
weights = risk_parity(cov)
min_variance = np.linalg.inv(cov).sum(axis=1)
min_variance /= min_variance.sum()

pnl = returns.dot(weights)
wealth = np.cumprod(1 + pnl)
drawdown = 1 - wealth / np.maximum.accumulate(wealth)
value_at_risk = -np.percentile(pnl, [5, 1])
shortfall = np.array([-pnl[pnl <= -level].mean() for level in value_at_risk])

quarters = np.lib.stride_tricks.sliding_window_view(pnl, 63)
rolling_vol = quarters.std(axis=-1, ddof=1) * np.sqrt(DAYS)
annual = np.expm1(np.log1p(pnl).reshape(-1, DAYS).sum(1))

results = {
    "weights": weights,
    "min_variance_weights": min_variance,
    "annual_returns": annual,
    "sharpe": pnl.mean() / pnl.std(ddof=1) * DAYS**0.5,
    "value_at_risk": value_at_risk,
    "expected_shortfall": shortfall,
    "max_drawdown": drawdown.max(),
    "trough_day": int(drawdown.argmax()),
    "rolling_vol_range": np.ptp(rolling_vol),
}
print(results)
