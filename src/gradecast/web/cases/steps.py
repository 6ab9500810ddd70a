"""Every step that a case can take. A step is given cases that the person may reach, and passes over those that are
not ready for it, so doing it twice is the same as once.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.urls import reverse
from django.utils import timezone

from gradecast.messages import InputError, Message
from gradecast.web.accounts.models import STUDENT, Account, School, student_accounts
from gradecast.web.accounts.scope import counsellors_of
from gradecast.web.cases.grounds import cleared_students, due_warnings, is_current, provisional_students, who
from gradecast.web.cases.models import OPEN, PENDING, Case, Contact, Event
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import Records, confirmation_of, records_of
from gradecast.web.outbox.sending import Note, write

State, WARNING = Case.State, Case.Kind.WARNING
# Well within any database's limit on the parameters of one query.


@transaction.atomic
def draw_up(students: Sequence[str], by: Account) -> Counter[str]:
    """Bring these students' drafts into line with the records. A changed one must be checked again."""
    records = _locked_records()
    if records.standing is None:
        raise InputError(*records.obstacles or [Message("import.marks_first")])
    due, wanted, counts = due_warnings(records, students), set(students), Counter[str]()
    warnings = Case.objects.filter(kind=WARNING)
    stale = []
    for case in warnings.filter(state__in=PENDING):
        if case.student in wanted and is_current(case, due):
            del due[case.student]
        elif case.student in wanted:
            stale.append(case)
    # What was decided stands, unless the records have since put the student at another level.
    decided = warnings.filter(term=records.standing.term).exclude(state__in=(*PENDING, State.CONTINUED))
    for student, level, state, basis in decided.values_list("student", "level", "state", "basis"):
        if student in due and due[student].level == level and (state == State.ISSUED or due[student].basis == basis):
            del due[student]
    counts["updated"] = sum(case.student in due for case in stale)
    counts["dropped"], counts["new"] = len(stale) - counts["updated"], len(due) - counts["updated"]
    Case.objects.filter(pk__among=[case.pk for case in stale]).delete()
    _record(Case.objects.bulk_create(due.values()), "drafted", by)
    return counts


@transaction.atomic
def check(numbers: Sequence[int], by: Account) -> int:
    return _move(_among(numbers, state=State.DRAFT), "checked", by, state=State.CHECKED)


@transaction.atomic
def dismiss(numbers: Sequence[int], by: Account, note: str) -> int:
    cases = _among(numbers, state__in=PENDING)
    if cases and not note:
        raise InputError(Message("case.needs_reason"))
    return _move(cases, "dismissed", by, note, state=State.DISMISSED, ended=timezone.now())


@transaction.atomic
def issue(numbers: Sequence[int], by: Account, even_provisional: bool = False) -> Counter[str]:
    """Confirm checked warnings: each gets its number, and the student is told.

    Counts those `issued`, those of them `untold` for want of an account, and why any were held back.
    """
    records, now = _locked_records(), timezone.now()
    if confirmation_of(Snapshot.latest()) is None:
        raise InputError(Message("case.regulation_first"))
    cases = sorted(_among(numbers, state__in=PENDING), key=lambda case: case.student)
    due = due_warnings(records, [case.student for case in cases])
    waiting = set() if even_provisional else set(provisional_students(records))

    def verdict(case: Case) -> str:
        if not is_current(case, due):
            return "outdated"
        return "unchecked" if case.state == State.DRAFT else "provisional" if case.student in waiting else "issued"

    ready = [case for case in cases if verdict(case) == "issued"]
    counts, students = Counter(map(verdict, cases)), {case.student for case in ready}
    earlier = [case for case in Case.objects.filter(state=State.ISSUED) if case.student in students]
    _move(earlier, "continued", by, state=State.CONTINUED, ended=now)
    if ready:
        last = Case.objects.filter(term=ready[0].term).aggregate(last=Max("serial"))["last"] or 0
        for serial, case in enumerate(ready, last + 1):
            Case.objects.filter(pk=case.pk).update(state=State.ISSUED, serial=serial, opened=now)
        _record(ready, "issued", by)
        counts["untold"] = len(ready) - _tell_students(ready, "notice")
        news, key = Message("letter.warnings"), f"warnings {ready[0].term} {timezone.localdate(now)}"
        write(Note(counsellor, key, news, "/") for counsellor in counsellors_of(records, students))
    return +counts


@transaction.atomic
def acknowledge(numbers: Sequence[int], by: Account, note: str = "") -> int:
    """By the student, or by staff who hold the signed paper."""
    cases = _among(numbers, serial__isnull=False, acknowledged=None)
    if by.role != STUDENT:
        return _move(cases, "signed", by, note, acknowledged=timezone.now())
    for case in cases if note else ():
        path, counsellors = reverse("case", args=[case.pk]), counsellors_of(_locked_records(), [case.student])
        issuers = [event.by for event in case.events.filter(step="issued")]
        write(Note(to, f"comment {case.pk}", Message("letter.comment"), path) for to in counsellors or issuers)
    return _move(cases, "acknowledged", by, acknowledged=timezone.now(), comment=note)


@transaction.atomic
def lift(numbers: Sequence[int], by: Account, note: str) -> int:
    """Lifting a warning whose condition the records do not show to be gone takes a reason."""
    cases = _among(numbers, state=State.ISSUED)
    clear = set(cleared_students(_locked_records()))
    if not note and any(case.student not in clear for case in cases):
        raise InputError(Message("case.still_due"))
    _tell_students(cases, "lifted")
    return _move(cases, "lifted", by, note, state=State.LIFTED, ended=timezone.now())


@transaction.atomic
def open_cases(records: Records, students: list[str], run: Run | None, by: Account) -> int:
    """Follow these students. It is no warning, and they are not told."""
    _locked_records()
    followed = set(Case.objects.filter(state=State.FOLLOWED).values_list("student", flat=True))
    term, now = run.term if run else records.last_finished, timezone.now()
    cases = [
        Case(
            student=student, who=details, kind=Case.Kind.FORECAST, state=State.FOLLOWED, term=term, run=run, opened=now
        )
        for student, details in who(records, students).items()
        if student not in followed
    ]
    _record(Case.objects.bulk_create(cases), "opened", by)
    return len(cases)


@transaction.atomic
def close(numbers: Sequence[int], by: Account, note: str) -> int:
    return _move(_among(numbers, state=State.FOLLOWED), "closed", by, note, state=State.CLOSED, ended=timezone.now())


@transaction.atomic
def record_contact(contact: Contact) -> None:
    theirs = Contact.objects.filter(student=contact.student)
    same = {name: getattr(contact, name) for name in ("day", "way", "notes", "plan", "follow_up", "by")}
    if not theirs.filter(**same).exists():
        contact.save()
        _settle_contacts(contact.student)


@transaction.atomic
def remove_contact(contact: Contact) -> None:
    contact.delete()
    _settle_contacts(contact.student)


def _settle_contacts(student: str) -> None:
    """A case has had its talk once there is one from the day it was drawn up, or later."""
    theirs = Contact.objects.filter(student=student)
    latest = theirs.order_by("day", "pk").last()
    theirs.update(latest=False)
    theirs.filter(pk=latest.pk if latest else 0).update(latest=True)
    for case in Case.objects.filter(student=student, state__in=(*PENDING, *OPEN)):
        first = theirs.filter(day__gte=timezone.localdate(case.created)).order_by("day").first()
        Case.objects.filter(pk=case.pk).update(talked=first.day if first else None)


def _locked_records() -> Records:
    """Steps that number or compare cases take turns, by holding the school's row."""
    School.objects.select_for_update().first()
    return records_of(Snapshot.latest())


def _among(numbers: Sequence[int], **conditions: Any) -> list[Case]:
    return list(Case.objects.select_for_update().filter(pk__among=numbers, **conditions))


def _move(cases: Sequence[Case], step: str, by: Account, note: str = "", **changes: Any) -> int:
    Case.objects.filter(pk__among=[case.pk for case in cases]).update(**changes)
    _record(cases, step, by, note)
    return len(cases)


def _record(cases: Iterable[Case], step: str, by: Account, note: str = "") -> None:
    Event.objects.bulk_create(Event(case=case, step=step, by=by, note=note) for case in cases)


def _tell_students(cases: Sequence[Case], what: str) -> int:
    """Gives the number of those who have an account to be told in."""
    accounts = student_accounts(case.student for case in cases)
    write(
        Note(accounts[case.student], f"{what} {case.pk}", Message(f"letter.{what}"), reverse("notice", args=[case.pk]))
        for case in cases
        if case.student in accounts
    )
    return len(accounts)
