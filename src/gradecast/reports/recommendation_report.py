"""Each student's electives, the required courses that are due, and how past lists would have done."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.electives.offering import total_seats
from gradecast.electives.recommendations import Recommendations
from gradecast.electives.replay import OURS
from gradecast.messages import Message
from gradecast.records.plans import PLAN
from gradecast.reports.elective_parts import elective_table, listed, reason_text, unsupported_table
from gradecast.reports.listing import Listing
from gradecast.reports.names import with_course, with_student
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words, figure

FILTERS = ("college", "programme", "cohort", "class", "counsellor")
WHO = ("student", "name")
# With fewer choices replayed than this, a share of them says nothing.
FEWEST_REPLAYED = 30
# Nor does it where a baseline lists this share of them.
ALL_LISTED = 0.995


def recommendation_report(found: Recommendations, words: Words) -> Report:
    transcript, label = found.transcript, found.transcript.label(found.term)
    lists, demand, replay = _lists(found, words), _demand(found, words), _replay(found, words)
    electives = found.rows.filter(kind="elective")
    served, due = electives["student"].n_unique(), found.rows.height - electives.height
    needs = [*_outcomes(found, words), *_credits(found, words)]
    gaps = [unsupported_table(found.unsupported, transcript, words)] * bool(found.curriculum.matrix.height)
    overall = found.replay.filter(pl.col("students") >= FEWEST_REPLAYED, term="all")
    recall = dict(overall.select("method", "recall").iter_rows())
    headline = [Message("electives.headline", served=served, students=found.students.height, term=label, top=found.top)]
    telling = bool(recall) and max(recall["ease"], recall["popularity"]) < ALL_LISTED
    if recall:
        headline.append(Message("electives.replay_headline" if telling else "electives.replay_idle", **recall))

    def page() -> dict[str, Any]:
        decimals = transcript.scale.decimals
        span = words.sentence("electives.range", {name: figure(pl.col(name), decimals) for name in ("low", "high")})
        lines = pl.col("reasons").str.replace_all(words.semicolon, "\n", literal=True)
        frame = lists.frame.with_columns(lines, range=span)
        tones = {"risk": pl.col("risk").replace_strict({"high": "high", "medium": "medium"}, default="muted")}

        def listing(name: str, kind: str, *columns: str) -> Listing:
            table = replace(lists, name=name, frame=frame.filter(kind=kind))
            shown = (*WHO, *columns, "course", "course_name", "credits", "reasons", "range", "risk")
            return Listing(table, shown, tones, {"range": "predicted"}, (*FILTERS, "rank"), page_rows=10)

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


def _demand(found: Recommendations, words: Words) -> Table:
    counts = (
        found.rows.filter(kind="elective")
        .group_by("course")
        .agg(lists=pl.len(), first_choices=(pl.col("rank") == 1).sum())
    )
    frame = with_course(counts.select("course"), found.transcript).join(counts, on="course")
    frame = frame.join(total_seats(found.offers), on="course", how="left")
    return elective_table(
        "elective_demand", frame.sort("first_choices", "lists", "course", descending=[True, True, False]), words, {}
    )


def _replay(found: Recommendations, words: Words) -> Table:
    styles: dict[str, Style] = {"recall": "percent", "recall_experienced": "percent", "mark_gap": 2}
    return elective_table(
        "elective_replay",
        found.replay,
        words,
        styles | {"term": "word", "method": "word"},
        found.transcript.term_labels,
    )
