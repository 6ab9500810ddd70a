"""Some weeks of simulated rounds, and open ones that the demo's student can answer and its teacher can close."""

from datetime import timedelta
from pathlib import Path

import polars as pl
from django.db import transaction
from django.utils import timezone

from gradecast.feedback.anonymity import MINIMUM
from gradecast.feedback.forms import load_questionnaire
from gradecast.intake.responses import Layout, read_responses
from gradecast.messages import Language, say
from gradecast.records.questionnaire import CLASS
from gradecast.records.settings import Settings
from gradecast.web.accounts.models import STUDENT, TEACHER, Account
from gradecast.web.accounts.sign_in import DEMO_PREFIX
from gradecast.web.feedback import boxes, rounds
from gradecast.web.feedback.boxes import Answer, Box
from gradecast.web.feedback.classes import as_rows, roster_of
from gradecast.web.feedback.models import Round
from gradecast.web.imports.models import Snapshot
from gradecast.web.jobs.queue import run_next


def fill(folder: Path, lang: Language) -> None:
    """`folder` has the simulated exports. Their answers are dealt out to this term's classes, the guests' first."""
    responses, _ = read_responses(folder / "simulated-responses.csv", load_questionnaire(), Layout(), Settings())
    rows = responses.rows.with_columns(scores=pl.concat_list(responses.score_columns))
    guests = {account.role: account for account in Account.objects.filter(email__startswith=DEMO_PREFIX)}
    roster, student, now = roster_of(Snapshot.latest()), guests[STUDENT].username, timezone.now()
    classes = as_rows(roster.classes.filter(pl.col("students") > MINIMUM).sort("students", "address", descending=True))
    attended = [taught for taught in classes if student in roster.students_of(taught)]
    showcase = [*(taught for taught in (*attended, *classes) if taught.teacher == guests[TEACHER].name)][:1]
    classes = list({taught.key: taught for taught in (*showcase, *attended, *classes)}.values())

    def lately(said: pl.DataFrame) -> tuple[bool, float]:
        last = said.filter(pl.col("turn") == pl.col("turn").max())
        return last.height < MINIMUM, min(last.select(pl.col(responses.score_columns).mean()).row(0))

    with transaction.atomic():
        for place, (taught, said) in enumerate(
            zip(classes, sorted(rows.partition_by(CLASS), key=lately), strict=False)
        ):
            members, lessons = sorted(roster.students_of(taught) - {student}), said.sort("turn").partition_by("turn")
            for weeks, answers in zip(range(len(lessons), 0, -1), lessons, strict=True):
                opens = now - timedelta(weeks=weeks, days=-5, minutes=25 * place)
                topics = answers["topics"].explode().drop_nulls().unique().sort().to_list()
                (lesson,) = rounds.plan([taught], [(opens, opens + timedelta(hours=2))], topics)
                rounds.keep(lesson, _box(members, answers))
            if place == 0 or taught.key in [first.key for first in attended[:1]]:
                topics = say("lesson.demo_topics", lang).splitlines()
                (lesson,) = rounds.plan([taught], [(now, now + timedelta(days=6))], topics)
                boxes.write(lesson.token, _box(members, lessons[0].with_columns(topics=None)))
    rounds.close_due()
    while run_next("demo"):
        pass
    _reply(lang)


def _box(members: list[str], answers: pl.DataFrame) -> Box:
    box = Box()
    for student, row in zip(members, answers.iter_rows(named=True), strict=False):
        box.add(student, Answer(row["scores"], row["problem"] or "", row["topics"] or (), row["comment"] or ""))
    return box


@transaction.atomic
def _reply(lang: Language) -> None:
    """Most teachers have replied to what needed a look, but not yet the guest to the last round."""
    lessons = Round.objects.filter(needs_look=True).order_by("-opens")
    for place, lesson in enumerate(lessons):
        if place % 3:
            reply = say(f"lesson.demo_reply_{next(iter(lesson.flagged), 'difficulty')}", lang)
            Round.objects.filter(pk=lesson.pk).update(reply=reply, replied=lesson.closes + timedelta(hours=5))
