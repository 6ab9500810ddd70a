"""A lesson's findings as sentences, for a page or a mail."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from gradecast.feedback.anonymity import MINIMUM
from gradecast.feedback.evaluation import Evaluation
from gradecast.feedback.forms import TOPICS
from gradecast.feedback.problems import LEAST_EARLIER, LEAST_LATER, LEAST_LATER_LESSONS, Contest
from gradecast.messages import Message
from gradecast.records.questionnaire import OTHER_PROBLEM, Questionnaire, Worded
from gradecast.reports.words import Words

Row = Mapping[str, Any]
# A long questionnaire can have dozens of weak items, and a mail that lists them all is not read.
MOST_IN_MAIL = 6


@dataclass(frozen=True)
class LessonTexts:
    """`weak` has the lowest item first. `measures` are listed under what they are for. All is empty if withheld."""

    title: str
    answers: str
    weak: Sequence[str] = ()
    recoveries: Sequence[str] = ()
    problems: Sequence[str] = ()
    topics: Sequence[str] = ()
    measures: Sequence[tuple[str, Sequence[str]]] = ()
    shown: bool = True

    @property
    def needs_look(self) -> bool:
        return bool(self.weak or self.problems or self.topics)

    @property
    def sections(self) -> list[tuple[str, Sequence[str]]]:
        """The findings that there are, each under the code of its heading."""
        parts = (("weak", self.weak), ("problems", self.problems), ("topics", self.topics), ("since", self.recoveries))
        return [(f"feedback.heading_{name}", lines) for name, lines in parts if lines]


def lesson_texts(evaluation: Evaluation, lesson: Row, words: Words) -> LessonTexts:
    """`lesson` is a row of `evaluation.lessons`."""
    title, form = lesson_title(evaluation, lesson, words), evaluation.questionnaire
    if not lesson["shown"]:
        return LessonTexts(title, words("feedback.withheld_lesson", minimum=MINIMUM), shown=False)
    here = {key: lesson[key] for key in ("teacher", "course", "lesson")}
    items, problems, topics, measures = (
        frame.filter(**here).to_dicts()
        for frame in (evaluation.items, evaluation.problems, evaluation.topics, evaluation.measures)
    )
    items.sort(key=lambda item: item["mean"])
    causes, offered = cause_texts(form, words), texts_of(evaluation.catalogue.measures, words)
    answers = [words("feedback.answers", count=lesson["responses"], low=form.low, high=form.high)]
    if lesson["same_score"]:
        answers.append(words("feedback.same_here", share=lesson["same_score"]))
    return LessonTexts(
        title,
        words("feedback.space").join(answers),
        weak=[weak_line(item, form, words) for item in items if item["flagged"]],
        recoveries=[recovery_line(item, form, words) for item in items if item["recovery"] and not item["flagged"]],
        problems=[problem_line(problem, form, words) for problem in problems if problem["found"]],
        topics=[words("feedback.topic_line", **topic) for topic in topics if topic["found"]],
        measures=[
            (causes[about], [offered[row["measure"]] for row in measures if row["about"] == about])
            for about in dict.fromkeys(row["about"] for row in measures)
        ],
    )


def teacher_mail(
    evaluation: Evaluation, teacher: str, words: Words, course: str | None = None, lesson: str | None = None
) -> tuple[str, str]:
    """The subject and plain body: on the latest lesson of each of the teacher's courses, or on those named."""
    own = evaluation.only(teacher, course)
    chosen = own.lessons.filter(pl.col("latest") if lesson is None else pl.col("lesson") == lesson)
    if chosen.is_empty():
        raise LookupError((teacher, course, lesson))
    lessons = [lesson_texts(own, row, words) for row in chosen.iter_rows(named=True)]
    lessons.sort(key=lambda texts: not texts.needs_look)
    subject, body = mail_on(lessons, evaluation.contest, words)
    return subject, words("feedback.greeting", teacher=teacher.removesuffix("老师")) + f"\n\n{body}\n"


def mail_on(lessons: Sequence[LessonTexts], contest: Contest, words: Words) -> tuple[str, str]:
    """The subject, and what follows the greeting."""
    blocks = []
    for texts in lessons:
        blocks.append(words("feedback.mail_title", title=texts.title) + "\n" + texts.answers)
        if texts.shown and not texts.needs_look:
            blocks.append(words("feedback.all_well"))
        for heading, lines in texts.sections:
            more = [words("feedback.and_more", count=len(lines) - MOST_IN_MAIL)] * (len(lines) > MOST_IN_MAIL)
            blocks.append("\n".join([words(heading), *(f"- {line}" for line in (*lines[:MOST_IN_MAIL], *more))]))
        if tries := [measure for _, measures in texts.measures for measure in measures]:
            numbered = (f"{number}. {measure}" for number, measure in enumerate(tries, 1))
            blocks.append("\n".join([words("feedback.heading_try"), *numbered]))
    if any(texts.problems for texts in lessons):
        blocks.append(words(f"feedback.by_{contest.method}"))
    blocks.append(words("feedback.closing"))
    return words("feedback.subject", titles=[texts.title for texts in lessons]), "\n\n".join(blocks)


def lesson_title(evaluation: Evaluation, lesson: Row, words: Words) -> str:
    course = evaluation.course_names.get(lesson["course"], lesson["course"])
    parts = (("course", course), ("lesson", lesson["lesson"]))
    return " · ".join(words(f"feedback.{what}_number", number=t) if t.isdecimal() else t for what, t in parts if t)


def texts_of(entries: Sequence[Worded], words: Words) -> dict[str, str]:
    return {entry.code: entry.text(words.lang) for entry in entries}


def cause_texts(form: Questionnaire, words: Words) -> dict[str, str]:
    """Whatever a measure can be about."""
    general = {TOPICS: words("feedback.heading_topics"), OTHER_PROBLEM: words("feedback.in_general")}
    return texts_of(form.items, words) | texts_of(form.problems, words) | general


def item_texts(form: Questionnaire, words: Words) -> dict[str, str]:
    """A reversed item says so, since its scores have been turned round."""
    return {i.code: i.text(words.lang) + words("feedback.reversed_mark") * i.reversed for i in form.items}


def score_text(score: float, form: Questionnaire) -> str:
    """With enough decimals that a weak mean does not read as the midpoint itself."""
    usual = 2 if form.span < 10 else 1
    places = next((n for n in range(usual, 5) if (round(score, n) < form.midpoint) == (score < form.midpoint)), usual)
    return f"{score:.{places}f}"


def item_reasons(item: Row, form: Questionnaire) -> list[Message]:
    """Why a row of `items` is flagged."""
    reasons = []
    if item["weak"]:
        sure = item["high"] < form.midpoint
        reasons.append(Message("feedback.why_weak" if sure else "feedback.why_maybe_weak", midpoint=form.midpoint))
    if item["many_low"]:
        low = {"count": item["scored_low"], "of": item["responses"], "midpoint": form.midpoint}
        reasons.append(Message("feedback.why_many_low", **low))
    if item["fell"]:
        reasons.append(Message("feedback.why_fell", usual=score_text(item["usual"], form)))
    if item["streak"] > 1:
        reasons.append(Message("feedback.why_still", count=item["streak"]))
    return reasons


def weak_line(item: Row, form: Questionnaire, words: Words) -> str:
    figures = {name: score_text(item[name], form) for name in ("mean", "low", "high")}
    why = words.semicolon.join(map(words, item_reasons(item, form)))
    return words("feedback.weak_line", item=item_texts(form, words)[item["item"]], why=why, **figures)


def recovery_line(item: Row, form: Questionnaire, words: Words) -> str:
    figures = {name: score_text(item[name], form) for name in ("mean", "previous")}
    return words(f"feedback.{item['recovery']}_line", item=item_texts(form, words)[item["item"]], **figures)


def problem_line(problem: Row, form: Questionnaire, words: Words) -> str:
    parts = [words("feedback.estimated", share=problem["share"])] if problem["share"] >= 0.005 else []
    parts += [words("feedback.stated", count=problem["stated"])] if problem["stated"] else []
    text = texts_of(form.problems, words).get(problem["problem"], problem["problem"])
    return words("feedback.problem_line", problem=text, evidence=words.semicolon.join(parts))


def method_note(contest: Contest) -> Message:
    """Whether the net or the rule is in use, and why."""
    needs = {"need_earlier": LEAST_EARLIER, "need_later": LEAST_LATER, "need_lessons": LEAST_LATER_LESSONS}
    return Message(f"feedback.verdict_{contest.verdict}", **vars(contest), **needs)
