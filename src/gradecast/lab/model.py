"""A trained model, and its predictions for new rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.lab.encoding import Encoder, require_columns
from gradecast.lab.ranges import Ranges
from gradecast.messages import Message
from gradecast.nets import Predictor, one_thread
from gradecast.nets.arrays import Floats
from gradecast.nets.fitting import probabilities


@dataclass(frozen=True)
class Model:
    """All that `predict` needs. A model of classes has no `ranges`."""

    encoder: Encoder
    predictor: Predictor
    ranges: Ranges | None

    def describe(self, outputs: Floats) -> pl.DataFrame:
        """`predicted low high`; for classes the last two are blank, and `probability` follows."""
        if self.ranges:
            low, high = np.clip(self.ranges.around(outputs[:, 0]), *self.predictor.limits)
            return pl.DataFrame({"predicted": outputs[:, 0], "low": low, "high": high})
        predicted = pl.Series("predicted", self.encoder.classes).gather(outputs.argmax(axis=1))
        return predicted.to_frame().with_columns(
            low=pl.lit(None, pl.Float64),
            high=pl.lit(None, pl.Float64),
            probability=pl.Series(np.max(probabilities(outputs), axis=1)),
        )


@dataclass(frozen=True)
class Prediction:
    """The table's rows in order, then `Model.describe`'s columns, `outside` and `outside_columns`."""

    model: Model
    table: pl.DataFrame
    notes: tuple[Message, ...]


def predict(model: Model, table: pl.DataFrame, shown: pl.DataFrame | None = None) -> Prediction:
    """A row is `outside` where it has a number, a category or a blank unlike any in the training rows.

    `shown` takes the table's place in the result: the same rows, as the user wrote them.
    """
    roles = model.encoder.inputs
    require_columns(table, [role.name for role in roles], "lab.model_needs_columns")
    with one_thread():
        added = model.describe(model.predictor.predict(model.encoder.matrix(table)))
    flagged = [pl.when(role.outside(table[role.name])).then(pl.lit(role.name)) for role in roles]
    names = pl.concat_str(flagged, separator=", ", ignore_nulls=True)
    added = added.with_columns(outside=names != "", outside_columns=names.replace("", None))
    notes, table = [], table if shown is None else shown
    if outside := added["outside"].sum():
        notes.append(Message("lab.rows_outside", rows=outside))
    for name in [name for name in added.columns if name in table.columns]:
        renamed = name
        while renamed in table.columns:
            renamed += "_input"
        table = table.rename({name: renamed})
        notes.append(Message("lab.column_renamed", column=name, renamed=renamed))
    return Prediction(model, table.hstack(added), tuple(notes))
