"""A term's predictions as a table, on the school's own scale."""

import numpy as np
import polars as pl

from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.replay import Replay
from gradecast.records.scale import Scale
from gradecast.records.settings import Risk

RISK = pl.Enum(["high", "medium", "low", "unknown"])


def forecast_rows(replay: Replay, term: int, scale: Scale, bands: Risk, method: str = POOLED) -> pl.DataFrame:
    """The term's enrolments with their forecasts. A course that gives no marks has only a fail probability."""
    predictions, inputs = replay.predictions(term, method), replay.inputs(term)
    marks = {"predicted": predictions.mark, "low": predictions.low, "high": predictions.high}
    chance = pl.col("fail_probability")
    risk = (
        pl.when(pl.Series(replay.unknown(term, method)))
        .then(pl.lit("unknown"))
        .when(chance >= bands.high)
        .then(pl.lit("high"))
        .when(chance >= bands.medium)
        .then(pl.lit("medium"))
        .otherwise(pl.lit("low"))
    )
    return (
        replay.history.rows[replay.history.rows_of(term)]
        .with_columns(
            *(
                pl.Series(
                    name,
                    np.where(inputs["pass_or_fail"], np.nan, scale.low + scale.span * shares.astype(float)),
                )
                .fill_nan(None)
                .round(scale.decimals + 1)
                for name, shares in marks.items()
            ),
            fail_probability=pl.Series(predictions.probability.astype(float)).round(4),
        )
        .with_columns(risk=risk.cast(RISK))
    )
