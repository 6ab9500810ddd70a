"""Where the office's tables and the transcript do not meet, so that nobody is left to guess why a list is thin."""

from collections.abc import Collection, Sequence

import polars as pl

from gradecast.electives.advice import Curriculum
from gradecast.electives.credits import Account
from gradecast.messages import Message
from gradecast.records.plans import PLAN, all_prerequisites, plan_for
from gradecast.records.transcript import Transcript

SHOWN = 5


def cautions(
    transcript: Transcript,
    curriculum: Curriculum,
    term: str,
    offers_from: str | None,
    offers: pl.DataFrame,
    students: pl.DataFrame,
    accounts: Sequence[Account | None],
) -> tuple[Message, ...]:
    notes = [Message("electives.past_term", term=transcript.label(term))] * (term in transcript.finished_terms)
    notes += [Message("electives.usual_offers", term=transcript.label(offers_from))] if offers_from else []
    tables = (curriculum.matrix, curriculum.offers, curriculum.requirements)
    typed = any(rows["course_type"].count() for rows in (transcript.marks, *tables[:2]))
    notes += [] if typed else [Message("electives.no_types")]
    notes += programme_cautions(transcript, tables)
    if offers["programme"].count() and (unplaced := students["programme"].null_count()):
        notes.append(Message("electives.unrestricted", count=unplaced))
    for code, table in (("without_matrix", curriculum.matrix), ("without_requirements", curriculum.requirements)):
        keys, programmes = table.select(PLAN).unique().rows(), students["programme"].drop_nulls().unique()
        notes += _note(code, [name for name in programmes if keys and plan_for(name, None, keys) is None])
    planned = set(curriculum.matrix["course"].unique())
    run = {*transcript.marks["course"].unique(), *curriculum.offers["course"]}
    notes += _note("unknown_courses", planned - run)
    notes += _note("unknown_prerequisites", all_prerequisites(offers) - run - planned)
    given = [account for account in accounts if account]
    counted = {name for a in given for name, used in zip(a.categories, a.toward.sum(axis=0), strict=True) if used}
    notes += _note("unknown_categories", {name for account in given for name in account.categories} - counted)
    return tuple(notes)


def programme_cautions(transcript: Transcript, tables: Sequence[pl.DataFrame]) -> list[Message]:
    named = {name for table in tables for name in table["programme"].drop_nulls().unique()}
    return _note("unknown_programmes", named - set(transcript.students["programme"].drop_nulls().unique()))


def _note(code: str, names: Collection[str]) -> list[Message]:
    return [Message(f"electives.{code}", count=len(names), names=sorted(names)[:SHOWN])] if names else []
