"""Files to a tidy transcript, with the account of how they were read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from gradecast.intake.cells import read_cohort, translate
from gradecast.intake.duplicates import label_attempts, merge_duplicates
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.gathering import gather
from gradecast.intake.grades import find_scale, settle_grades
from gradecast.intake.grid import ROW
from gradecast.intake.layouts import Unfolder
from gradecast.intake.ledger import Ledger
from gradecast.intake.problems import Problems
from gradecast.intake.recoded import apply_merges, propose_merges
from gradecast.intake.sittings import SittingReader
from gradecast.intake.verdicts import follow_verdicts
from gradecast.intake.vocabulary import Vocabulary, header_key
from gradecast.messages import InputError, Message
from gradecast.records.ordering import sort_rows
from gradecast.records.scale import Scale
from gradecast.records.settings import Settings
from gradecast.records.transcript import (
    COURSE_DETAILS,
    MARKS,
    PROTECTED,
    SITTING,
    STUDENT_DETAILS,
    Transcript,
    failed,
)

MANY_RESULTS = 200
SPENT = ("flag", "labelled", "status_text", "term_text", "year", "number", "word", "hundred_point_grade")


@dataclass(frozen=True)
class Reading:
    """`columns` says which header of which sheet was given which role."""

    transcript: Transcript
    ledger: Ledger
    columns: pl.DataFrame
    notes: tuple[Message, ...]


def read_transcript(
    sources: Sources,
    settings: Settings,
    given: Mapping[str, str] | None = None,
    roster_for: Transcript | None = None,
) -> Reading:
    """Read marks; or, given the marks that it belongs to, a roster, whose ids are spelt as they are there.

    `given` supplies a `term` or a `student` to files that name none.
    """
    vocabulary, problems = Vocabulary(settings.words), Problems()
    unfolder = Unfolder(vocabulary, given or {}, roster=roster_for is not None)
    gathered = gather(read_grids(sources, settings.encoding), settings.columns, unfolder, problems)
    rows, components = _keep_totals(gathered.sittings, vocabulary, problems)
    gathered = replace(gathered, sittings=rows.clear())  # So that each column of text goes once it is understood.

    reader = SittingReader(vocabulary, problems)
    rows = reader.terms(reader.results(reader.identities(rows)))
    dated = [index for index, (_, roles) in enumerate(problems.blocks) if "term" in roles]
    expected = pl.col("block").is_in(dated) | pl.col("label").is_not_null().any().over("block")
    blank = rows.filter(pl.col("label").is_null(), expected) if rows["label"].null_count() else rows.clear()
    problems.cells(blank, "term", "intake.blank_key", what=Message("role.term"))
    if roster_for:
        rows = reader.spelt_as(rows, roster_for)
    rows = rows.with_columns(apply_merges(rows["course"], settings.courses.merge))
    scale = roster_for.scale if roster_for else find_scale(rows, settings.marks, problems)
    if scale is None:
        raise InputError(*problems.found)
    rows = settle_grades(rows, scale, vocabulary, problems).drop(SPENT)
    rows, verdicts = follow_verdicts(rows, scale, vocabulary, problems)
    if problems.found:
        rows = rows.filter(pl.all_horizontal(pl.col(SITTING).is_not_null()), pl.col("unknown").is_null())
    if any(problem.code == "intake.rounded_ids" for problem in problems.found):
        problems.raise_any()  # Students who share a rounded number would all seem to conflict.
    rows = merge_duplicates(label_attempts(rows, scale), settings.marks.duplicates, problems)
    problems.raise_any()

    transcript = _assemble(rows, scale, settings, vocabulary)
    ledger = Ledger.of([grid for grid, _ in problems.blocks], rows, pl.concat([gathered.skipped, components]))
    notes = (*gathered.notes, *verdicts, *propose_merges(transcript), *_doubts(transcript))
    return Reading(transcript, ledger, gathered.columns, notes)


def _doubts(transcript: Transcript) -> list[Message]:
    """Some systems' usual view leaves the fails out, and nothing else in the file shows it."""
    results = transcript.marks.select(failed(transcript.scale)).to_series().drop_nulls()
    return [Message("intake.no_fails")] if len(results) >= MANY_RESULTS and not results.any() else []


def _keep_totals(rows: pl.DataFrame, vocabulary: Vocabulary, problems: Problems) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Of an export with a row per component, the rows with the course's result, and the others."""
    totals = set(map(header_key, vocabulary.total_components))
    part = translate(rows["component"], lambda text: header_key(text.split("(")[0]) not in totals, pl.Boolean)
    part = part.fill_null(False)
    parts = rows.filter(part)
    if parts.height:
        rows, key = rows.filter(~part), ["student", "course", "course_name", "year", "term"]
        problems.cells(parts.join(rows, on=key, how="anti", nulls_equal=True).head(1), "component", "intake.no_total")
    return rows, parts.select(ROW, reason=pl.lit("component"), block="block").unique()


def _assemble(rows: pl.DataFrame, scale: Scale, settings: Settings, vocabulary: Vocabulary) -> Transcript:
    """Sorted throughout, so that nothing later depends on the order of the rows or files."""
    marks = in_order(with_usual_credits(rows.select(list(MARKS)).filter(rows["reason"].is_null()), rows, settings))

    def described(key: str, details: tuple[str, ...]) -> pl.DataFrame:
        table = rows.select(pl.col(key).unique())
        for detail in details:
            table = table.join(_latest(rows, key, detail), on=key, how="left")
        return table.sort(key)

    students = described("student", (*STUDENT_DETAILS, *PROTECTED, "student_status"))
    # A transcript's own status can show that a student is away, but may be too old to show that they are here.
    away = translate(students["student_status"], vocabulary.is_present, pl.Boolean).not_()
    students = students.drop("student_status").with_columns(
        translate(students["cohort"], read_cohort, pl.String), present=pl.when(away).then(False)
    )
    # A date that Excel made of a term is no label to show.
    labels = rows.select("term", "label").unique().drop_nulls().filter(~pl.col("label").str.contains(":"))
    return Transcript(
        marks,
        students,
        described("course", COURSE_DETAILS),
        scale,
        dict(labels.sort("label").iter_rows()),
    )


def in_order(marks: pl.DataFrame) -> pl.DataFrame:
    return sort_rows(marks, ("term", "student", "course", "attempt", "status", "grade"))


def with_usual_credits(marks: pl.DataFrame, rows: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """A mark without credits gets its course's latest in `rows`, or else the default."""
    if not marks["credits"].null_count():
        return marks
    usual = _latest(rows, "course", "credits")
    fallback = pl.col("course").replace_strict(usual["course"], usual["credits"], default=None, return_dtype=pl.Float64)
    return marks.with_columns(pl.coalesce("credits", fallback, pl.lit(settings.courses.default_credits, pl.Float64)))


def _latest(rows: pl.DataFrame, key: str, detail: str) -> pl.DataFrame:
    """Each key's value of `detail` in the last term that gives one."""
    if not rows[detail].count():
        return rows.select(key, detail).clear()
    seen = rows.lazy().select(key, detail, "term").drop_nulls(detail).unique().collect()
    return seen.sort("term", detail).unique(key, keep="last").drop("term")
