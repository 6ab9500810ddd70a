"""Analysing closed rounds, each just once, and telling their teachers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import Any

import polars as pl
from django.db.models import Q
from django.urls import reverse

from gradecast.api.feedback import evaluate_answers
from gradecast.feedback.evaluation import FRAMES, Evaluation
from gradecast.feedback.items import HISTORY_LESSONS
from gradecast.messages import LANGUAGES, Message
from gradecast.records.questionnaire import OTHER_PROBLEM, Questionnaire, Responses, score_column
from gradecast.reports.feedback_texts import Row, lesson_texts, mail_on
from gradecast.reports.words import Words
from gradecast.web import store
from gradecast.web.feedback.classes import teachers_of
from gradecast.web.feedback.models import Answers, Edition, Round, TaughtClass
from gradecast.web.imports.models import Snapshot
from gradecast.web.jobs.queue import Commit, Work
from gradecast.web.outbox.sending import Note, write

# The network learns from this many of the school's latest rounds: more stated difficulties than it has use for.
LEARNING_ROUNDS = 500
FINDINGS = ("folder", "needs_look", "flagged", "lasting", "recovered")
UNTOLD = (None, None, None)

Cells = Sequence[Any]


def analyse(work: Work) -> Commit:
    """Every closed round that has no results yet."""
    closed = Round.objects.filter(closed=True).select_related("taught")
    waiting, catalogue = list(closed.filter(folder="")), Edition.current().catalogue
    teachers, notes = teachers_of(list({lesson.taught for lesson in waiting})), list[Note]()
    latest = list(
        closed.filter(answers__isnull=False).order_by("-closes", "-pk").values_list("pk", flat=True)[:LEARNING_ROUNDS]
    )
    editions, simulated = Edition.objects.in_bulk(), Snapshot.latest().simulated
    for edition in {lesson.edition_id for lesson in waiting}:
        batch = [lesson for lesson in waiting if lesson.edition_id == edition]
        classes = {lesson.taught_id for lesson in batch}
        rounds = list(closed.filter(Q(taught__in=classes) | Q(pk__in=latest)).order_by("opens", "pk"))
        carried = _carried_over({lesson.taught for lesson in batch})
        found = evaluate_answers(_responses(carried, rounds, editions[edition].form), catalogue)
        theirs = pl.col("teacher").is_in([str(number) for number in classes])
        found = replace(found, **{name: getattr(found, name).filter(theirs) for name in FRAMES})
        store.save(work.folder, f"edition-{edition}", found)
        by_class = found.by_teacher()
        for lesson in batch:
            own = by_class[str(lesson.taught_id)]
            letter = _sum_up(lesson, own, _row_of(lesson, own), simulated)
            lesson.folder, path = work.folder, reverse("round", args=[lesson.pk])
            notes += [Note(to, f"round {lesson.token}", letter, path) for to in teachers[lesson.taught_id]]

    def commit() -> None:
        for lesson in waiting:
            Round.objects.filter(pk=lesson.pk, folder="").update(**{name: getattr(lesson, name) for name in FINDINGS})
        write(notes)

    return commit


def results_of(lesson: Round) -> tuple[Evaluation, Row]:
    """Its class's evaluation as it was when the round closed, and the round's row among the lessons."""
    own = _load(lesson.folder, lesson.edition_id).only(str(lesson.taught_id))
    return own, _row_of(lesson, own)


@lru_cache(maxsize=4)
def _load(folder: str, edition: int) -> Evaluation:
    return store.load(folder, f"edition-{edition}", Evaluation)


def _row_of(lesson: Round, own: Evaluation) -> Row:
    return own.lessons.filter(lesson=lesson.label).row(0, named=True)


def _sum_up(lesson: Round, own: Evaluation, row: Row, simulated: bool) -> Message:
    """Note on the round what lists need, and word its letter."""
    items = own.items.filter(lesson=lesson.label).sort("mean", "item").to_dicts()
    lesson.flagged = [item["item"] for item in items if item["flagged"]]
    lesson.lasting = [item["item"] for item in items if item["streak"] > 1]
    lesson.recovered = [item["item"] for item in items if item["recovery"] == "recovered"]
    subjects, bodies = {}, {}
    for words in map(Words, LANGUAGES):
        texts = lesson_texts(own, row, words)
        subjects[words.lang], body = mail_on([texts], own.contest, words)
        lines = [words("report.simulated")] * simulated + [body] + [words("lesson.mail_reply")] * texts.shown
        bodies[words.lang], lesson.needs_look = "\n\n".join(lines), texts.needs_look
    return Message(
        "lesson.letter", subject=Message("lesson.either", **subjects), body=Message("lesson.either", **bodies)
    )


def _carried_over(classes: Collection[TaughtClass]) -> list[tuple[TaughtClass, Round]]:
    """Each class's history starts with its teacher's last rounds of the course in earlier terms, oldest first.

    A class that names no teacher has none, since the earlier ones may have been someone else's.
    """
    taught_before = defaultdict[tuple[str, str], list[Round]](list)
    answered = Round.objects.filter(answers__isnull=False, taught__course__in={taught.course for taught in classes})
    earlier = answered.filter(taught__term__lt=max(taught.term for taught in classes)).exclude(taught__teacher="")
    for lesson in earlier.select_related("taught").order_by("opens", "pk"):
        taught_before[lesson.taught.course, lesson.taught.teacher].append(lesson)
    carried = []
    for taught in classes:
        own = [lesson for lesson in taught_before[taught.course, taught.teacher] if lesson.taught.term < taught.term]
        carried += [(taught, lesson) for lesson in own[-HISTORY_LESSONS:]]
    return carried


def _responses(carried: Sequence[tuple[TaughtClass, Round]], rounds: Sequence[Round], form: Questionnaire) -> Responses:
    """Under one questionnaire. Other editions count for the items that they share with it, if on the same scale.

    Each class is its own `teacher` and `course`, so that two sections of one teacher have a history each.
    Of the `carried` rounds it gets the scores alone: the network must not meet a stated difficulty twice.
    """
    history = [*carried, *((lesson.taught, lesson) for lesson in rounds)]
    said, editions = Answers.objects.in_bulk({lesson.pk for _, lesson in history}), Edition.objects.in_bulk()
    scores = [score_column(number) for number in range(len(form.items))]
    schema: dict[str, Any] = {"teacher": pl.String, "lesson": pl.String, "turn": pl.Int64, "problem": pl.String}
    schema |= {"topics": pl.List(pl.String), "comment": pl.String, **dict.fromkeys(scores, pl.Float64)}
    rows = [
        (str(taught.pk), lesson.label, turn, *told, *marks)
        if taught == lesson.taught
        else (str(taught.pk), f"{lesson.label} {lesson.taught.section or lesson.taught.term}", turn, *UNTOLD, *marks)
        for turn, (taught, lesson) in enumerate(history)
        if list(editions[lesson.edition_id].form.choices) == list(form.choices)
        for told, marks in _rows(said.get(lesson.pk), editions[lesson.edition_id].form, form)
    ]
    frame = pl.DataFrame(rows, schema, orient="row").with_columns(course="teacher", author=pl.int_range(pl.len()))
    return Responses(frame, form, {str(lesson.taught_id): lesson.taught.title for lesson in rounds})


def _rows(said: Answers | None, asked: Questionnaire, form: Questionnaire) -> Iterator[tuple[Cells, Cells]]:
    """Each answer's difficulty, topics and comment, and then its scores.

    Topics and comments are dealt out in their sorted order: the analysis only counts and lists them.
    """
    if said is None:
        yield UNTOLD, (None,) * len(form.items)
        return
    places = {item.code: place for place, item in enumerate(asked.items, 1)}
    columns = [places.get(item.code) for item in form.items]
    problems = {"": None} | {problem.code: problem.code for problem in form.problems}
    for sheet, topics, comment in zip_longest(said.sheets, said.topics, said.comments):
        scores = [place and sheet[place] for place in columns]
        yield (problems.get(sheet[0], OTHER_PROBLEM), topics, comment), scores
