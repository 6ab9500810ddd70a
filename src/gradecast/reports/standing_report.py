"""Academic standing: the warning list, and everyone's credits."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.messages import Message
from gradecast.records.standing import Standing
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, with_course, with_student
from gradecast.reports.report import Report, Table
from gradecast.reports.words import Words, figure

FILTERS = ("level", "college", "programme", "cohort", "counsellor")


def standing_report(standing: Standing, words: Words) -> Report:
    transcript, rulebook = standing.transcript, standing.rulebook
    table, label = _students(standing, words), transcript.label(standing.term)
    warned = table.frame.drop_nulls("level")
    counts = {name: warned.filter(level=name).height for name in rulebook.names}
    provisional = int(table.frame["provisional"].sum())
    cautions = [Message("standing.example", name=rulebook.example)] if rulebook.example else []
    cautions += [Message("standing.provisional", count=provisional)] if provisional else []
    owed = with_student(
        with_course(standing.owed.select("student", "course", "term", "credits", "mark", "cause"), transcript),
        transcript,
    )

    def page() -> dict[str, Any]:
        lines = pl.col("rule").str.replace_all(words.semicolon, "\n", literal=True)
        who = ("student", "name", "class")
        warnings = replace(table, name="warnings", frame=warned.with_columns(lines))
        figures = ("credits_earned", "credits_failed", "courses_failed", "average", "gpa")
        levels = zip(rulebook.names, rulebook.conditions, strict=True)
        return {
            "cards": [
                (
                    "warnings",
                    f"{counts[name]:,}",
                    words.value("level", name),
                    words(condition.words),
                    "" if not counts[name] else "high" if name == rulebook.names[-1] else "medium",
                )
                for name, condition in reversed(list(levels))
            ],
            "cautions": cautions,
            "sections": [
                (
                    Listing(
                        warnings,
                        (*who, "level", "rule", "owed", "gpa", "provisional"),
                        {"level": level_tone(rulebook.names)},
                        filters=FILTERS,
                    ),
                    words("standing.warnings_hint"),
                    words("standing.no_warnings"),
                ),
                (
                    Listing(table, (*who, *figures, "level", "provisional"), filters=FILTERS),
                    "",
                    words("standing.no_students"),
                ),
            ],
        }

    return Report(
        title=words("standing.title", term=label),
        words=words,
        headline=[
            Message(
                "standing.headline",
                warned=warned.height,
                students=table.frame.height,
                term=label,
                pass_mark=transcript.scale.pass_mark,
            )
        ],
        notes=[*cautions, *standing.notes],
        summary={"term": standing.term, "students": table.frame.height, "levels": counts, "provisional": provisional},
        tables=[table, Table("owed", owed, term_labels=transcript.term_labels)],
        template="lists.html",
        page=page,
    )


def level_tone(levels: tuple[str, ...]) -> pl.Expr:
    return pl.when(pl.col("level") == levels[-1]).then(pl.lit("high")).otherwise(pl.lit("medium"))


def _students(standing: Standing, words: Words) -> Table:
    texts = {
        "course": course_title(pl.col("course"), standing.transcript),
        "credits": figure(pl.col("credits"), 2).fill_null("?"),
    }
    causes = standing.owed.filter("cause").with_columns(owed=words.sentence("standing.owed_course", texts))
    causes = causes.group_by("student").agg(pl.col("owed").str.join(words.semicolon))
    rules = {student: words.semicolon.join(map(words, rule)) for student, rule in standing.rules.items()}
    frame = standing.students.drop("severity").with_columns(
        pl.col("average", "gpa").round(2, "half_away_from_zero"),
        rule=pl.col("student").replace_strict(rules, default=None, return_dtype=pl.String),
    )
    frame = frame.join(causes, on="student", how="left", maintain_order="left")
    return Table("standing", with_student(frame, standing.transcript), {"average": 2, "gpa": 2, "level": "word"})
