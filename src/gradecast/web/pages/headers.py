"""Headers that keep a page's records on the page."""

from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]
# Plotly styles its charts inline, and saves them as images through blobs.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'self'"
)


def protect(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        # Signing out leads on to the school's own sign-in server.
        cas = urlsplit(settings.CAS_URL)
        response.setdefault(
            "Content-Security-Policy", f"{POLICY} {cas.scheme}://{cas.netloc}" if cas.netloc else POLICY
        )
        # On a shared computer, the Back button must not show the last person's students.
        response.setdefault("Cache-Control", "no-store")
        return response

    return middleware
