"""Academic standing: what each student has earned and owes, and the warning level that follows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from gradecast.messages import InputError, Message
from gradecast.records.assessor import Assessor
from gradecast.records.measures import Measure, Tally, counts_for
from gradecast.records.ordering import sort_rows
from gradecast.records.regulations import Rulebook
from gradecast.records.settings import Settings
from gradecast.records.terms import clock, year_before
from gradecast.records.transcript import ATTEMPT, HAS_RESULT, Transcript, failed

COLUMNS = {
    "credits_earned": "credits_earned",
    "credits_failed": "credits_owed",
    "courses_failed": "courses_owed",
    "average": "average",
    "gpa": "gpa",
}


@dataclass(frozen=True)
class Standing:
    """`students` is sorted, most severe first. `rules` says, for each one warned, which bounds they passed.

    `owed` has the courses still failed; `cause` marks those that count towards the student's level.
    """

    transcript: Transcript
    term: str
    rulebook: Rulebook
    students: pl.DataFrame
    rules: Mapping[str, Sequence[Message]]
    owed: pl.DataFrame
    notes: tuple[Message, ...]


def work_out_standing(
    transcript: Transcript, settings: Settings, term: str | None = None, **wanted: str | None
) -> Standing:
    """Standing at the end of `term`, or of the last finished term, for students with the `wanted` details."""
    assessor = Assessor(transcript, settings)
    assessor.check()
    with_results = transcript.marks.select(pl.col("term").filter(HAS_RESULT)).to_series().unique().sort().to_list()
    if not with_results or (term and term not in with_results):
        raise InputError(Message("records.no_results", term=term or "-", terms=with_results or ["-"]))
    begun = [] if term else _just_begun(with_results, transcript)
    term = term or with_results[-1 - len(begun)]
    marks = transcript.marks.filter(pl.col("term") <= term)
    marks = _with_later_passes(marks, transcript, term) if begun else marks
    records = assessor.records(marks)
    tally = assessor.tally(records, term)
    value = cache(tally.value)
    severity = assessor.rulebook.severity(value)[:, 0]
    owed = records.filter(~pl.col("passed"))

    students = transcript.students.select("student").with_columns(
        *(pl.Series(name, value(Measure(measure))[:, 0], nan_to_null=True) for name, measure in COLUMNS.items()),
        level=pl.Series([None, *assessor.rulebook.names], dtype=pl.String).gather(severity),
        severity=severity,
        provisional=pl.col("student").is_in(_awaiting(marks, owed, term, settings).implode()),
    )
    listed = transcript.select_students(**wanted).join(marks, on="student", how="semi")
    # Without a register, a student with nothing in the last year, or to come, counts as gone.
    lately = transcript.marks.filter(pl.col("term") > year_before(term))["student"]
    gone = listed.filter(pl.col("present").is_null(), ~pl.col("student").is_in(lately.implode()))
    listed = listed.join(gone, on="student", how="anti")
    students = students.join(listed, on="student", how="semi").cast({"courses_failed": pl.Int64})
    rules, owed = _explain(assessor, tally, severity, owed)
    away = transcript.students.filter(~pl.col("present")).join(marks, on="student", how="semi").height
    notes = [Message("standing.away", count=away)] if away else []
    notes += [Message("standing.gone", count=gone.height)] if gone.height else []
    notes += [Message("standing.just_begun", terms=[*map(transcript.label, begun)])] if begun else []
    named = {code for swap in settings.substitutions for code in (swap.course, swap.by)}
    named |= {student for swap in settings.substitutions for student in swap.students}
    if strangers := sorted(named - {*transcript.courses["course"], *transcript.students["student"]}):
        notes.append(Message("standing.idle_substitution", names=strangers[:10]))
    return Standing(
        transcript,
        term,
        assessor.rulebook,
        students.sort("severity", "credits_failed", "student", descending=[True, True, False]),
        rules,
        owed.join(students, on="student", how="semi", maintain_order="left"),
        tuple(notes),
    )


def _just_begun(with_results: list[str], transcript: Transcript) -> list[str]:
    finished = transcript.finished_terms
    return [term for term in with_results if term not in finished] if with_results[0] in finished else []


def _with_later_passes(marks: pl.DataFrame, transcript: Transcript, term: str) -> pl.DataFrame:
    """Nobody is warned for a debt that they have just cleared, though the term that it is filed under has not ended."""
    passes = transcript.marks.filter(pl.col("term") > term, ~failed(transcript.scale))
    passes = passes.join(marks.filter(failed(transcript.scale)), on=["student", "course"], how="semi")
    passes = passes.with_columns(term=pl.lit(term), attempt=pl.lit("resit", ATTEMPT))
    return sort_rows(pl.concat([marks, passes]), ["term", "student", "course", "attempt"])


def awaiting_resit(marks: pl.DataFrame, owed: pl.DataFrame, term: str, settings: Settings) -> pl.DataFrame:
    """The debts of the last term whose course has no resit results yet."""
    if not settings.marks.resits:
        return owed.clear()
    recent = [t for t in marks["term"].unique() if clock(term) - clock(t) < 1]
    resits = marks.filter(HAS_RESULT, attempt="resit")
    held = resits.filter(pl.col("term").is_in(recent))
    pending = owed.filter(pl.col("term").is_in(recent)).join(held, on="course", how="anti")
    # Once the term's resits are coming in, a course that has never held one is not waited for.
    return pending.join(resits, on="course", how="semi") if held.height else pending


def _awaiting(marks: pl.DataFrame, owed: pl.DataFrame, term: str, settings: Settings) -> pl.Series:
    """Students with a resit, a deferred exam or a result still to come."""
    open_ = marks.filter(pl.col("status").is_in(["deferred", "enrolled"]))
    theirs = marks.filter(HAS_RESULT, pl.col("student").is_in(open_["student"].implode()))
    since = open_.join(theirs, on=["student", "course"]).filter(
        pl.col("term_right") >= pl.col("term"), pl.col("attempt_right") >= pl.col("attempt")
    )
    unsettled = open_.join(since, on=["student", "course", "term"], how="anti")
    # A failing mark beside a deferral may be only the coursework's share, with the exam still to come.
    doubtful = owed.join(marks.filter(note="deferred"), on=["student", "course", "term"], how="semi")
    return pl.concat(
        [unsettled["student"], doubtful["student"], awaiting_resit(marks, owed, term, settings)["student"]]
    )


def _explain(
    assessor: Assessor, tally: Tally, severity: np.typing.NDArray[np.int8], owed: pl.DataFrame
) -> tuple[dict[str, list[Message]], pl.DataFrame]:
    students, value = assessor.transcript.students["student"].to_list(), cache(tally.value)
    owner, cause = assessor.numbers(owed["student"]), np.zeros(owed.height, bool)
    rules: dict[str, list[Message]] = defaultdict(list)
    for number, condition in enumerate(assessor.rulebook.conditions, 1):
        for bound, holds in condition.causes(value):
            caused = holds[:, 0] & (severity == number)
            if bound.measure.name != "earlier_warnings":
                cause |= caused[owner] & owed.select(counts_for(bound.measure, tally.term)).to_series().to_numpy()
            for row in np.flatnonzero(caused):
                rule = Message("standing.met", bound=bound.words, value=round(value(bound.measure)[row, 0].item(), 3))
                rules[students[row]] += [rule] if rule not in rules[students[row]] else []
    return dict(rules), owed.with_columns(cause=cause)
