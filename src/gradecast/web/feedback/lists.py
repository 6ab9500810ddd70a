"""Rounds as lists. None has a figure that would rank teachers."""

from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl
from django.urls import reverse

from gradecast.messages import has_wording
from gradecast.records.questionnaire import Questionnaire
from gradecast.reports.feedback_texts import texts_of
from gradecast.reports.report import Table
from gradecast.reports.words import Words
from gradecast.web.feedback.models import Round
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.wording import minute

FINDINGS = ("flagged", "lasting", "recovered")
TONES = {
    "lasting": pl.when(pl.col("lasting").is_not_null()).then(pl.lit("high")),
    "round_state": pl.when(pl.col("round_state") == "unanswered").then(pl.lit("medium")),
}


def table(name: str, frame: pl.DataFrame, words: Words, **more: Any) -> Table:
    codes = {column: f"lesson.column_{column}" for column in frame.columns}
    headings = {column: words(code) for column, code in codes.items() if has_wording(code)}
    return Table(name, frame, {"round_state": "word"}, headings, **more)


def round_frame(rounds: Iterable[tuple[Round, Questionnaire]], words: Words) -> pl.DataFrame:
    """Each round comes with the questionnaire that it asked."""

    def row(lesson: Round, form: Questionnaire) -> tuple[Any, ...]:
        texts = texts_of(form.items, words)
        findings = ("\n".join(texts[code] for code in getattr(lesson, name)) or None for name in FINDINGS)
        answers = lesson.answers if lesson.folder else None
        return lesson.pk, lesson.taught_id, answers, minute(lesson.opens), lesson.state, *findings, lesson.reply or None

    numbers, texts = ("id", "taught", "answers"), ("opens", "round_state", *FINDINGS, "reply")
    schema = {**dict.fromkeys(numbers, pl.Int64), **dict.fromkeys(texts, pl.String)}
    return pl.DataFrame([row(*pair) for pair in rounds], schema, orient="row")


def round_rows(rounds: Sequence[Round], words: Words) -> Rows:
    """Those that have begun, as given, and then those that are planned, soonest first."""
    frame = round_frame(((lesson, lesson.edition.form) for lesson in rounds), words)
    planned = pl.col("round_state") == "planned"
    frame = pl.concat([frame.filter(~planned), frame.filter(planned).sort("opens")])
    shown = ("opens", "round_state", "answers", *FINDINGS, "reply")
    return Rows(table("rounds", frame, words), shown, TONES, opens={"opens": (round_address(), "id")})


def round_address() -> str:
    return reverse("feedback") + "{}/"
