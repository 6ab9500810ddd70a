"""Each student's electives, the required courses that are due, and how past lists would have done."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.electives.recommendations import Recommendations
from gradecast.electives.replay import OURS
from gradecast.messages import Message
from gradecast.records.plans import PLAN
from gradecast.reports.elective_parts import (
    RISK_TONES,
    demand_of,
    demand_table,
    elective_table,
    listed,
    range_text,
    reason_text,
    replay_lines,
    replay_table,
    unsupported_table,
)
from gradecast.reports.listing import Listing
from gradecast.reports.names import with_course, with_student
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

FILTERS = ("college", "programme", "cohort", "class", "counsellor")
WHO = ("student", "name")


def recommendation_report(found: Recommendations, words: Words) -> Report:
    transcript, label = found.transcript, found.transcript.label(found.term)
    lists, replay = _lists(found, words), replay_table(found.replay, transcript, words)
    demand = demand_table(demand_of(found.rows, found.offers), transcript, words)
    electives = found.rows.filter(kind="elective")
    served, due = electives["student"].n_unique(), found.rows.height - electives.height
    needs = [*_outcomes(found, words), *_credits(found, words)]
    gaps = [unsupported_table(found.unsupported, transcript, words)] * bool(found.curriculum.matrix.height)
    verdict, recall, telling = replay_lines(found.replay)
    headline = [Message("electives.headline", served=served, students=found.students.height, term=label, top=found.top)]
    headline += verdict

    def page() -> dict[str, Any]:
        lines = pl.col("reasons").str.replace_all(words.semicolon, "\n", literal=True)
        frame = lists.frame.with_columns(lines, range=range_text(transcript, words))

        def listing(name: str, kind: str, *columns: str) -> Listing:
            table = replace(lists, name=name, frame=frame.filter(kind=kind))
            shown = (*WHO, *columns, "course", "course_name", "credits", "reasons", "range", "risk")
            return Listing(table, shown, RISK_TONES, {"range": "predicted"}, (*FILTERS, "rank"), page_rows=10)

        cards = [
            (
                "recommendations",
                f"{served:,}",
                words("electives.card_served"),
                words("electives.card_served_detail", top=found.top),
            )
        ]
        cards += [("required_due", f"{due:,}", words("electives.card_due"), words("electives.card_due_detail"))] * bool(
            due
        )
        if gaps:
            cards.append(
                (
                    "unsupported_outcomes",
                    f"{found.unsupported.height:,}",
                    words("electives.card_gaps"),
                    words("electives.card_gaps_detail"),
                )
            )
        if telling:
            cards.append(
                (
                    "elective_replay",
                    f"{recall[OURS]:.0%}",
                    words("electives.card_recall"),
                    words("electives.card_recall_detail", **recall),
                )
            )
        crowded = pl.when(pl.col("first_choices") > pl.col("seats")).then(pl.lit("medium"))
        return {
            "cards": cards,
            "sections": [
                (
                    listing("recommendations", "elective", "rank"),
                    words("electives.lists_hint"),
                    words("electives.no_lists"),
                ),
                *[(listing("required_due", "required"), words("electives.due_hint"), "")] * bool(due),
                *(
                    (
                        Listing(table, (*WHO, *columns), filters=(*FILTERS, "category"), page_rows=10),
                        words(f"electives.{table.name}_hint"),
                        "",
                    )
                    for table, columns in needs
                ),
                (
                    Listing(
                        demand, tones={"first_choices": crowded}, links={"course": "recommendations"}, page_rows=10
                    ),
                    words("electives.demand_hint"),
                    words("electives.no_lists"),
                ),
                *(
                    (
                        Listing(gap, filters=PLAN, page_rows=10),
                        words("electives.unsupported_hint"),
                        words("electives.all_supported"),
                    )
                    for gap in gaps
                ),
                (Listing(replay), words("electives.replay_hint", top=found.top), words("electives.no_replay")),
            ],
            "figures": [],
        }

    return Report(
        title=words("electives.title", term=label),
        words=words,
        headline=headline,
        notes=found.notes,
        summary={
            "term": found.term,
            "students": found.students.height,
            "with_electives": served,
            "required_due": due,
            "recall": recall,
        },
        tables=[lists, *(table for table, _ in needs), demand, *gaps, replay],
        template="electives.html",
        page=page,
    )


def _lists(found: Recommendations, words: Words) -> Table:
    frame = found.rows.select(
        *("student", "rank", "course", pl.col("score").round(4)),
        reason_text(words).alias("reasons"),
        *("kind", listed(pl.col("adds"), words), "credits", "predicted", "low", "high", "fail_probability", "risk"),
    )
    marks = dict.fromkeys(("predicted", "low", "high"), found.transcript.scale.decimals)
    styles: dict[str, Style] = {"score": 2, "kind": "word", "risk": "word", "fail_probability": "percent", **marks}
    table = elective_table(
        "recommendations", with_student(with_course(frame, found.transcript), found.transcript), words, styles
    )
    # Here `predicted` is a mark, as in a forecast.
    return replace(table, headings={**table.headings, "predicted": words.heading("predicted")})


def _outcomes(found: Recommendations, words: Words) -> list[tuple[Table, list[str]]]:
    short = pl.col("outcome").filter(pl.col("covered") < 1)
    frame = found.coverage.group_by("student", maintain_order=True).agg(pl.col("covered").mean().round(4), short=short)
    frame = frame.with_columns(listed(pl.col("short"), words))
    table = elective_table("outcome_coverage", with_student(frame, found.transcript), words, {"covered": "percent"})
    return [(table, ["programme", "cohort", "covered", "short"])] * bool(frame.height)


def _credits(found: Recommendations, words: Words) -> list[tuple[Table, list[str]]]:
    doubt = pl.col("owed_at_most")
    frame = found.owed.with_columns(pl.when(doubt.any()).then(doubt))
    table = elective_table("category_credits", with_student(frame, found.transcript), words, {})
    return [(table, frame.columns[1:])] * bool(frame.height)
