"""The catalogue as the site uses it."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.utils import timezone

from gradecast.messages import Message, has_wording
from gradecast.reports.words import Words


@dataclass(frozen=True)
class SiteWords(Words):
    """Where `intake.conflict` would point to a command's option, `onsite.intake_conflict` points to a field."""

    def __call__(self, message: str | Message, /, **params: Any) -> str:
        return _on_site(message if isinstance(message, Message) else Message(message, **params)).text(self.lang)


def day(moment: date | None) -> str:
    if isinstance(moment, datetime):
        moment = timezone.localdate(moment)
    return moment.isoformat() if moment else ""


def minute(moment: datetime | None) -> str:
    return f"{timezone.localtime(moment):%Y-%m-%d %H:%M}" if moment else ""


def _on_site(message: Message) -> Message:
    own = f"onsite.{message.code.replace('.', '_')}"
    params = {name: _on_site(value) if isinstance(value, Message) else value for name, value in message.params.items()}
    return Message(own if has_wording(own) else message.code, **params)
