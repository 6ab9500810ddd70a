"""Surprises after the exam: whom to talk to, and which classes fell short."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.forecasting.surprises import KIND, Surprises
from gradecast.messages import Message
from gradecast.reports.charts import GREY, INK, RED, Chart, chart, hover
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, with_course, with_student
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words, figure, percent

FIRST = ("student", "course", "predicted", "actual", "kind")
MARKS = ("predicted", "actual", "low", "high", "coursework", "exam", "difference", "class_difference")
STUDENTS_SHOWN = ("student", "name", "class", "title", "kind", "predicted", "actual", "remark")
CLASSES_SHOWN = ("title", "section", "teacher", "students", "predicted", "actual", "difference", "share_below", "below")
FILTERS = ("kind", "title", "college", "cohort", "counsellor")
# Of the marks that are no surprise, the chart draws about this many.
MOST_DOTS = 3000


def surprises_report(found: Surprises, words: Words) -> Report:
    transcript, label, decimals = found.transcript, found.transcript.label(found.term), found.transcript.scale.decimals
    rows = surprise_rows(found, words)
    styles: dict[str, Style] = dict.fromkeys(MARKS, decimals + 1)
    headings = {
        name: words(f"surprises.column_{name}") for name in ("kind", "remark", "share_below", "below", *MARKS[4:])
    }
    headings["title"] = words.heading("course")
    table = Table("surprises", rows, styles | {"kind": "word"}, headings)
    class_rows = with_course(
        found.classes.with_columns(pl.col(*MARKS[:2], "difference").round(decimals + 1)), transcript
    )
    classes = Table("classes_compared", class_rows, styles | {"share_below": "percent"}, headings)
    counts = {kind: rows.filter(kind=kind).height for kind in KIND.categories}

    def titled(table: Table) -> Table:
        return replace(table, frame=table.frame.with_columns(title=course_title(pl.col("course"), transcript)))

    def page() -> dict[str, Any]:
        tone = pl.when(pl.col("kind") != "far_above").then(pl.lit("medium"))
        below = pl.when("below").then(pl.lit("medium"))
        students = titled(replace(table, frame=rows.drop_nulls("student")))
        return {
            "cards": [
                (
                    "classes_compared" if kind == "class_below" else "surprises",
                    f"{count:,}",
                    words.value("kind", kind),
                    words(f"surprises.about_{kind}"),
                )
                for kind, count in counts.items()
                if kind != "coursework_above_exam" or found.with_coursework is not None
            ],
            "cautions": [Message("surprises.not_an_accusation")],
            "sections": [
                (
                    Listing(students, STUDENTS_SHOWN, {"kind": tone}, filters=FILTERS),
                    "",
                    words("surprises.no_students"),
                ),
                (
                    Listing(titled(classes), CLASSES_SHOWN, {"below": below, "difference": below}, page_rows=10),
                    words("surprises.classes_hint"),
                    words("surprises.no_classes"),
                ),
            ],
            "scatter": surprises_chart(found, words),
        }

    students = rows["student"].drop_nulls().n_unique()
    notes = [Message("surprises.compared", count=found.compared.height), *found.notes]
    if found.with_coursework is None:
        notes.append(Message("surprises.no_coursework"))
    else:
        notes.append(Message("surprises.with_coursework", count=found.with_coursework))
    return Report(
        title=words("surprises.title", term=label),
        words=words,
        headline=[Message("surprises.headline", students=students, classes=counts["class_below"], term=label)],
        notes=notes,
        summary={"term": found.term, "compared": found.compared.height, "students": students, "kinds": counts},
        tables=[table, classes],
        template="surprises.html",
        page=page,
    )


def surprise_rows(found: Surprises, words: Words) -> pl.DataFrame:
    """The students, and then the classes with no `student`, each with a `remark` in words."""
    transcript, decimals = found.transcript, found.transcript.scale.decimals
    classes = found.classes.filter("below").drop("below").with_columns(kind=pl.lit("class_below", KIND))
    absent = {name: pl.lit(None, pl.Float64) for name in MARKS if name not in found.students.columns}
    rows = pl.concat([found.students.with_columns(**absent), classes], how="diagonal")
    texts = {name: figure(pl.col(name), decimals) for name in MARKS}
    texts |= {"actual": figure(pl.col("actual"), 2), "size": figure(pl.col("difference").abs(), decimals)}
    texts |= {"students": pl.col("students").cast(pl.String), "share": percent(pl.col("share_below"))}
    texts |= {"usual": figure(-pl.col("class_difference"), decimals).replace("-0", "0")}

    def said(code: str) -> pl.Expr:
        return words.sentence(f"surprises.remark_{code}", texts)

    gap = pl.concat_str(pl.coalesce(said("exam"), said("mark")), said("usual_gap"), ignore_nulls=True)
    remark = pl.coalesce(
        pl.when(pl.col("kind") == kind).then(gap if kind == "coursework_above_exam" else said(kind))
        for kind in KIND.categories
    )
    rows = rows.with_columns(pl.col(name).round(decimals + 1) for name in MARKS if name != "actual").with_columns(
        actual=pl.when(pl.col("student").is_null()).then(pl.col("actual").round(decimals + 1)).otherwise("actual"),
        remark=rows.select(remark).to_series(),
    )
    rows = rows.select(*FIRST, *MARKS[2:], "section", "teacher", "remark")
    return with_student(with_course(rows, transcript), transcript)


def surprises_chart(found: Surprises, words: Words) -> Chart | None:
    """Actual against forecast, with the students who are far outside their range marked."""
    compared, scale = found.compared, found.transcript.scale
    if compared.is_empty():
        return None

    def dots(rows: pl.DataFrame, name: str, **marker: Any) -> Chart:
        return {"x": rows["predicted"].to_list(), "y": rows["actual"].to_list(), "mode": "markers", "name": name} | {
            "marker": marker
        }

    ends = [scale.low, scale.high]
    usual = compared.join(found.students, on=["student", "course"], how="anti", maintain_order="left")
    usual = usual.gather_every(1 + usual.height // MOST_DOTS)
    traces = [
        dots(usual, words("surprises.as_expected"), color=GREY, size=4, opacity=0.25) | {"hoverinfo": "skip"},
        {"x": ends, "y": ends, "mode": "lines", "line": {"color": GREY, "width": 1}, "showlegend": False},
    ]
    for kind, symbol, colour in (("far_below", "triangle-down", RED), ("far_above", "triangle-up", INK)):
        rows = with_student(found.students.filter(kind=kind), found.transcript)
        rows = rows.with_columns(title=course_title(pl.col("course"), found.transcript))
        labels = hover(f"{row.get('name') or row['student']} · {row['title']}" for row in rows.iter_rows(named=True))
        traces.append(dots(rows, words.value("kind", kind), color=colour, size=8, symbol=symbol) | labels)
    return chart(traces, {"title": words.heading("predicted")}, {"title": words.heading("actual")})
