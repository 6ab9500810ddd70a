from datetime import timedelta

from django.utils import timezone

from gradecast.web.feedback import rounds
from gradecast.web.feedback.classes import roster_of
from gradecast.web.feedback.models import Round
from gradecast.web.imports.models import Snapshot
from tests.web.walks import ANYONE, OFFICES, STUDENTS, TEACHERS, Stop


def stops(cast):
    yield Stop("/lessons/", OFFICES | TEACHERS | STUDENTS)
    yield Stop("/lessons/results.css", ANYONE)
    yield Stop("/lessons/own/", TEACHERS)
    yield Stop("/lessons/schedule/", OFFICES, ("schedule", "cancel"))
    for name in ("questionnaire", "measures"):
        yield Stop(f"/lessons/{name}/", {"office"}, ("save", "restore"))
    running = Round.objects.get(closed=False, taught__teacher=cast.teacher.account.name)
    taught, tomorrow = running.taught, timezone.now() + timedelta(days=8)
    colleges = {name for name in ("college", "other_college") if getattr(cast, name).account.college == taught.college}
    staff, members = {"teacher", "office", *colleges}, roster_of(Snapshot.latest()).students_of(taught)
    (planned,) = rounds.plan([taught], [(tomorrow, tomorrow + timedelta(hours=1))])
    yield Stop(taught.address, staff, ("open",))
    for lesson in (running, planned, taught.rounds.filter(closed=True).latest("opens")):
        yield Stop(f"/lessons/{lesson.pk}/", staff, ("close", "reply", "topics"))
    students = {name for name in STUDENTS if getattr(cast, name).account.username in members}
    yield Stop(f"/lessons/a/{running.token}/", staff | students, ("",))
