"""Letting students see their forecasts. Until someone does, they see none."""

from collections.abc import Sequence

from django.db import transaction

from gradecast.messages import Message
from gradecast.web.accounts.models import Account, student_accounts
from gradecast.web.forecasts.models import Release, Run
from gradecast.web.outbox.sending import Note, write


@transaction.atomic
def release(run: Run, students: Sequence[str], by: Account, note: str = "") -> None:
    """It takes the place of whatever was released to them before."""
    Release.objects.bulk_create(
        (Release(student=student, run=run, note=note, by=by) for student in students),
        update_conflicts=True,
        unique_fields=["student"],
        update_fields=["run", "note", "by", "at"],
    )
    accounts = student_accounts(students).values()
    write(Note(account, f"release {run.pk}", Message("letter.release"), "/") for account in accounts)
