"""What django-axes asks of us."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from gradecast.messages import Message
from gradecast.web.pages.errors import refusal


def no_address(request: HttpRequest) -> None:
    return None


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    return refusal(request, 429, Message("account.locked", minutes=settings.AXES_COOLOFF_TIME.seconds // 60))
