"""Each student's electives, the required courses that are due, and how past lists would have done."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.electives.recommendations import Recommendations
from gradecast.electives.replay import OURS
from gradecast.records.plans import PLAN
from gradecast.reports.elective_parts import (
    RISK_TONES,
    crowded,
    demand_hint,
    demand_of,
    demand_table,
    elective_table,
    listed,
    lists_headline,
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

    def card(target: str, number: str, code: str, **params: object) -> tuple[str, ...]:
        return target, number, words(f"electives.card_{code}"), words(f"electives.card_{code}_detail", **params)

    def section(listing: Listing, hint: str, empty: str = "") -> tuple[Listing, str, str]:
        return replace(listing, page_rows=10), words(f"electives.{hint}"), empty and words(f"electives.{empty}")

    def page() -> dict[str, Any]:
        lines = pl.col("reasons").str.replace_all(words.semicolon, "\n", literal=True)
        frame = lists.frame.with_columns(lines, range=range_text(transcript, words))

        def listing(name: str, kind: str, *columns: str) -> Listing:
            table = replace(lists, name=name, frame=frame.filter(kind=kind))
            shown = (*WHO, *columns, "course", "course_name", "credits", "reasons", "range", "risk")
            return Listing(table, shown, RISK_TONES, {"range": "predicted"}, (*FILTERS, "rank"))

        cards = [card("recommendations", f"{served:,}", "served", top=found.top)]
        sections = [section(listing("recommendations", "elective", "rank"), "lists_hint", "no_lists")]
        if due:
            cards.append(card("required_due", f"{due:,}", "due"))
            sections.append(section(listing("required_due", "required"), "due_hint"))
        for table, columns in needs:
            sections.append(
                section(Listing(table, (*WHO, *columns), filters=(*FILTERS, "category")), f"{table.name}_hint")
            )
        tones, links = {"first_choices": crowded("first_choices")}, {"course": "recommendations"}
        wanted = Listing(demand, tones=tones, links=links, page_rows=10)
        sections.append((wanted, demand_hint(demand.frame, words), words("electives.no_lists")))
        for gap in gaps:
            cards.append(card("unsupported_outcomes", f"{gap.frame.height:,}", "gaps"))
            sections.append(section(Listing(gap, filters=PLAN), "unsupported_hint", "all_supported"))
        if telling:
            cards.append(card("elective_replay", f"{recall[OURS]:.0%}", "recall", **recall))
        sections.append((Listing(replay), words("electives.replay_hint", top=found.top), words("electives.no_replay")))
        return {"cards": cards, "sections": sections, "figures": []}

    return Report(
        title=words("electives.title", term=label),
        words=words,
        headline=[lists_headline(served, found.students.height, label, found.top), *verdict],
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
