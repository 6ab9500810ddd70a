"""The pages that say no."""

from django.http import HttpRequest, HttpResponse

from gradecast.messages import LANGUAGES, Message, say
from gradecast.web.pages.visit import Visit


def refusal(request: HttpRequest, status: int, message: Message) -> HttpResponse:
    response = Visit(request).render("refusal.html", message=message)
    response.status_code = status
    return response


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 403, Message("site.forbidden"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 404, Message("site.not_found"))


def expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    return Visit(request).not_saved()


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _plain("site.bad_request", 400)


def broken(request: HttpRequest) -> HttpResponse:
    return _plain("site.broken", 500)


def _plain(code: str, status: int) -> HttpResponse:
    """For when the database, or the request itself, cannot be relied on."""
    return HttpResponse("\n\n".join(say(code, lang) for lang in LANGUAGES), "text/plain; charset=utf-8", status)
