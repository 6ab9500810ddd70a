"""Refusing an address that holds a NUL, which PostgreSQL cannot even search for."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse

from gradecast.web.pages.headers import Handler


def refuse_nul(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        # The API checks its own parameters, and refuses in JSON.
        if "%00" in request.get_full_path() and not request.path.startswith("/api/v1/"):
            raise BadRequest
        return respond(request)

    return middleware
