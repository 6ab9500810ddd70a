"""Imports: files read against what a school already holds, and then added to it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Unpack

import polars as pl

from gradecast.api.options import Context, Options, read_term
from gradecast.api.sources import read_grades
from gradecast.forecasting.roster import choose_term
from gradecast.intake import layouts, register
from gradecast.intake.changes import find_changes
from gradecast.intake.column_choices import FoundColumn, find_columns
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import Grid
from gradecast.intake.holdings import Differences, Holdings
from gradecast.intake.transcripts import Reading, read_transcript
from gradecast.messages import InputError, Message
from gradecast.records.scale import Scale
from gradecast.records.settings import Courses, Settings
from gradecast.records.transcript import HAS_RESULT, UNDATED, Transcript

Kind = Literal["marks", "roster", "register"]
ROLES: dict[Kind, tuple[str, ...]] = {"marks": layouts.ROLES, "roster": layouts.ROLES, "register": register.ROLES}
NAME_THE_ATTEMPT = ["attempt", "is_retake", "is_resit", "repeat_term"]


@dataclass(frozen=True)
class Batch:
    """What one import's files held: marks or a roster as a `transcript`, or else a `register`."""

    kind: Kind
    transcript: Transcript | None = None
    register: pl.DataFrame | None = None

    @property
    def rows(self) -> pl.DataFrame:
        rows = self.transcript.marks if self.transcript else self.register
        assert rows is not None
        return rows


def open_files(kind: Kind, files: Sources, **options: Unpack[Options]) -> tuple[list[Grid], list[FoundColumn]]:
    """The sheets, for `read_batch`, and the role that each column would get."""
    settings = Context.of(options).settings
    grids = read_grids(files, settings.encoding)
    return grids, find_columns(grids, ROLES[kind], settings)


def read_batch(
    kind: Kind, files: Sources, held: Holdings | None, *, term: str | None = None, **options: Unpack[Options]
) -> tuple[Batch, Reading | None]:
    """The reading, of marks or a roster, accounts for each row. `term` is for files that name none."""
    context, term = Context.of(options), term and read_term(term)
    # The default credits are left to the holdings, where a later file may still give the real ones.
    settings = replace(context.settings, courses=Courses(merge=context.settings.courses.merge))
    if kind == "marks":
        reading, _ = read_grades(files, replace(context, settings=_on_scale(settings, held)), term, None)
        return Batch(kind, _checked_marks(reading, held)), reading
    if held is None:
        raise InputError(Message("import.marks_first"))
    if kind == "register":
        return Batch(kind, register=_stated_register(files, settings)), None
    reading = read_transcript(files, settings, {"term": term} if term else {}, held.read)
    roster = reading.transcript
    if 2 * roster.marks.filter(HAS_RESULT).height > roster.marks.height:
        raise InputError(Message("import.roster_has_marks"))
    term = term or choose_term(held.transcript(settings), None, None)
    return Batch(kind, replace(roster, marks=roster.marks.with_columns(pl.col("term").fill_null(term)))), reading


def add_batches(
    held: Holdings | None, batches: Iterable[tuple[Batch, Differences]], settings: Settings
) -> Holdings | None:
    """None while there are no marks. Rosters and registers that came before any wait for them."""
    waiting: list[Batch] = []
    for batch, differences in batches:
        if batch.kind == "marks" and batch.transcript:
            held = (held or Holdings.start(batch.transcript)).with_marks(batch.transcript, differences, settings)
        else:
            waiting.append(batch)
        while held and waiting:
            other = waiting.pop(0)
            held = held.with_roster(other.transcript, settings) if other.transcript else held.with_register(other.rows)
    return held


def preview_changes(held: Holdings | None, batch: Batch, settings: Settings) -> pl.DataFrame:
    """What adding the batch would change, if the results that differ are corrections."""
    if held and batch.transcript:
        held = held.of_students(held.spelt_our_way(batch.transcript, settings).students["student"])
    after = add_batches(held, [(batch, "corrections")], settings)
    assert after is not None
    return find_changes(held or Holdings.start(after.read), after)


def _on_scale(settings: Settings, held: Holdings | None) -> Settings:
    """The 100-point scale is not named, so that marks on another one are still noticed."""
    if held is None or settings.marks.scale:
        return settings
    scale = held.read.scale
    named = None if str(scale) == str(Scale()) else str(scale)
    return replace(settings, marks=replace(settings.marks, scale=named, pass_mark=scale.pass_mark))


def _checked_marks(reading: Reading, held: Holdings | None) -> Transcript:
    transcript = reading.transcript
    if held and transcript.scale != held.read.scale:
        scale = held.read.scale
        raise InputError(Message("import.other_scale", scale=str(scale), pass_mark=scale.pass_mark))
    named = reading.columns["role"].is_in(NAME_THE_ATTEMPT).any()
    guessed = pl.lit(False) if named else (pl.col("attempt") != "resit") & ~UNDATED
    return replace(transcript, marks=transcript.marks.with_columns(guessed=guessed))


def _stated_register(files: Sources, settings: Settings) -> pl.DataFrame:
    """Only the columns that the files have: a list of grants says nothing of who is on leave."""
    stated = {column.role for column in find_columns(files, register.ROLES, settings)}
    stated |= {"present"} if stated & {"student_status", "is_present"} else set()
    table = register.read_register(files, settings)
    return table.select(name for name in table.columns if name in stated)
