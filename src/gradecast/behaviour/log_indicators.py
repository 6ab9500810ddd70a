"""A platform's log, summed up for each student and course.

Each event becomes one whole number of its student, time and meaning. Sorting those puts every student's events in
order, and the rest is counting. A log is taken in batches, so that its text need never be in memory at once.
"""

import tomllib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradecast.records.in_term import WEEK
from gradecast.records.transcript import SITTING

WORDS = tomllib.loads(Path(__file__).with_name("log_words.toml").read_text(encoding="utf-8"))
DEEDS, MEDIA = [*WORDS["deeds"], "unknown"], [*WORDS["media"], None]
COUNTED = ("views", "searches", "downloads", "uploads", "questions", "posts", "reviews")
# A longer silence ends a login, as is usual in web analytics. The page before it counts no time.
SESSION_GAP = 30 * 60
# A platform writes several events for one hand-in or post. Those this close together are one.
SAME_DEED, WRITTEN_TWICE = 60, ("uploads", "questions", "posts")
DAY = 86_400
# From the lowest bit: 3 for the medium, 4 for the deed, 32 for the second, and the rest for the student.
DEED_AT, SECOND_AT, ROW_AT = 3, 7, 39
# Seconds are counted from the start of a week before any term's first record.
FIRST_DAY = -143 * WEEK + 1
# So few that their events stay in the processor's cache.
MEMBERS_AT_ONCE = 512

Keys = NDArray[np.int64]
Figures = dict[str, NDArray[np.float64]]


def log_indicators(batches: Iterable[pl.DataFrame], members: pl.DataFrame) -> pl.DataFrame:
    """A row for each of `members`, in their order, with zeros where they did nothing.

    Batches follow `EVENTS`, with every `day` known. Times are null for a student whose events have only dates.
    """
    size, parts, texts = members.height, [np.empty(0, np.int64)], _Texts()
    numbered, stated = members.select(SITTING).with_row_index("member"), np.zeros((4, size))
    for batch in batches:
        keys, seconds = _encode(batch, numbered, texts)
        parts.append(keys)
        if len(given := np.flatnonzero(~np.isnan(seconds))):
            stated += _time_spent(keys[given], seconds[given], size)
    keys = np.concatenate(parts)
    del parts
    keys.sort()
    firsts = np.arange(0, max(size, 1), MEMBERS_AT_ONCE)
    blocks = np.split(keys, np.searchsorted(keys, firsts[1:] << ROW_AT))
    return pl.concat(
        _summed_up(block - (first << ROW_AT), stated[:, first : first + MEMBERS_AT_ONCE])
        for first, block in zip(firsts, blocks, strict=True)
    )


def _summed_up(keys: Keys, stated: NDArray[np.float64]) -> pl.DataFrame:
    size = stated.shape[1]
    opened = _tally(keys, size, len(MEDIA), 0)[:, :-1]
    favourite = pl.Series(MEDIA, dtype=pl.String).gather(np.where(opened.any(axis=1), opened.argmax(axis=1), -1))
    figures = _counts(keys, size) | _times(keys, stated, size) | {"media_kinds": (opened > 0).sum(axis=1, dtype=float)}
    return pl.DataFrame(figures, nan_to_null=True).with_columns(favourite=favourite)


class _Texts:
    """Numbers a log's different texts as they turn up, and matches each against the patterns just once."""

    def __init__(self) -> None:
        self.categories = pl.Categories.random()
        # Polars forgets the numbers once no series uses them.
        self.column = pl.Series(dtype=pl.Categorical(self.categories))
        self.meanings = {name: np.array([len(patterns)], np.uint8) for name, patterns in WORDS.items()}

    def numbers(self, texts: pl.Series) -> NDArray[np.uint32]:
        """Places in `meanings`, which holds the number of the first pattern to match. A blank's place is 0."""
        numbers = (texts.cast(self.column.dtype).to_physical() + 1).fill_null(0).to_numpy()
        new = self.categories.to_series()[len(self.meanings["deeds"]) - 1 :]
        for name, patterns in WORDS.items() if len(new) else ():
            matches = [new.str.contains(f"(?i){pattern}").fill_null(False).to_numpy() for pattern in patterns.values()]
            found = np.select(matches, range(len(matches)), len(matches)).astype(np.uint8)
            self.meanings[name] = np.concatenate([self.meanings[name], found])
        return numbers


def _encode(batch: pl.DataFrame, members: pl.DataFrame, texts: _Texts) -> tuple[Keys, NDArray[np.float64]]:
    """The members' events as numbers, and the seconds that the log itself gives for them."""
    resource, kind, action = (texts.numbers(batch[name]) for name in ("resource", "kind", "action"))
    deed, media, none = texts.meanings["deeds"][action], texts.meanings["media"], len(MEDIA) - 1
    medium = media[resource]
    for otherwise in (kind, action):
        medium = np.where(medium == none, media[otherwise], medium)
    opens = np.isin(DEEDS, ["views", "downloads", "unknown"])[deed]
    meaning = pl.Series(deed << DEED_AT | np.where(opens, medium, none))
    clock = (pl.col("time").dt.epoch("s") % DAY).fill_null(0)
    second = (pl.col("day").cast(pl.Int64) - FIRST_DAY).clip(0, 2**32 // DAY - 2) * DAY + clock
    events = batch.select(*SITTING, "seconds", key=second * 2**SECOND_AT + meaning).join(members, on=SITTING)
    keys = events["key"] + events["member"].cast(pl.Int64) * 2**ROW_AT
    return keys.to_numpy(), events["seconds"].to_numpy()


def _tally(keys: Keys, size: int, kinds: int, at: int) -> NDArray[np.intp]:
    """`(members, kinds)` counts of the field that starts at the bit `at`."""
    return np.bincount((keys >> ROW_AT) * kinds + (keys >> at & kinds - 1), minlength=size * kinds).reshape(size, kinds)


def _counts(keys: Keys, size: int) -> Figures:
    deeds = _tally(keys, size, 2 ** (SECOND_AT - DEED_AT), DEED_AT).astype(float)
    figures = {name: deeds[:, DEEDS.index(name)] for name in COUNTED}
    deed = (keys >> DEED_AT & 15).astype(np.uint8)
    for name in WRITTEN_TWICE:
        own = keys[deed == DEEDS.index(name)]
        fresh = np.diff(own >> SECOND_AT, prepend=-DAY) > SAME_DEED
        figures[name] = np.bincount(own[fresh] >> ROW_AT, minlength=size).astype(float)
    return figures


def _times(keys: Keys, stated: NDArray[np.float64], size: int) -> Figures:
    """A log's own durations go before the time from one event to the next."""
    rows, seconds = keys >> ROW_AT, keys >> SECOND_AT & 2**32 - 1

    def changes(marks: Keys, least: int = 1) -> NDArray[np.float64]:
        starts = np.ones(len(keys), bool)
        starts[1:] = (np.diff(marks) >= least) | (rows[1:] != rows[:-1])
        return np.bincount(rows[starts], minlength=size).astype(float)

    gaps = np.diff(keys >> SECOND_AT)
    within = gaps <= SESSION_GAP
    measured = _time_spent(keys[:-1][within], gaps[within], size)
    dates_only = (np.bincount(rows, seconds % DAY, size) == 0) & (np.bincount(rows, minlength=size) > 0)
    measured[:, dates_only] = np.nan
    total, on_resources, on_pages, pages = np.where(stated[0] > 0, stated, measured)
    with np.errstate(invalid="ignore"):
        return {
            "logins": np.where(dates_only, np.nan, changes(seconds, SESSION_GAP + 1)),
            "active_days": changes(seconds // DAY),
            "active_weeks": changes(seconds // (WEEK * DAY)),
            "study_minutes": total / 60,
            "seconds_per_page": on_pages / pages,
            "resource_minutes": on_resources / 60,
            "resource_share": on_resources / total,
        }


def _time_spent(keys: Keys, seconds: Keys | NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """For each member: all seconds, those on learning materials, those on pages, and the number of pages."""
    rows, material = keys >> ROW_AT, (keys & 7) < len(MEDIA) - 1
    page = (keys >> DEED_AT & 15) == DEEDS.index("views")
    return np.array(
        [np.bincount(rows, part, size) for part in (seconds, seconds * material, seconds * page, page)], float
    )
