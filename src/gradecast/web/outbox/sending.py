"""Letters are written in the transaction of whatever they announce, and mailed later by a worker, once at most."""

import hashlib
import logging
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from gradecast.messages import Message, say
from gradecast.reports.mail import (
    ACCEPTANCE_SECONDS,
    MailError,
    MailInDoubtError,
    MailRefusedError,
    MailServer,
    compose,
)
from gradecast.web.accounts.models import STUDENT, Account, School
from gradecast.web.outbox.models import Letter
from gradecast.web.store import to_json

State = Letter.State
# The waits double up to the longest, and so the attempts last about two days: a weekend's outage loses nothing.
FIRST_WAIT, LONGEST_WAIT, MOST_ATTEMPTS = timedelta(seconds=30), timedelta(hours=1), 70
LONGEST_SENDING = timedelta(seconds=ACCEPTANCE_SECONDS, minutes=5)
# A link to reset a password lasts an hour, and must not wait behind a term's notices.
URGENT = "reset "

log = logging.getLogger(__name__)


class Note(NamedTuple):
    """`message` is the body, and has a wording `..._subject` beside it. It must not quote a student's record."""

    to: Account
    key: str
    message: Message
    path: str


def write(notes: Iterable[Note]) -> None:
    mailing, school = MailServer.from_environment() is not None, School.get()
    letters = (
        Letter(
            to=note.to,
            key=note.key,
            message=to_json(note.message),
            path=note.path,
            state=State.WAITING if mailing and address_of(note.to, school) else State.SITE_ONLY,
        )
        for note in notes
        if note.to.is_active
    )
    Letter.objects.bulk_create(letters, ignore_conflicts=True)


def address_of(account: Account, school: School) -> str:
    by_number = account.role == STUDENT and school.student_mail_domain
    return account.email or (f"{account.username}@{school.student_mail_domain}" if by_number else "")


def send_due() -> bool:
    """Mail one letter. True if another may be waiting."""
    now, server = timezone.now(), MailServer.from_environment()
    interrupted = Letter.objects.filter(state=State.SENDING, due__lt=now - LONGEST_SENDING)
    if interrupted.exists():
        interrupted.update(state=State.UNSURE)
    waiting = Letter.objects.filter(state=State.WAITING, due__lte=now).select_related("to").order_by("due")
    letter = waiting.filter(key__startswith=URGENT).first() or waiting.first()
    if server is None or letter is None:
        return False
    own = Letter.objects.filter(pk=letter.pk)
    if not own.filter(state=State.WAITING, attempts=letter.attempts).update(
        state=State.SENDING, due=now, attempts=letter.attempts + 1
    ):
        return True
    try:
        _mail(letter, server)
    except MailError as error:
        log.warning(f"letter {letter.pk} was not mailed ({error.problems[0].code}): the outbox says why")
        final = isinstance(error, MailRefusedError) or letter.attempts + 1 >= MOST_ATTEMPTS
        state = State.UNSURE if isinstance(error, MailInDoubtError) else State.FAILED if final else State.WAITING
        wait = min(FIRST_WAIT * 2 ** min(letter.attempts, 10), LONGEST_WAIT)
        own.update(state=state, due=now + wait, failure=to_json(error.problems[0]))
        return final
    own.update(state=State.SENT, failure=None)
    return True


def send_again(numbers: Sequence[int]) -> int:
    unsent = Letter.objects.filter(pk__among=numbers, state__in=[State.WAITING, State.FAILED, State.UNSURE])
    return unsent.update(state=State.WAITING, attempts=0, due=timezone.now())


def _mail(letter: Letter, server: MailServer) -> None:
    school, lang = School.get(), letter.to.lang
    sender = school.name or "Gradecast"
    body = say(
        "letter.frame",
        lang,
        name=str(letter.to),
        body=letter.body,
        link=settings.PUBLIC_URL + letter.path,
        school=sender,
    )
    mail = compose(address_of(letter.to, school), f"[{sender}] {letter.subject.text(lang)}", body)
    # Should a person send it again, the recipient's program can tell that it is the same one. After a restore the
    # numbers are used again, and a new letter must not be dropped as a copy.
    unique = hashlib.sha256(f"{school.identity}.{letter.pk}.{letter.created.timestamp()}".encode()).hexdigest()[:32]
    mail["Message-ID"], mail["Auto-Submitted"] = (
        f"<{unique}@{urlsplit(settings.PUBLIC_URL).hostname}>",
        "auto-generated",
    )
    server.send(mail)
