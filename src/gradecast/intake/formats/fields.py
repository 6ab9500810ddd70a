"""Cutting delimited text into fields, by the rules of the `csv` module but a slice of text at a time.

That module makes an object of each field, which takes most of a large file's time, and Polars' own reader refuses
title rows and stray quotes. A quote opens a field only at its start, spaces aside, and is otherwise a character.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

LF, CR, SPACE, QUOTE = b'\n\r "'
QUOTED = r'(?s)^ *"(?P<inside>(?:[^"]|"")*)"?(?P<after>.*)'

Places = NDArray[np.intp]


@dataclass(frozen=True)
class Fields:
    """Where each field of `data` starts and stops, quotes included, and each whole row's first field and width.

    The fields after the last whole row are of one that goes on in the next slice.
    """

    data: bytes
    starts: Places
    stops: Places
    firsts: Places
    widths: Places
    line_ends: Places

    @classmethod
    def of(cls, data: bytes, separator: bytes, last: bool) -> "Fields":
        """`data` is UTF-8 from the start of a row. The `last` slice ends its last row, whatever quote is open."""
        data = b"\n" + data + b"\n" * (last and data[-1:] not in (b"", b"\n"))
        text = np.frombuffer(data, np.uint8)
        ends, parts = text == LF, text == separator[-1]
        for back, byte in enumerate(separator[-2::-1], 1):
            parts[back:] &= text[:-back] == byte
        # A CR before an LF stays in its field, as a space would.
        ends[:-1] |= (text[:-1] == CR) & ~ends[1:]
        parts |= ends
        cuts = np.flatnonzero(parts)
        if separator == b" ":
            cuts = cuts[ends[cuts] | ~parts[cuts - 1]]
        line_ends = cuts[ends[cuts]]
        if QUOTE in data:
            cuts = cuts[~_in_quotes(text, parts, cuts) | (last & (cuts == len(text) - 1))]
        closes = ends[cuts]
        rows = np.flatnonzero(closes)
        stops = np.append(cuts[1:] - (len(separator) - 1) * ~closes[1:], len(text))
        return cls(data, cuts + 1, stops, rows[:-1], np.diff(rows), line_ends)

    @property
    def rest(self) -> bytes:
        return self.data[self.starts[self.widths.sum()] :]

    def texts(self, fields: Places) -> pl.Series:
        places = pl.DataFrame({"start": self.starts[fields], "stop": self.stops[fields]})
        start, data = pl.col("start"), pl.lit(pl.Series([self.data])).first()
        return places.select(data.bin.slice(start, pl.col("stop") - start).cast(pl.String)).to_series()

    def columns(self) -> list[pl.Series]:
        """Of the whole rows. A row that is too short for a column is empty there."""
        indices = np.arange(self.widths.max())[:, None]
        cells = self.texts(np.minimum(self.firsts + indices, len(self.starts) - 1).ravel())
        if (lacking := indices >= self.widths).any():
            cells = cells.scatter(np.flatnonzero(lacking), "")
        return [cells.slice(start, len(self.firsts)) for start in range(0, len(cells), len(self.firsts))]


def unquoted(fields: pl.Series) -> pl.Series:
    quoted = fields.str.contains('^ *"').arg_true()
    if quoted.is_empty():
        return fields
    inside, after = fields.gather(quoted).str.extract_groups(QUOTED).struct.unnest()
    return fields.clone().scatter(quoted, inside.str.replace_all('""', '"', literal=True) + after)


def _in_quotes(text: NDArray[np.uint8], parts: NDArray[np.bool_], places: Places) -> NDArray[np.bool_]:
    """Only an odd run of quotes changes anything. It closes a field that is open, or opens one at its start."""
    quotes = np.flatnonzero(text == QUOTE)
    runs = np.flatnonzero(np.diff(quotes, prepend=-1) > 1)
    odd = quotes[runs[np.diff(runs, append=len(quotes)) % 2 == 1]]
    spaces = text == SPACE
    before, words_ends = odd - 1, np.flatnonzero(spaces[1:] & ~spaces[:-1])
    padded = spaces[before] & ~parts[before]
    before[padded] = words_ends[np.searchsorted(words_ends, before[padded]) - 1]
    # After a run that cannot open a field, none is open; the runs that follow open and close by turns.
    count = np.arange(len(odd) + 1)
    since = count - np.maximum.accumulate(count * np.append(True, ~parts[before]))
    return (since & 1).astype(bool).take(np.searchsorted(odd, places))
