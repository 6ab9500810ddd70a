"""What a term's first weeks add to its forecast: reasons, signals, the help that fits, and stale classes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.behaviour.signals import find_facts, fitting_help, freshness
from gradecast.forecasting.reasons import LEAST_EFFECT, MOST_REASONS, reason_effect
from gradecast.forecasting.week_net import SUBJECTS
from gradecast.forecasting.week_replay import Evidence, WeekReplay
from gradecast.records.scale import Scale

KEY = ["student", "course"]
# Sets these reasons' codes apart from those of the record before the term.
PREFIX = "term_"


@dataclass(frozen=True)
class WeekFindings:
    """`progress` has each listed enrolment's counts and indicators, and `signals` its warning facts. In `progress`,
    `beyond_course` marks the students who have records of no one course, which may stand in for a course's own.

    `students` has everyone who has a signal, or an in-term reason for a risk, with the `help` that fits.
    `changes` has `student course probability_before updated`; without `learnt_from`, no forecast is updated.
    """

    week: int
    progress: pl.DataFrame
    signals: pl.DataFrame
    students: pl.DataFrame
    classes: pl.DataFrame
    unmatched: pl.DataFrame
    changes: pl.DataFrame
    learnt_from: tuple[str, ...] = ()


def week_findings(
    evidence: Evidence,
    progress: pl.DataFrame,
    rows: pl.DataFrame,
    reasons: pl.DataFrame,
    scale: Scale,
    learnt_from: tuple[str, ...] = (),
) -> WeekFindings:
    """For the listed `rows` of one term, which have `probability_before` and `updated`."""
    progress = progress.join(rows, on=[*KEY, "term"], how="semi", maintain_order="left")
    facts = find_facts(progress, scale).filter(~pl.col("good"))
    at_risk = reasons.join(rows.filter(pl.col("risk").is_in(["high", "medium"])), on=KEY, how="semi")
    cited = facts.join(
        at_risk.select(*KEY, signal=pl.col("reason").str.strip_prefix(PREFIX)), on=[*KEY, "signal"], how="semi"
    )
    signals = facts.filter("warns")
    # A signal says more about the help that fits than a lesser fact does.
    telling = pl.concat([signals, cited.join(signals, on="student", how="anti")])
    general = (evidence.records.attendance, evidence.records.totals)
    beyond = pl.concat(part.filter(pl.col("course").is_null()).select("student", "term").unique() for part in general)
    progress = progress.join(
        beyond.unique().with_columns(beyond_course=True), on=["student", "term"], how="left", maintain_order="left"
    )
    return WeekFindings(
        evidence.week,
        progress.drop("row", "class", "size", "namesake"),
        signals.drop("row", "good", "warns").sort("student", maintain_order=True),
        fitting_help(telling, progress),
        freshness(progress, evidence.week),
        evidence.unmatched,
        rows.select(*KEY, "probability_before", "updated"),
        learnt_from,
    )


def with_week_reasons(
    replay: WeekReplay, term: int, rows: pl.DataFrame, earlier: pl.DataFrame, scale: Scale
) -> pl.DataFrame:
    """The term's own reasons, and then the `earlier` ones. A subject's effect is the change when its indicators
    are set to the class's mean, and it needs a plain fact that points the same way."""
    net = replay.net(term)
    if net is None:
        return earlier
    inputs, pass_or_fail = replay.week_inputs(term), replay.inputs(term)["pass_or_fail"] > 0
    actual, first = net.estimate(inputs), replay.history.edges[term]
    effects = pl.concat(
        pl.DataFrame(
            {
                "effect": reason_effect(
                    actual, net.estimate({**inputs, **dict.fromkeys(names, np.zeros(rows.height))}), pass_or_fail
                )
            }
        )
        .with_row_index("row", first)
        .with_columns(subject=pl.lit(subject), at_risk=rows["risk"].is_in(["high", "medium"]))
        .filter(pl.Series(replay.updated(term)))
        for subject, names in SUBJECTS.items()
    )
    effect = pl.col("effect")
    facts = find_facts(replay.progress.filter(term=replay.history.terms[term]), scale)
    facts = facts.join(effects, on=["row", "subject"], maintain_order="left").filter(
        effect.abs() >= LEAST_EFFECT, pl.col("good") == (effect > 0), ~(pl.col("at_risk") & pl.col("good"))
    )
    facts = facts.unique(["row", "subject"], keep="first").sort("row", -effect.abs(), "signal")
    own = facts.with_columns(
        reason=PREFIX + pl.col("signal"),
        effect=(effect * scale.span).round(scale.decimals + 2),
        other_course=pl.lit(None, pl.String),
    )
    # One place is kept for the record, so that the two are read together.
    has_record = pl.struct(KEY).is_in(earlier.select(pl.struct(KEY)).to_series().implode())
    own = own.filter(pl.int_range(pl.len()).over(KEY) < MOST_REASONS - has_record.cast(pl.Int64))
    both = pl.concat([own.select(earlier.columns), earlier]).sort(KEY, maintain_order=True)
    return both.filter(pl.int_range(pl.len()).over(KEY) < MOST_REASONS)
