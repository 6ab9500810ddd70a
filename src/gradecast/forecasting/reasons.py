"""Why each forecast is what it is.

A group of inputs is set to what is typical, and the forecast is made again: the difference is that group's
effect. A group becomes a reason only if its effect is large enough and a plain fact bears it out.
"""

from collections.abc import Callable, Mapping

import numpy as np
import polars as pl

from gradecast.forecasting.averages import average
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.estimates import LOGISTIC_PER_SIGMA, Estimates
from gradecast.forecasting.facts import Fact, Facts
from gradecast.forecasting.inputs import Inputs
from gradecast.forecasting.inputs.subjects import Subjects
from gradecast.forecasting.past import Past
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.replay import Replay
from gradecast.nets.arrays import Floats
from gradecast.records.scale import Scale

MOST_REASONS = 3
REASONS = {
    **dict.fromkeys(("student", "course", "reason"), pl.String),
    **dict.fromkeys(("effect", "mark", "usual"), pl.Float64),
    **dict.fromkeys(("count", "total"), pl.Int64),
    "other_course": pl.String,
}
# An effect under half a point in 100 is not worth a sentence.
LEAST_EFFECT = 0.005
OF_ABILITY = ("ability", "recent", "last_term", "when_passing")
OF_DRIFT = ("drift", "season_drift", "fast_drift", "latest_drift")
OF_LEVEL = ("level", "course_mean", "similar_raw", "similar_adjusted", "plain_course")
OF_RETAKE = ("retake", "earlier_mark", "earlier_surprise", "earlier_tries")


def find_reasons(replay: Replay, term: int, rows: pl.DataFrame, scale: Scale, method: str = POOLED) -> pl.DataFrame:
    """`student course reason effect` and the reason's figures, strongest first, for the term's `rows`.

    A forecast at risk gets only reasons that pull it down. `effect` is in marks.
    """
    past, inputs, model = Past(replay.history, term), replay.inputs(term), replay.model(term, method)
    facts, actual = Facts(past, Subjects(past, Effects.of(past))), replay.estimates(term, method)
    at_risk, known = rows["risk"].is_in(["high", "medium"]).to_numpy(), inputs["unknown"] == 0
    parts = []
    for find_facts, typical in _groups(facts, inputs):
        changed = {name: np.broadcast_to(np.float32(1) * value, len(rows)) for name, value in typical.items()}
        effect = reason_effect(actual, model.estimate({**inputs, **changed}), inputs["pass_or_fail"] > 0)
        open_ = known & (abs(effect) >= LEAST_EFFECT) & ~(at_risk & (effect > 0))
        for fact in find_facts(np.sign(effect) * open_):
            chosen = np.flatnonzero(open_ & fact.holds)
            open_[chosen] = False
            parts.append(_table(fact, chosen, effect, replay.history.rows["course"], scale))
    ranked = pl.concat(parts).sort("row", pl.col("effect").abs(), "reason", descending=[False, True, False])
    ranked = ranked.filter(pl.int_range(pl.len()).over("row") < MOST_REASONS)
    return rows.select("student", "course")[ranked["row"]].hstack(ranked.drop("row"))


def _groups(facts: Facts, inputs: Inputs) -> list[tuple[Callable[[Floats], list[Fact]], Mapping[str, Floats | float]]]:
    """Each group's facts, and the values that its inputs would have if there were nothing to say."""
    past, overall = facts.past, inputs["overall"]
    typical_course: dict[str, Floats | float] = {
        **dict.fromkeys(OF_LEVEL, average(past.marks)),
        **dict.fromkeys(OF_DRIFT, 0.0),
        "course_fails": average(past.fails),
        "passing_mean": np.nan,
    }
    return [
        (facts.record, {**{name: inputs[name] - overall for name in OF_ABILITY}, "plain_student": 0.0}),
        (facts.trend, dict.fromkeys(OF_ABILITY[:3], overall)),
        (facts.fails, dict.fromkeys(("fails", "given_up", "owed"), 0.0)),
        (facts.subject, dict.fromkeys(("department", "related"), 0.0)),
        (facts.retake, dict.fromkeys(OF_RETAKE, 0.0)),
        (facts.course, typical_course),
    ]


def reason_effect(actual: Estimates, otherwise: Estimates, pass_or_fail: np.typing.NDArray[np.bool_]) -> Floats:
    """The mean of the change in the mark and in the risk, as a share of the scale; none if they disagree."""
    on_risk = (otherwise.log_odds - actual.log_odds) * average(actual.spread) / LOGISTIC_PER_SIGMA
    on_mark = np.where(pass_or_fail, on_risk, actual.mark - otherwise.mark)
    return np.where(on_mark * on_risk > 0, (on_mark + on_risk) / 2, 0)


def _table(
    fact: Fact, rows: np.typing.NDArray[np.intp], effect: Floats, courses: pl.Series, scale: Scale
) -> pl.DataFrame:
    def figure(values: Floats | None) -> pl.Series | pl.Expr:
        return pl.lit(None, pl.Float64) if values is None else pl.Series(values[rows], dtype=pl.Float64)

    return pl.DataFrame({"row": rows}).with_columns(
        reason=pl.lit(fact.code),
        effect=(figure(effect) * scale.span).round(scale.decimals + 2),
        mark=(figure(fact.mark) * scale.span + scale.low).round(4),
        usual=(figure(fact.usual) * scale.span + scale.low).round(4),
        count=figure(fact.count).cast(pl.Int64),
        total=figure(fact.total).cast(pl.Int64),
        other_course=pl.lit(None, pl.String) if fact.row is None else courses.gather(fact.row[rows]),
    )
