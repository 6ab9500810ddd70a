"""The pooled method: one small ensemble of BP nets for all courses, correcting a starting forecast."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gradecast.forecasting.averages import Codes
from gradecast.forecasting.baselines import sigma_of
from gradecast.forecasting.calibration import odds_shift
from gradecast.forecasting.estimates import Estimates, starting_log_odds
from gradecast.forecasting.history import History
from gradecast.forecasting.inputs import Inputs, with_starting_forecast
from gradecast.forecasting.luck import Luck
from gradecast.forecasting.pooled_loss import PooledLoss
from gradecast.nets import Adam, Network, Objective, random_start, train
from gradecast.nets.arrays import Floats

POOLED = "pooled"
MEMBERS, HIDDEN_UNITS = 8, 16
RATE, DECAY, EPOCHS, FEWEST_STEPS = 0.007, 1.0, 4, 160
# The members share their batches, so they cannot average a batch's noise away: a large school gets large ones.
SMALLEST_BATCH, LARGEST_BATCH = 256, 1024
# Nets this small learn no more from further rows.
MOST_ROWS = 200_000
# Students with nothing on record teach less about the marks of those who have.
UNKNOWN_WEIGHT = 0.3
# With k regular terms that could be forecast, the correction is scaled by k² / (k² + this).
DOUBT = 2.5
FURTHEST_SIGMAS = 4
# Computed for the reasons and the baselines; the nets gain nothing from them.
NOT_INPUTS = ("overall", "class_ability", "plain_mean", "plain_course", "plain_student")


@dataclass(frozen=True)
class InputScaling:
    """Standardises inputs, holding each within the range that training saw."""

    names: tuple[str, ...]
    centre: Floats
    factor: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, names: Sequence[str], table: Floats) -> "InputScaling":
        """`table` is `(inputs, rows)`."""
        known = [values[~np.isnan(values)] if np.isnan(values.sum()) else values for values in table]
        figures = [(v.mean(), v.std(), v.min(), v.max()) if len(v) else (0, 0, 0, 0) for v in known]
        centre, sigma, low, high = np.array(figures, np.float32).T[:, :, None]
        reach = FURTHEST_SIGMAS * sigma
        factor = 1 / np.where(sigma > 1e-5, sigma, np.inf)
        return cls(tuple(names), centre, factor, np.maximum(low, centre - reach), np.minimum(high, centre + reach))

    def apply(self, table: Floats) -> Floats:
        """Overwrites the `(inputs, rows)` table, and gives it as `(rows, inputs)`."""
        np.clip(table, self.low, self.high, out=table)
        table -= self.centre
        table *= self.factor
        table[np.isnan(table)] = 0
        return np.ascontiguousarray(table.T)


@dataclass(frozen=True)
class Pooled:
    network: Network
    weights: Floats
    scaling: InputScaling
    pass_mark: float
    sigma: float
    trust: float
    shift: float
    name: str = POOLED

    def estimate(self, inputs: Inputs) -> Estimates:
        full = with_starting_forecast(inputs)
        table = self.scaling.apply(np.array([full[name] for name in self.scaling.names], np.float32))
        correction, log_odds, log_spread = self.network.predict(self.weights, table).mean(axis=0, dtype=float)
        return Estimates(
            np.clip(full["start"] + self.sigma * self.trust * correction, 0, 1),
            starting_log_odds(full, full["start"], self.pass_mark, self.sigma) + self.trust * log_odds + self.shift,
            self.sigma * np.exp(np.clip(log_spread, -4, 2)),
        )


def fit_pooled(history: History, first_term: int, inputs_by_term: Sequence[Inputs], seed: int) -> Pooled:
    """Learn from consecutive terms, each with the inputs that were known before it."""
    begin, end = history.edges[first_term], history.edges[first_term + len(inputs_by_term)]
    taught = _sample(np.flatnonzero(~np.isnan(history.failed[begin:end])))
    rows = begin + taught
    inputs = with_starting_forecast(
        {name: np.concatenate([inputs[name] for inputs in inputs_by_term])[taught] for name in inputs_by_term[0]}
    )
    names = [name for name in inputs if name not in NOT_INPUTS]
    table = np.array([inputs[name] for name in names], np.float32)

    errors = history.mark[rows] - inputs["start"]
    marked = ~np.isnan(errors)
    sigma = sigma_of(errors[marked])
    known, failed = inputs["unknown"] == 0, history.failed[rows]
    log_odds = starting_log_odds(inputs, inputs["start"], history.pass_mark, sigma)
    loss = PooledLoss(
        MEMBERS, np.where(marked, errors / sigma, 0), marked * np.where(known, 1, UNKNOWN_WEIGHT), log_odds, failed
    )
    scaling = InputScaling.of(names, table)
    network = Network((len(names), HIDDEN_UNITS, 3), ("poslin", "purelin"))
    objective = Objective(network, scaling.apply(table), loss)
    weights = _train(objective, loss, Luck(history, rows, marked), seed)
    regular = int((~history.short[1 : first_term + len(inputs_by_term)]).sum())
    trust = regular**2 / (regular**2 + DOUBT)
    # Training leaves the level of the chances to the luck of the last batches, and with it the length of the list.
    log_odds = log_odds + trust * network.predict(weights, objective.inputs)[:, 1].mean(axis=0)
    return Pooled(
        network, weights, scaling, history.pass_mark, sigma, trust, odds_shift(log_odds[known], failed[known])
    )


def _sample(rows: Codes) -> Codes:
    """Evenly spaced, so that every offering and section keeps its share."""
    return rows if len(rows) <= MOST_ROWS else rows[np.arange(MOST_ROWS) * len(rows) // MOST_ROWS]


def _train(objective: Objective, loss: PooledLoss, luck: Luck, seed: int) -> Floats:
    network = objective.network
    start = random_start(network, MEMBERS, np.random.default_rng(seed))
    network.layers(start)[-1][0][:] *= 0.1
    rows = len(objective.inputs)
    batch = min(max(rows * EPOCHS // FEWEST_STEPS, SMALLEST_BATCH), LARGEST_BATCH)
    epochs = max(EPOCHS, math.ceil(FEWEST_STEPS / math.ceil(rows / batch)))

    def set_luck_aside(errors: Floats, share: Floats | float = 1.0) -> None:
        loss.update(luck.of(errors) * share, abs(errors.mean(axis=0)))

    def after_epoch(epoch: int, weights: Floats) -> None:
        if epoch < epochs and epoch * EPOCHS // epochs > (epoch - 1) * EPOCHS // epochs:
            set_luck_aside(loss.corrections - network.predict(weights, objective.inputs)[:, 0])

    # Half the members start by putting an offering's surprise down to luck, and half by trying to explain it.
    set_luck_aside(loss.corrections[None], np.arange(MEMBERS)[:, None] % 2 * 1.0)
    return train(Adam(RATE, batch, DECAY, cool=True, seed=seed), objective, start, epochs, after_epoch).weights
