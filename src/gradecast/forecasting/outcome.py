"""How a forecast turned out, once the term's real marks are in."""

import polars as pl

from gradecast.forecasting.backtest import Backtest, judge, scored_rows
from gradecast.forecasting.baselines import COURSE_MEAN, STUDENT_AND_COURSE
from gradecast.forecasting.forecast import SIGNALS, Forecast
from gradecast.forecasting.history import History, enrolments
from gradecast.forecasting.replay import Replay
from gradecast.forecasting.week_net import IN_TERM
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

KEY = ["student", "course", "term"]
SAID = ["predicted", "low", "high", "fail_probability", "risk"]


def score_forecast(forecast: Forecast, transcript: Transcript, settings: Settings) -> Backtest | None:
    """The forecast as it was made, scored like a backtest and beside the plain averages on the same rows.

    None until `transcript` has a result for a row that can be scored. Signals alone foretold nothing.
    """
    if forecast.method == SIGNALS:
        return None
    rows = enrolments(transcript).filter(pl.col("term") <= forecast.term)
    if not rows.join(forecast.rows, on=KEY, how="semi")["failed"].count() or rows["term"].n_unique() < 2:
        return None
    replay = Replay(History.of(transcript, rows))
    if forecast.method == IN_TERM and forecast.in_term:
        # As in its backtest: everyone in the courses that had records, since first-years are forecast too.
        replay.earlier_marks = 0
        replay.offerings = forecast.in_term.progress.drop_nulls("last_day").select("course", "term").unique()
    term = len(replay.history.terms) - 1
    said = forecast.rows.select(*KEY, *SAID)
    plain = [
        scored_rows(replay, term, method, transcript, settings).join(said, on=KEY, how="semi", maintain_order="left")
        for method in (STUDENT_AND_COURSE, COURSE_MEAN)
    ]
    if plain[0].is_empty():
        return None
    ours = plain[0].drop(SAID).join(said, on=KEY, maintain_order="left").with_columns(method=pl.lit(forecast.method))
    parts = [ours.select(plain[0].columns), *(part for part in plain if part["method"][0] != forecast.method)]
    return judge(pl.concat(parts), forecast.method, transcript)
