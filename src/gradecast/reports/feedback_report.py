"""Lesson evaluation for the office: which classes need help. Teachers come in the order of their names."""

from dataclasses import asdict, replace
from typing import Any

import polars as pl

from gradecast.feedback.anonymity import MINIMUM
from gradecast.feedback.evaluation import Evaluation
from gradecast.messages import Message, has_wording
from gradecast.records.questionnaire import CLASS, LESSON
from gradecast.reports.feedback_texts import item_texts, method_note, texts_of
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words, figure

STYLES: dict[str, Style] = {
    **dict.fromkeys(("mean", "low", "high", "usual", "previous", "change"), 2),
    **dict.fromkeys(("low_share", "share", "same_score"), "percent"),
    **dict.fromkeys(("item_trend", "recovery"), "word"),
}
# Items named in one cell of the list of classes.
MOST_NAMED = 4


def feedback_report(evaluation: Evaluation, words: Words) -> Report:
    lessons, tables = evaluation.lessons, _tables(evaluation, words)
    classes, withheld = tables["classes"].frame, lessons.filter(~pl.col("shown")).height
    counts = {
        "classes": classes.height,
        "flagged": classes.filter("needs_look").height,
        "lasting": classes["lasting"].count(),
        "answers": int(lessons["responses"].sum()),
    }
    compared = pl.col("compared")
    same = lessons.filter(compared > 0).select((pl.col("same_score") * compared).sum() / compared.sum()).item()
    same = round(same, 9) if lessons["compared"].sum() else None
    cautions = [Message("feedback.withheld", count=withheld, minimum=MINIMUM)] if withheld else []
    cautions += [Message("feedback.same_score", share=same)] if same is not None else []

    def page() -> dict[str, Any]:
        who = ("teacher", "course", "course_name")
        listed = pl.col("weak_items", "lasting", "difficulties").str.replace_all(words.semicolon, "\n", literal=True)
        looks = replace(tables["classes"], frame=classes.filter("needs_look").with_columns(listed))
        named = "statement" if "statement" in tables["means"].frame.columns else "item"
        weak = pl.when("weak").then(pl.lit("high")).when("many_low").then(pl.lit("medium"))
        return {
            "cards": [
                (
                    looks.name,
                    f"{counts[name]:,}",
                    words(f"feedback.card_{name}"),
                    words(f"feedback.card_{name}_is"),
                    tone,
                )
                for name, tone in (
                    ("flagged", "medium" * bool(counts["flagged"])),
                    ("lasting", "high" * bool(counts["lasting"])),
                )
                if name == "flagged" or lessons["lesson"].n_unique() > 1
            ],
            "cautions": cautions,
            "sections": [
                (
                    Listing(
                        looks,
                        (*who, "lesson", "responses", "weak_items", "lasting", "difficulties"),
                        {"lasting": pl.when(pl.col("lasting").is_not_null()).then(pl.lit("high"))},
                        links={"teacher": "feedback"},
                        filters=CLASS,
                    ),
                    words("feedback.classes_hint"),
                    words("feedback.no_classes" if counts["answers"] else "feedback.nothing_shown"),
                ),
                (
                    Listing(
                        tables["means"],
                        (*who, named, "responses", "mean", "weak", "low_share", "item_trend"),
                        {"mean": weak},
                        filters=("teacher", "course", named, "weak", "item_trend"),
                    ),
                    words("feedback.means_hint", midpoint=evaluation.questionnaire.midpoint),
                    words("feedback.nothing_shown"),
                ),
            ],
        }

    totals = {"weak": int(evaluation.class_items["weak"].sum()), "items": evaluation.class_items.height}
    return Report(
        title=words("feedback.title"),
        words=words,
        headline=[Message("feedback.headline", **counts, **totals, midpoint=evaluation.questionnaire.midpoint)],
        notes=[*cautions, method_note(evaluation.contest)],
        summary={
            **counts,
            **totals,
            "withheld": withheld,
            "same_score": same,
            "scale": [evaluation.questionnaire.low, evaluation.questionnaire.high],
            "method": evaluation.contest.method,
            "contest": asdict(evaluation.contest),
        },
        tables=list(tables.values()),
        template="feedback.html",
        page=page,
    )


def _tables(evaluation: Evaluation, words: Words) -> dict[str, Table]:
    """Comments are for their teacher, and stand in none of these."""
    form = evaluation.questionnaire
    statements, problems = item_texts(form, words), texts_of(form.problems, words)
    worded = any(code != text for code, text in statements.items())
    statement = [pl.col("item").replace(statements).alias("statement")] if worded else []
    first = ("teacher", "course", "item", "responses", "mean", "weak")
    frames = {
        "means": evaluation.class_items.select(*first, pl.exclude(first), *statement).rename({"trend": "item_trend"}),
        "classes": _classes(evaluation, words),
        "items": evaluation.items.with_columns(statement),
        "distributions": evaluation.distributions,
        "problems": evaluation.problems.with_columns(statement=pl.col("problem").replace(problems)),
        "topics": evaluation.topics,
        "measures": evaluation.measures.with_columns(
            statement=pl.col("measure").replace(texts_of(evaluation.catalogue.measures, words))
        ),
        "lessons": evaluation.lessons.drop("compared"),
    }
    tables = {}
    for name, frame in frames.items():
        if evaluation.course_names:
            frame = frame.with_columns(course_name=pl.col("course").replace(dict(evaluation.course_names)))
        if "lesson" in frame.columns:
            frame = frame.with_columns(pl.col("lesson").replace("", None))
        codes = {column: f"feedback_column.{column}" for column in frame.columns}
        headings = {column: words(code) for column, code in codes.items() if has_wording(code)}
        tables[name] = Table("feedback" if name == "means" else f"feedback_{name}", frame, STYLES, headings)
    return tables


def _classes(evaluation: Evaluation, words: Words) -> pl.DataFrame:
    """A row per class, on its last lesson that can be shown."""
    form, semicolon = evaluation.questionnaire, words.semicolon
    last = evaluation.lessons.filter("shown").unique(CLASS, keep="last", maintain_order=True)
    texts = {
        "item": pl.col("item").replace(item_texts(form, words)),
        "mean": figure(pl.col("mean"), 2),
        "count": pl.col("streak").cast(pl.String),
    }
    flagged = evaluation.items.filter("flagged").sort("mean", "item")

    def named(rows: pl.DataFrame, text: pl.Expr, name: str) -> pl.DataFrame:
        lists = (
            rows.with_columns(text=text)
            .group_by(LESSON)
            .agg(pl.col("text").head(MOST_NAMED), rest=pl.len().cast(pl.Int64) - MOST_NAMED)
        )
        more = pl.when(pl.col("rest") > 0).then(
            words.sentence("feedback.and_more", {"count": pl.col("rest").cast(pl.String)})
        )
        return lists.select(
            *LESSON,
            pl.concat_str(pl.col("text").list.join(semicolon), more, separator=semicolon, ignore_nulls=True).alias(
                name
            ),
        )

    classes, problem = last.select(*LESSON, "responses"), pl.col("problem").replace(texts_of(form.problems, words))
    for part in (
        named(flagged, words.sentence("feedback.item_and_mean", texts), "weak_items"),
        named(flagged.filter(pl.col("streak") > 1), words.sentence("feedback.item_and_streak", texts), "lasting"),
        named(evaluation.problems.filter("found"), problem, "difficulties"),
    ):
        classes = classes.join(part, on=LESSON, how="left", maintain_order="left")
    return classes.with_columns(needs_look=pl.any_horizontal(pl.col("weak_items", "difficulties").is_not_null()))
