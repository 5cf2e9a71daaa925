"""League table, Massey, Elo and Poisson ratings for a double round-robin football season."""

import numpy as np

TEAMS, MAX_GOALS = 16, 10
teams = np.arange(TEAMS)
# Circle method: the last team stays in place while the others rotate around it.
rotation = np.add.outer(teams[:-1], teams[:-1]) % (TEAMS - 1)
seats = np.insert(rotation, 0, TEAMS - 1, axis=1)
hosts, guests = np.hsplit(seats, 2)
home_rounds = np.vstack([hosts, guests[:, ::-1]])
away_rounds = np.roll(home_rounds, TEAMS - 1, 0)
home, away = home_rounds.ravel(), away_rounds.ravel()
side, opponent = np.r_[home, away], np.r_[away, home]
at_home = np.repeat([1.0, 0.0], home.size)

scores = np.arange(MAX_GOALS + 1)
factorial = np.multiply.accumulate(np.maximum(scores, 1))


def poisson(rate):
    return np.exp(-rate)[..., None] * np.power.outer(rate, scores) / factorial


quality = 0.35 * np.sin(2.4 * teams + 0.5)
true_rate = np.exp(0.1 + 0.25 * at_home + quality[side] - 0.8 * quality[opponent])
luck = (np.arange(side.size) ** 2 * 389 % 1009 + 0.5) / 1009
goals = (poisson(true_rate).cumsum(1) < luck[:, None]).sum(1)
home_goals, away_goals = np.split(goals, 2)
margin = home_goals - away_goals
margins = np.concatenate([margin, -margin])

record = np.zeros((TEAMS, 3), int)
np.add.at(record, (side, 1 - np.sign(margins)), 1)
points = record @ [3, 1, 0]
goal_difference = np.bincount(side, margins).astype(int)
table = np.lexsort((teams, -np.bincount(side, goals), -goal_difference, -points))

identity = np.eye(TEAMS)
schedule = np.column_stack([identity[home] - identity[away], np.ones(home.size)])
massey = np.linalg.pinv(schedule, 1e-10) @ margin

elo = np.full(TEAMS, 1500.0)
for h, a, result in zip(home_rounds, away_rounds, margin.reshape(home_rounds.shape), strict=True):
    surprise = np.heaviside(result, 0.5) - 1 / (1 + 10 ** ((elo[a] - elo[h] - 60) / 400))
    change = 20 * np.sqrt(np.abs(result).clip(1, 4)) * surprise
    elo[h] += change
    elo[a] -= change

# Ridge-penalised Poisson regression on attack, defence and home advantage.
design = np.c_[identity[side], -identity[opponent], at_home]
beta = np.zeros(design.shape[1])
for _ in range(8):
    rate = np.exp(design @ beta)
    hessian = (design.T * rate) @ design + np.eye(beta.size)
    beta += np.linalg.solve(hessian, design.T @ (goals - rate) - beta)
home_pmf, away_pmf = poisson(np.exp(design @ beta)).reshape(2, home.size, -1)
joint = home_pmf[:, :, None] * away_pmf[:, None, :]
home_win, away_win = np.tril(joint, -1).sum((1, 2)), np.triu(joint, 1).sum((1, 2))
odds = np.stack([home_win, joint.trace(0, 1, 2), away_win])
outcome = 1 - np.sign(margin)

print(
    {
        "table": table,
        "points": points[table],
        "champion_record": record[table[0]].tolist(),
        "massey_home_edge": massey[-1],
        "elo_top_four": np.argsort(elo)[::-1][:4],
        "rating_agreement": np.corrcoef([points, massey[:-1], elo])[np.triu_indices(3, 1)],
        "home_goal_factor": np.exp(beta[-1]),
        "log_loss": -np.log(odds[outcome, np.arange(home.size)]).mean(),
        "scorelines": np.histogram2d(home_goals, away_goals, [-0.5, 0.5, 1.5, 2.5, 12])[0],
    }
)
