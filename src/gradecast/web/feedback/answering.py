"""A student's pages. Answering writes nothing to the database, the session or any log."""

from dataclasses import dataclass

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from gradecast.feedback.anonymity import MINIMUM
from gradecast.messages import Message
from gradecast.web.accounts.models import ADVISERS, STUDENT, TEACHER
from gradecast.web.feedback import boxes, rounds
from gradecast.web.feedback.classes import oversees, roster_of, teaches
from gradecast.web.feedback.forms import LONGEST_COMMENT, AnswerForm
from gradecast.web.feedback.models import Round
from gradecast.web.imports.records import CLASS
from gradecast.web.pages.errors import refusal
from gradecast.web.pages.visit import Visit, page

LATEST_REPLIES = 30


@dataclass(frozen=True)
class StudentLessons:
    """`replies` has the latest first. The whole class sees them, whether or not they took part."""

    to_answer: list[Round]
    replies: list[Round]


def student_lessons(visit: Visit) -> StudentLessons:
    """What `feedback/for_student.html` needs as `lessons`."""
    student, now, theirs = visit.account.username, timezone.now(), Q(pk=None)
    for key in roster_of(visit.snapshot).classes_of(student):
        theirs |= Q(**{f"taught__{name}": text for name, text in zip(CLASS, key, strict=True)})
    own = Round.objects.filter(theirs).select_related("taught")
    running = own.filter(closed=False, opens__lte=now, closes__gt=now).order_by("closes")
    return StudentLessons(
        [lesson for lesson in running if student not in boxes.read(lesson.token)],
        list(own.exclude(reply="").order_by("-replied", "-pk")[:LATEST_REPLIES]),
    )


@page(STUDENT, TEACHER, *ADVISERS, post=True)
def answer(visit: Visit, token: str) -> HttpResponse:
    """Where the QR code leads. A teacher who scans it sees the questions, and cannot answer."""
    lesson = get_object_or_404(
        Round.objects.select_related("taught", "edition").defer("edition__measures"), token=token
    )
    account, state = visit.account, lesson.state
    if account.role != STUDENT:
        visit.require(not visit.posted and (oversees(account, lesson.taught) or teaches(account, lesson.taught)))
        state = "preview"
    elif account.username not in roster_of(visit.snapshot).students_of(lesson.taught):
        return refusal(visit.request, 403, Message("lesson.not_enrolled"))
    form = AnswerForm(visit, lesson)
    if state == "open" and account.username in boxes.read(token):
        state = "answered"
    elif state == "open" and form.is_valid():
        state = "thanks" if rounds.hand_in(lesson, account.username, form.answer) else "over"
    if state in ("open", "preview"):
        limits = {"minimum": MINIMUM, "longest": LONGEST_COMMENT}
        return visit.render("feedback/answer.html", lesson=lesson, form=form, preview=state == "preview", **limits)
    state = state if state in ("planned", "answered", "thanks") else "too_late" if visit.posted else "over"
    replied = lesson.taught.rounds.exclude(reply="").order_by("opens").last()
    return visit.render("feedback/answered.html", lesson=lesson, state=state, replied=replied)
