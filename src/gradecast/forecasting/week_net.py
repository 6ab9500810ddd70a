"""The BP nets that correct a forecast made before the term, by what its first weeks have shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.forecasting.averages import Codes, total
from gradecast.forecasting.baselines import sigma_of
from gradecast.forecasting.estimates import Estimates
from gradecast.forecasting.history import History
from gradecast.forecasting.inputs import Inputs
from gradecast.forecasting.luck import Luck
from gradecast.forecasting.pooled import HIDDEN_UNITS, MEMBERS, InputScaling
from gradecast.forecasting.pooled_loss import PooledLoss
from gradecast.nets import Adam, Network, Objective, random_start, train
from gradecast.nets.arrays import Floats
from gradecast.nets.transfers import logistic

IN_TERM = "in-term"
# The indicators of each subject that a reason can be about.
SUBJECTS = {
    "scores": ("score_gap", "lowest_gap", "score_rank", "first_rank", "last_rank", "midterm_gap"),
    "handing_in": ("misses", "miss_share", "miss_weight", "own_misses", "last_miss", "rank_with_misses"),
    "timing": ("hand_in_rank", "last_hand_in_rank", "days_late", "late_share", "work_ahead", "work_idle"),
    "attendance": ("absences", "absence_rate", "absence_rate_lately"),
    "online": ("activity_rank", "activity_rank_lately", "idle_days", "effort_rank"),
}
INDICATORS = tuple(name for names in SUBJECTS.values() for name in names)
# An indicator that fewer earlier students have is not learnt from, and with fewer fails nothing is.
FEWEST_ROWS, FEWEST_FAILS = 100, 10
RATE, DECAY, EPOCHS, FEWEST_EPOCHS, MOST_STEPS = 0.01, 0.3, 12, 4, 500
STEPS_AN_EPOCH, SMALLEST_BATCH, LARGEST_BATCH = 40, 64, 512
LUCK_SHRINK = 4
# The forecast that is corrected. The nets see only its distance from the class's.
NOT_INPUTS = ("before_mark", "before_log_odds")


def indicator_inputs(progress: pl.DataFrame) -> pl.DataFrame:
    """Each indicator as its distance from the class's mean, so that a strict teacher's class is not all at risk."""

    def elsewhere(name: str) -> pl.Expr:
        """The mean in the student's other courses of the term."""
        value, student = pl.col(name), ("student", "term")
        return (value.sum().over(student) - value.fill_null(0)) / (value.count().over(student) - value.is_not_null())

    values = pl.col([name for name in INDICATORS if name != "own_misses"]).cast(pl.Float64)
    return progress.select(
        "row",
        values - values.mean().over("class"),
        marked=pl.col("work_handed").cast(pl.Float64).log1p().mean().over("class"),
        class_misses=pl.col("miss_share").mean().over("class"),
        own_misses="miss_share",
        courses=pl.len().over("student", "term"),
        work_elsewhere=elsewhere("rank_with_misses"),
        absent_elsewhere=elsewhere("absence_rate"),
    )


@dataclass(frozen=True)
class WeekNet:
    network: Network
    weights: Floats
    scaling: InputScaling
    sigma: float
    level: float
    name: str = IN_TERM

    def has_evidence(self, inputs: Inputs) -> np.typing.NDArray[np.bool_]:
        return _has_any(inputs, self.scaling.names)

    def estimate(self, inputs: Inputs) -> Estimates:
        table = self.scaling.apply(np.array([inputs[name] for name in self.scaling.names], np.float32))
        correction, log_odds, log_spread = self.network.predict(self.weights, table).mean(axis=0, dtype=float)
        return Estimates(
            np.clip(inputs["before_mark"] + self.sigma * correction, 0, 1),
            inputs["before_log_odds"] + log_odds + self.level,
            self.sigma * np.exp(np.clip(log_spread, -4, 2)),
        )


def fit_week_net(history: History, rows: Codes, inputs: Inputs, seed: int) -> WeekNet | None:
    """From these rows of earlier terms, with their inputs of the same week. None where they are too few."""
    decided = ~np.isnan(history.failed[rows])
    names = [name for name, values in inputs.items() if (decided & ~np.isnan(values)).sum() >= FEWEST_ROWS]
    usable = decided & _has_any(inputs, names)
    rows, inputs = rows[usable], {name: values[usable] for name, values in inputs.items()}
    failed = history.failed[rows]
    if min(failed.sum(), (1 - failed).sum()) < FEWEST_FAILS:
        return None
    errors = history.mark[rows] - inputs["before_mark"]
    marked = ~np.isnan(errors)
    sigma = sigma_of(errors[marked])
    errors = np.where(marked, errors / sigma, 0)
    # How a whole class fared is luck that no comparison within it could foresee, so it is taken out.
    luck = Luck(history, rows, marked).of(errors[None])[0]
    offering, chance = history.offering[rows], logistic(inputs["before_log_odds"])
    shift = total(offering, failed - chance, 0) / (total(offering, chance * (1 - chance), 0) + LUCK_SHRINK)
    loss = PooledLoss(MEMBERS, errors - luck, 1.0 * marked, inputs["before_log_odds"] + shift[offering], failed)

    names = [name for name in names if name not in NOT_INPUTS]
    table = np.array([inputs[name] for name in names], np.float32)
    scaling = InputScaling.of(names, table)
    network = Network((len(names), HIDDEN_UNITS, 3), ("poslin", "purelin"))
    objective = Objective(network, scaling.apply(table), loss)
    weights = _train(objective, loss, errors, seed)
    # Evidence moves the risk between students, but over all of them it should leave as much as there was.
    log_odds, level = inputs["before_log_odds"] + network.predict(weights, objective.inputs)[:, 1].mean(axis=0), 0.0
    for _ in range(4):
        now = logistic(log_odds + level)
        level += float(np.clip((chance - now).sum() / (now * (1 - now)).sum(), -1, 1))
    return WeekNet(network, weights, scaling, sigma, level)


def _train(objective: Objective, loss: PooledLoss, errors: Floats, seed: int) -> Floats:
    """A few hundred rows get few steps, which keeps the nets close to the forecast that they correct."""
    network, rows = objective.network, len(errors)
    start = random_start(network, MEMBERS, np.random.default_rng(seed))
    network.layers(start)[-1][0][:] *= 0.1
    batch = min(max(rows // STEPS_AN_EPOCH, SMALLEST_BATCH), LARGEST_BATCH)
    epochs = min(EPOCHS, max(FEWEST_EPOCHS, MOST_STEPS * batch // rows))
    no_luck = np.zeros((1, rows))

    def note_errors(epoch: int, weights: Floats) -> None:
        if epoch in (0, 1, epochs // 2):
            loss.update(no_luck, abs(errors - network.predict(weights, objective.inputs)[:, 0].mean(axis=0)))

    note_errors(0, start)
    return train(Adam(RATE, batch, DECAY, cool=True, seed=seed), objective, start, epochs, note_errors).weights


def _has_any(inputs: Inputs, names: Sequence[str]) -> np.typing.NDArray[np.bool_]:
    found = np.zeros(len(inputs["before_mark"]), bool)
    for name in set(names) & set(INDICATORS):
        found |= ~np.isnan(inputs[name])
    return found
