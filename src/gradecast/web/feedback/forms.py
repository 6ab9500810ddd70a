"""Answering, opening, scheduling and replying."""

from datetime import timedelta
from typing import Any

from django import forms
from django.utils import timezone

from gradecast.intake.vocabulary import load_words, plain
from gradecast.messages import Message
from gradecast.web.feedback.boxes import Answer
from gradecast.web.feedback.models import Round
from gradecast.web.feedback.rounds import Window
from gradecast.web.pages.forms import Form, long_text
from gradecast.web.pages.visit import Visit

MINUTES = (10, 30, 120, 360, 24 * 60, 3 * 24 * 60, 6 * 24 * 60)
MOST_TOPICS, LONGEST_TOPIC, LONGEST_COMMENT, MOST_WEEKS = 12, 80, 500, 20
FURTHEST = timedelta(days=366)


class AnswerForm(Form):
    """Every item must be scored: one that only a few had scored would set those few apart."""

    lesson_problem = forms.ChoiceField(required=False)
    not_followed = forms.MultipleChoiceField(required=False)
    # A browser counts a line break as one letter, and sends it as two.
    lesson_comment = long_text(most=2 * LONGEST_COMMENT)

    def __init__(self, visit: Visit, lesson: Round) -> None:
        self.lesson, self.asked = lesson, lesson.edition.form
        super().__init__(visit)

    def prepare(self) -> None:
        lang, scores = self.visit.words.lang, [(f"{score:g}", f"{score:g}") for score in self.asked.choices]
        for item in self.asked.items:
            self.fields[f"score_{item.code}"] = forms.ChoiceField(label=item.text(lang), choices=scores)
        self.offer("lesson_problem", ((p.code, p.text(lang)) for p in self.asked.problems), "lesson.no_answer")
        self.offer("not_followed", ((str(place), topic) for place, topic in enumerate(self.lesson.topics)))

    @property
    def answer(self) -> Answer:
        given, comment = self.cleaned_data, self.cleaned_data["lesson_comment"].replace("\r\n", "\n")
        return Answer(
            [float(given[f"score_{item.code}"]) for item in self.asked.items],
            given["lesson_problem"],
            [self.lesson.topics[int(place)] for place in set(given["not_followed"])],
            # "无" must not count towards the five comments that hide each other.
            "" if plain(comment) in load_words("responses")["no_problem"] else comment,
        )


class TopicsForm(Form):
    lesson_topics = long_text()

    def clean_lesson_topics(self) -> list[str]:
        lines = (" ".join(line.split()) for line in self.cleaned_data["lesson_topics"].splitlines())
        topics = list(dict.fromkeys(filter(None, lines)))
        if len(topics) > MOST_TOPICS or any(len(topic) > LONGEST_TOPIC for topic in topics):
            raise forms.ValidationError(self.visit.words("lesson.bad_topics", most=MOST_TOPICS, longest=LONGEST_TOPIC))
        return topics


class TimedForm(Form):
    open_for = forms.TypedChoiceField(coerce=lambda minutes: timedelta(minutes=int(minutes)), initial=120)

    def prepare(self) -> None:
        self.offer("open_for", ((str(minutes), self.visit.words(_duration(minutes))) for minutes in MINUTES))


class OpeningForm(TopicsForm, TimedForm):
    field_order = ("lesson_topics", "open_for")


class ScheduleForm(TimedForm):
    first_opens = forms.DateTimeField(required=False, widget=forms.DateTimeInput({"type": "datetime-local"}))
    round_weeks = forms.IntegerField(min_value=1, max_value=MOST_WEEKS, initial=1)
    field_order = ("first_opens", "open_for", "round_weeks")

    def clean(self) -> dict[str, Any]:
        given, now = self.cleaned_data, timezone.now()
        opens = given["first_opens"] = given.get("first_opens") or timezone.localtime(now)
        if "open_for" in given and not now - given["open_for"] < opens < now + FURTHEST:
            self.refuse("lesson.bad_time", field="first_opens")
        return given

    @property
    def windows(self) -> list[Window]:
        given = self.cleaned_data
        starts = (given["first_opens"] + timedelta(weeks=week) for week in range(given["round_weeks"]))
        return [(start, start + given["open_for"]) for start in starts]


class ReplyForm(Form):
    lesson_reply = long_text(required=True, most=1000)


def _duration(minutes: int) -> Message:
    unit, size = next(pair for pair in (("days", 24 * 60), ("hours", 60), ("minutes", 1)) if minutes >= pair[1])
    return Message(f"lesson.{unit}", count=minutes // size)
