"""How the chances of each warning level turned out in past terms."""

from collections.abc import Sequence

import polars as pl

from gradecast.forecasting.outlook import look_ahead
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.rows import forecast_rows
from gradecast.records.assessor import Assessor
from gradecast.records.settings import Settings
from gradecast.records.transcript import HAS_RESULT, UNDATED, Transcript


def backtest_outlook(
    replay: Replay, terms: Sequence[int], transcript: Transcript, settings: Settings
) -> pl.DataFrame | None:
    """For each level: the students expected at it or worse, those who were, and the error of the chances beside
    that of assuming that nobody's level changes. None where the regulation cannot be applied."""
    assessor = Assessor(transcript, settings)
    if assessor.obstacles():
        return None
    dated, parts = transcript.marks.filter(~UNDATED), []
    for term in terms:
        name = replay.history.terms[term]
        resat = dated.filter(HAS_RESULT, term=name, attempt="resit").height > 0
        outlook = look_ahead(
            replay, term, forecast_rows(replay, term, transcript.scale, settings.risk, replay.method), assessor, resat
        )
        records = assessor.records(dated.filter(pl.col("term") <= name))
        after = assessor.rulebook.severity(assessor.tally(records, name, assessor.warnings(name, dated)).value)[:, 0]
        severity = after[assessor.numbers(outlook.chances["student"])]
        for number, level in enumerate(outlook.levels, 1):
            unchanged = pl.col("level").is_in(outlook.levels[number - 1 :]).fill_null(False)
            parts.append(
                outlook.chances.select(
                    unchanged=unchanged,
                    chance=f"chance_{number}",
                    level=pl.lit(level),
                    reached=severity >= number,
                )
            )
    reached, chance, unchanged = (pl.col(name).cast(pl.Float64) for name in ("reached", "chance", "unchanged"))
    return (
        pl.concat(parts)
        .group_by("level", maintain_order=True)
        .agg(
            students=pl.len(),
            expected=chance.sum(),
            reached=pl.col("reached").sum(),
            brier=((chance - reached) ** 2).mean(),
            brier_unchanged=((unchanged - reached) ** 2).mean(),
        )
    )
