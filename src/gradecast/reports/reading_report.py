"""The tidy transcript, and the ledger of how the files were read."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.intake.transcripts import Reading
from gradecast.messages import Message
from gradecast.reports.listing import Listing
from gradecast.reports.names import with_student
from gradecast.reports.report import Report, Table
from gradecast.reports.words import Words

CONTRACT = ("student", "course", "term", "grade", "attempt", "status")


def reading_report(reading: Reading, words: Words) -> Report:
    transcript, ledger = reading.transcript, reading.ledger
    marks = transcript.marks.join(transcript.courses, on="course", how="left", maintain_order="left")
    marks = with_student(marks, transcript)
    marks = marks.select(*CONTRACT, *(name for name in marks.columns if name not in CONTRACT and marks[name].count()))
    tidy = Table(
        "marks", marks, dict.fromkeys(("attempt", "status", "course_type"), "word"), term_labels=transcript.term_labels
    )
    account = Table("ledger", ledger.table, {"outcome": "word", "reason": "word"})
    roles = Table("columns", reading.columns, {"role": "word"})
    counts = {"marks": marks.height, "students": transcript.students.height, "courses": transcript.courses.height}
    first, last = (transcript.label(transcript.terms[end]) for end in (0, -1))
    scale = transcript.scale

    def page() -> dict[str, Any]:
        set_aside = replace(account, name="set_aside", frame=account.frame.filter(pl.col("outcome") != "kept"))
        shown = ("student", "name", "course", "course_name", "term", "grade", "attempt", "status", "credits")
        return {
            "sections": [
                (Listing(roles), words("intake.columns_hint"), ""),
                (Listing(set_aside, filters=("outcome", "reason", "file")), words("intake.set_aside_hint"), ""),
                (Listing(tidy, shown, filters=("term", "attempt", "status")), "", ""),
            ]
        }

    return Report(
        title=words("intake.title"),
        words=words,
        headline=[
            ledger.summary,
            Message("intake.contents", **counts, first=first, last=last, scale=str(scale), pass_mark=scale.pass_mark),
        ],
        notes=reading.notes,
        summary={"rows_read": ledger.entries.height, **ledger.counts, **counts, "terms": transcript.terms},
        tables=[tidy, account],
        template="lists.html",
        page=page,
    )
