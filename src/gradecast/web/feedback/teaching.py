"""A teacher's pages: their classes, a class's rounds, and a round from its QR code to the reply."""

from collections import defaultdict
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import polars as pl
import segno
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from markupsafe import Markup

from gradecast.feedback.anonymity import MINIMUM
from gradecast.reports.teacher_report import lesson_view, reading_notes
from gradecast.web.accounts.models import ADVISERS, TEACHER
from gradecast.web.feedback import boxes, rounds
from gradecast.web.feedback.classes import as_rows, oversees, own_classes, roster_of, teaches
from gradecast.web.feedback.forms import OpeningForm, ReplyForm, TopicsForm
from gradecast.web.feedback.lists import round_rows
from gradecast.web.feedback.models import Round, TaughtClass
from gradecast.web.feedback.tasks import results_of
from gradecast.web.imports.records import CLASS
from gradecast.web.pages.templating import environment
from gradecast.web.pages.visit import Visit, page


class ClassLessons(NamedTuple):
    """A class, the round that is open or comes next, and the last that has ended."""

    taught: TaughtClass
    coming: Round | None
    last: Round | None


def class_lessons(visit: Visit, among: pl.DataFrame | None = None) -> list[ClassLessons]:
    """What `feedback/for_teacher.html` needs as `lessons`. `among` are rows of `Scope.classes`."""
    classes, now, held = own_classes(visit), timezone.now(), defaultdict[int, list[Round]](list)
    if among is not None:
        keys = set(among.select(pl.col(CLASS).fill_null("")).rows())
        classes = [taught for taught in classes if taught.key in keys]
    for lesson in Round.objects.filter(taught__in=[taught.pk for taught in classes if taught.pk]).order_by("opens"):
        held[lesson.taught_id].append(lesson)
    return [
        ClassLessons(
            taught,
            next((lesson for lesson in held[taught.pk] if lesson.closes > now), None),
            next((lesson for lesson in reversed(held[taught.pk]) if lesson.closes <= now), None),
        )
        for taught in classes
    ]


@page(*ADVISERS, TEACHER)
def own(visit: Visit) -> HttpResponse:
    visit.require(visit.account.teaches)
    return own_page(visit)


def own_page(visit: Visit) -> HttpResponse:
    return visit.render("feedback/classes.html", lessons=class_lessons(visit))


@page(*ADVISERS, TEACHER, post=True)
def one_class(visit: Visit) -> HttpResponse:
    key, roster = {name: visit.request.GET.get(name, "") for name in CLASS}, roster_of(visit.snapshot)
    listed = roster.classes.filter(pl.col(name).fill_null("") == text for name, text in key.items())
    taught = TaughtClass.objects.filter(**key).first() or next(iter(as_rows(listed)), None)
    if taught is None or not (oversees(visit.account, taught) or teaches(visit.account, taught)):
        raise Http404
    form, size, now = OpeningForm(visit), len(roster.students_of(taught)), timezone.now()
    held = list(Round.objects.filter(taught=taught.pk or 0).select_related("edition").order_by("-opens"))
    running = next((lesson for lesson in held if lesson.state == "open"), None)
    if visit.posted and running:
        return visit.redirect("round", running.pk)
    if size >= MINIMUM and form.is_valid():
        closes = min([now + form.cleaned_data["open_for"], *(other.opens for other in held if other.opens > now)])
        made = rounds.plan([taught], [(now, closes)], form.cleaned_data["lesson_topics"])
        return visit.redirect("round", made[0].pk) if made else visit.reload()
    context = {"taught": taught, "form": form, "size": size, "minimum": MINIMUM, "running": running}
    return visit.render("feedback/class.html", rows=round_rows(held, visit.words), **context)


@page(*ADVISERS, TEACHER, post=True)
def one_round(visit: Visit, number: int) -> HttpResponse:
    lesson = get_object_or_404(Round.objects.select_related("taught"), pk=number)
    is_own, state = teaches(visit.account, lesson.taught), lesson.state
    if not (is_own or oversees(visit.account, lesson.taught)):
        raise Http404
    if visit.action == "close":
        rounds.close(lesson.pk)
        return visit.reload()
    if visit.request.headers.get("HX-Request") and (was := visit.request.GET.get("was")) != state:
        # The code may still be on the projector, where the results must not appear by themselves.
        if was != "analysing" and state != "open":
            return visit.render("feedback/ended.html")
        return HttpResponse(headers={"HX-Refresh": "true"})
    if lesson.folder:
        return _results(visit, lesson, is_own)
    form = TopicsForm(visit, "topics", initial={"lesson_topics": "\n".join(lesson.topics)})
    if form.is_valid():
        unopened = Round.objects.filter(pk=lesson.pk, opens__gt=timezone.now())
        if unopened.update(topics=form.cleaned_data["lesson_topics"]):
            visit.tell("lesson.saved")
        else:
            visit.warn("lesson.topics_fixed")
        return visit.reload()
    link = visit.public_url("answer", lesson.token)
    return visit.render(
        "feedback/round.html",
        lesson=lesson,
        state=state,
        form=form,
        link=link,
        only_here=urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"),
        code=Markup(segno.make(link, error="m", micro=False).svg_inline(omitsize=True, light="#fff")),
        # In steps, so that nobody can watch whether one student answers.
        at_least=len(boxes.read(lesson.token).students) // MINIMUM * MINIMUM,
        size=len(roster_of(visit.snapshot).students_of(lesson.taught)),
        minimum=MINIMUM,
    )


@page()
def style(visit: Visit) -> HttpResponse:
    """The teacher's report's own styles."""
    return HttpResponse(environment().get_template("feedback.css").render(), "text/css; charset=utf-8")


def _results(visit: Visit, lesson: Round, is_own: bool) -> HttpResponse:
    form = ReplyForm(visit, "reply", initial={"lesson_reply": lesson.reply})
    visit.require(not form.is_bound or (is_own and bool(lesson.answers)))
    if form.is_valid():
        Round.objects.filter(pk=lesson.pk).update(reply=form.cleaned_data["lesson_reply"], replied=timezone.now())
        visit.tell("lesson.reply_saved")
        return visit.reload()
    evaluation, row = results_of(lesson)
    # Comments are for their teacher alone.
    view: dict[str, Any] = lesson_view(evaluation, row, visit.words) | ({} if is_own else {"comments": []})
    before = lesson.taught.rounds.filter(answers__isnull=False, opens__lt=lesson.opens).order_by("opens").last()
    notes = reading_notes(evaluation)
    context = {"lesson": lesson, "view": view, "before": before, "notes": notes}
    return visit.render("feedback/results.html", form=form if is_own and lesson.answers else None, **context)
