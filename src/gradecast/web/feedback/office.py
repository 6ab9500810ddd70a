"""The office's pages: what stays weak or unanswered, and rounds for many classes at once."""

import polars as pl
from django.db.models import Count, Exists, Min, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from gradecast.feedback.anonymity import MINIMUM
from gradecast.messages import Message
from gradecast.web.accounts.models import ADVISERS, OFFICE, STUDENT, TEACHER
from gradecast.web.feedback import rounds
from gradecast.web.feedback.answering import student_lessons
from gradecast.web.feedback.classes import as_rows, overseen, roster_of
from gradecast.web.feedback.forms import ScheduleForm
from gradecast.web.feedback.lists import FINDINGS, TONES, round_address, round_frame, table
from gradecast.web.feedback.models import Edition, Round
from gradecast.web.feedback.teaching import own_page
from gradecast.web.pages.lists import Rows, frame_of
from gradecast.web.pages.visit import Visit, page

WHOSE = ("teacher", "title", "college")


@page(*ADVISERS, TEACHER, STUDENT)
def index(visit: Visit) -> HttpResponse:
    if visit.account.role == STUDENT:
        return visit.render("feedback/student.html", lessons=student_lessons(visit))
    if visit.account.role == OFFICE:
        return _overview(visit)
    visit.require(visit.account.teaches)
    return own_page(visit)


def _overview(visit: Visit) -> HttpResponse:
    """A term's classes, each by its last round that can be shown, or else by its last."""
    classes, now = overseen(visit.account), timezone.now()
    analysed = Round.objects.filter(taught=OuterRef("pk")).exclude(folder="").order_by("-opens").values("pk")
    terms = sorted(set(classes.filter(Exists(analysed)).values_list("term", flat=True)))
    term = next((term for term in terms if term == visit.request.GET.get("term")), max(terms, default=""))
    running = Round.objects.filter(taught__in=classes, closed=False, opens__lte=now, closes__gt=now).count()
    classes, editions = classes.filter(term=term), Edition.objects.in_bulk()
    last = Coalesce(Subquery(analysed.filter(answers__isnull=False)[:1]), Subquery(analysed[:1]))
    lasts = Round.objects.filter(pk__in=classes.values(last=last))
    frame = round_frame(((lesson, editions[lesson.edition_id].form) for lesson in lasts), visit.words)
    frame = frame.join(frame_of(classes, taught=("id", pl.Int64), **dict.fromkeys(WHOSE, pl.String)), on="taught")
    frame = frame.with_columns(stays_weak=pl.col("lasting").is_not_null())
    unanswered = pl.col("round_state") == "unanswered"
    frame = frame.sort(~(pl.col("stays_weak") | unanswered), "teacher", "title")
    rows = Rows(
        table("lesson_classes", frame, visit.words),
        ("teacher", "title", "opens", "answers", *FINDINGS, "round_state", "reply"),
        TONES,
        filters=("college", "round_state", "stays_weak"),
        opens={"title": (round_address(), "id")},
    )
    lasting, waiting = int(frame["stays_weak"].sum()), frame.filter(unanswered).height
    here = f"{reverse('feedback')}?term={term}&lesson_classes.by."
    cards = [
        (address, f"{count:,}", visit.words(code), visit.words(f"{code}_is"), tone * bool(count))
        for address, count, code, tone in (
            (f"{here}stays_weak=true", lasting, "feedback.card_lasting", "high"),
            (f"{here}round_state=unanswered", waiting, "lesson.card_unanswered", "medium"),
            (reverse("lesson_schedule"), running, "lesson.card_open", ""),
        )
    ]
    return visit.render("feedback/overview.html", rows=rows, cards=cards, terms=terms, term=term)


@page(OFFICE, post=True)
def schedule(visit: Visit) -> HttpResponse:
    account, words, now = visit.account, visit.words, timezone.now()
    classes = roster_of(visit.snapshot).classes.filter(pl.col("students") >= MINIMUM)
    classes = classes.filter(college=account.college) if account.college else classes
    choice = Rows(
        table("lesson_choice", classes, words, term_labels=visit.records.transcript.term_labels),
        ("title", "teacher", "college", "term", "students"),
        filters=("term", "college"),
        opens={"title": ("", "address")},
        ticks="address",
    )
    ahead = Round.objects.filter(taught__in=overseen(account), closed=False, closes__gt=now)
    windows = ahead.values("opens", "closes").annotate(first=Min("pk"), classes=Count("pk")).order_by("opens", "closes")
    frame = frame_of(windows, first=pl.Int64, opens=pl.Datetime, closes=pl.Datetime, classes=pl.Int64)
    planned = Rows(table("lesson_windows", frame, words), ("opens", "closes", "classes"), ticks="first", page_rows=10)
    form = ScheduleForm(visit, "schedule")
    if form.is_valid():
        picked = as_rows(visit.view(choice).picked(visit.request.POST))
        made = len(rounds.plan(picked, form.windows))
        if picked:
            visit.tell("lesson.scheduled", count=made, classes=len(picked))
        else:
            visit.warn("lesson.tick_first")
        if skipped := len(picked) * len(form.windows) - made:
            visit.warn(Message("lesson.skipped", count=skipped))
        return visit.reload()
    if visit.action == "cancel":
        firsts = ahead.filter(pk__in=visit.view(planned).picked(visit.request.POST)["first"].to_list())
        unopened = (ahead.filter(opens__gt=now, **window) for window in firsts.values("opens", "closes"))
        visit.tell("lesson.cancelled", count=sum(some.delete()[0] for some in unopened))
        return visit.reload()
    return visit.render("feedback/schedule.html", choice=choice, planned=planned, form=form, minimum=MINIMUM)
