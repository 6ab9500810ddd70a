"""One teacher's own report. Its charts are plain HTML and SVG: Plotly would add two megabytes for every teacher."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gradecast.feedback.anonymity import MINIMUM
from gradecast.feedback.evaluation import Evaluation
from gradecast.feedback.uncertainty import COVERAGE
from gradecast.messages import Message
from gradecast.records.questionnaire import Questionnaire
from gradecast.reports.feedback_texts import Row, item_texts, lesson_texts, lesson_title, method_note, score_text
from gradecast.reports.report import Report
from gradecast.reports.words import Words

# Lessons side by side in the table of means.
MOST_LESSONS = 12
LONGEST_NAME = 60
WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def teacher_report(own: Evaluation, words: Words) -> Report:
    """`own` is what `Evaluation.only` or `by_teacher` gives."""
    [teacher] = own.lessons["teacher"].unique()
    latest = own.lessons.filter("latest").to_dicts()

    def page() -> dict[str, Any]:
        views = (lesson_view(own, lesson, words) for lesson in latest)
        return {"views": sorted(views, key=lambda view: not view["texts"].needs_look)}

    return Report(
        title=words("feedback.teacher_title", teacher=teacher),
        words=words,
        headline=[Message("feedback.teacher_headline")],
        notes=reading_notes(own),
        summary={"teacher": teacher},
        tables=[],
        template="teacher_feedback.html",
        page=page,
    )


def reading_notes(evaluation: Evaluation) -> list[Message]:
    notes = [Message("feedback.range_note", coverage=COVERAGE), Message("feedback.minimum_note", minimum=MINIMUM)]
    return [*notes, method_note(evaluation.contest)]


def lesson_view(evaluation: Evaluation, lesson: Row, words: Words) -> dict[str, Any]:
    """What the macro `lesson` of feedback_parts.html draws, for a row of `evaluation.lessons`."""
    form, here = evaluation.questionnaire, {key: lesson[key] for key in ("teacher", "course")}
    labels, statements = evaluation.lessons.filter(**here)["lesson"].to_list(), item_texts(form, words)
    labels = labels[: labels.index(lesson["lesson"]) + 1]
    series, counts, comments = defaultdict[str, dict[str, Row]](dict), defaultdict[str, dict[float, int]](dict), {}
    for row in evaluation.items.filter(**here).iter_rows(named=True):
        series[row["item"]][row["lesson"]] = row
    spread = evaluation.distributions.filter(**here, lesson=lesson["lesson"])
    for item, score, students in spread.select("item", "score", "students").iter_rows():
        counts[item][score] = students
    for (label,), said in evaluation.comments.filter(**here).group_by("lesson"):
        comments[label] = said["comment"].to_list()
    # A trend is that of all the lessons, and is told only with the last of them.
    trends = dict(evaluation.class_items.filter(**here).select("item", "trend").rows()) if lesson["latest"] else {}
    recent = labels[-MOST_LESSONS:]
    return {
        "texts": lesson_texts(evaluation, lesson, words),
        "scores": [
            {"text": text, **_figures(series[code][lesson["lesson"]], form), "bars": bars(counts[code], form)}
            for code, text in statements.items()
            if code in counts
        ],
        "lessons": recent,
        "history": [
            {
                "text": text,
                "cells": [_figures(series[code][label], form) if label in series[code] else None for label in recent],
                "points": line_points([series[code].get(label, {}).get("mean") for label in recent], form),
                "trend": words.value("item_trend", trends[code]) if trends.get(code) else "",
            }
            for code, text in statements.items()
            if len(recent) > 1 and series[code].keys() & set(recent)
        ],
        "comments": [
            (lesson_title(evaluation, {**lesson, "lesson": label}, words), comments[label], label == lesson["lesson"])
            for label in reversed(labels)
            if label in comments
        ],
    }


def bars(students: Mapping[float, int], form: Questionnaire) -> list[dict[str, Any]]:
    """A bar for each choice, with its height as a share of the tallest."""
    most = max(students.values())
    return [
        {
            "score": f"{c:g}",
            "students": students.get(c, 0),
            "height": students.get(c, 0) / most,
            "low": c < form.midpoint,
        }
        for c in form.choices
    ]


def line_points(means: Sequence[float | None], form: Questionnaire) -> list[tuple[float, float]]:
    """In a box of 100 by 30, whose height is the whole scale."""
    return [
        (round(100 * step / (len(means) - 1), 1), round(30 * (form.high - mean) / form.span, 1))
        for step, mean in enumerate(means)
        if mean is not None
    ]


def file_names(teachers: Iterable[str]) -> dict[str, str]:
    """A name for each teacher's report that stays in its folder, and is their own on any file system."""
    names, taken = {}, set()
    for teacher in sorted(teachers):
        stem = re.sub(r"[^\w()]+", "-", unicodedata.normalize("NFKC", teacher))[:LONGEST_NAME].strip("-") or "teacher"
        name, copy = stem, 1
        while name.casefold() in taken or WINDOWS_DEVICES.fullmatch(name):
            copy += 1
            name = f"{stem}-{copy}"
        taken.add(name.casefold())
        names[teacher] = f"{name}.html"
    return names


def _figures(item: Row, form: Questionnaire) -> dict[str, Any]:
    return {
        **{name: score_text(item[name], form) for name in ("mean", "low", "high")},
        "responses": item["responses"],
        "tone": "high" if item["weak"] else "medium" if item["flagged"] else "",
        "flags": [f"feedback_column.{flag}" for flag in ("weak", "many_low", "fell") if item[flag]],
    }
