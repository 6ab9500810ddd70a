"""A round's life: opened, answered, and closed for good. Two results of one round could be subtracted."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from gradecast.web.accounts.models import Account
from gradecast.web.feedback import boxes
from gradecast.web.feedback.boxes import Answer, Box
from gradecast.web.feedback.models import Answers, Edition, Round, TaughtClass
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import FAILED, QUEUED, RUNNING, enqueue
from gradecast.web.pages.wording import day

Window = tuple[datetime, datetime]
ANALYSE = "feedback.analyse"
RETRY_AFTER = timedelta(minutes=10)
# The server's threads queue here. SQLite's own lock would have them sleep and try again.
_answering = threading.Lock()


@transaction.atomic
def plan(classes: Sequence[TaughtClass], windows: Sequence[Window], topics: Sequence[str] = ()) -> list[Round]:
    """A round for each class and window, except where the class has one at that time."""
    TaughtClass.objects.bulk_create(classes, ignore_conflicts=True)
    rows = TaughtClass.objects.filter(term__in={c.term for c in classes}, course__in={c.course for c in classes})
    known = {taught.key: taught for taught in rows.select_for_update().order_by("pk")}
    edition, taken = Edition.current(), defaultdict(list)
    if edition.pk is None:
        edition.save()
    for other in Round.objects.filter(taught__in=rows, closed=False).only("taught", "opens", "closes"):
        taken[other.taught_id].append(other)
    return Round.objects.bulk_create(
        Round(taught=taught, edition=edition, opens=opens, closes=closes, topics=list(topics))
        for taught in (known[wanted.key] for wanted in classes)
        for opens, closes in windows
        if not any(other.overlaps(opens, closes) for other in taken[taught.pk])
    )


def hand_in(lesson: Round, student: str, answer: Answer) -> bool:
    """Whether the student's answer is in the box, be it this one or an earlier. The database is only the lock."""
    with _answering, transaction.atomic():
        if Round.objects.select_for_update().get(pk=lesson.pk).state != "open":
            return False
        box = boxes.read(lesson.token)
        if student not in box:
            box.add(student, answer)
            boxes.write(lesson.token, box)
    return True


@transaction.atomic
def close(number: int) -> None:
    lesson = Round.objects.select_for_update().get(pk=number)
    if lesson.closed or lesson.state == "planned":
        return
    keep(lesson, boxes.read(lesson.token))
    transaction.on_commit(partial(boxes.destroy, lesson.token))
    if not Job.objects.filter(task=ANALYSE, state=QUEUED).exists():
        enqueue(ANALYSE, None, "/")


def keep(lesson: Round, box: Box) -> None:
    """Record a round as closed, with what may be kept of its box."""
    date = day(lesson.opens)
    earlier = Round.objects.filter(taught=lesson.taught_id, label__startswith=date).count()
    lesson.label = f"{date} ({earlier + 1})" if earlier else date
    lesson.closed, lesson.closes = True, min(lesson.closes, timezone.now())
    if said := box.said:
        lesson.answers = len(box.sheets)
        Answers.objects.create(round=lesson, **said)
    lesson.save()


def close_due() -> None:
    """A chore. It also finishes whatever a crash interrupted."""
    now, boxed = timezone.now(), {path.stem for path in boxes.folder().glob("*")}
    for number in Round.objects.filter(closed=False, closes__lte=now).order_by("opens").values_list("pk", flat=True):
        close(number)
    for token in boxed - set(Round.objects.filter(closed=False, token__in=boxed).values_list("token", flat=True)):
        boxes.destroy(token)
    jobs = Job.objects.filter(task=ANALYSE)
    held_up = jobs.filter(state__in=[QUEUED, RUNNING]) | jobs.filter(state=FAILED, created__gt=now - RETRY_AFTER)
    if Round.objects.filter(closed=True, folder="").exists() and not held_up.exists():
        enqueue(ANALYSE, None, "/")


@transaction.atomic
def publish(edition: Edition, by: Account) -> None:
    """Rounds that have begun keep their questions."""
    new = Edition.objects.create(questionnaire=edition.questionnaire, measures=edition.measures, by=by)
    Round.objects.filter(opens__gt=timezone.now()).update(edition=new)
