"""Tables that already have typed columns: Parquet files and data frames."""

import io
from typing import Any

import polars as pl

from gradecast.intake.grid import Grid
from gradecast.intake.limits import check_limit
from gradecast.messages import InputError, Message


def read_parquet(file: str, data: bytes) -> Grid:
    try:
        table = pl.scan_parquet(io.BytesIO(data))
        rows, columns = table.select(pl.len()).collect().item(), len(table.collect_schema())
        check_limit(file, rows=rows, columns=columns, cells=rows * columns)
        return frame_grid(table.collect(), file)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(Message("intake.damaged", file=file)) from None


def frame_grid(frame: Any, file: str = "DataFrame") -> Grid:
    """From a Polars or pandas frame. Its column names become the first row."""
    if not isinstance(frame, pl.DataFrame):
        # By way of Python's own values, since Polars' converter needs pyarrow.
        values = frame.astype("string").astype(object).where(frame.notna(), None)
        frame = pl.DataFrame([pl.Series(str(name), values[name].tolist(), pl.String) for name in values])
    # By position, since Polars would take a name such as ^x$ for a pattern.
    plain = [column for column in frame if not column.dtype.is_nested() and column.dtype != pl.Binary]
    columns = (pl.concat([pl.Series([column.name]), column.alias("").cast(pl.String)]) for column in plain)
    return Grid.of_frame(file, None, pl.DataFrame(column.alias(str(i)) for i, column in enumerate(columns)))
