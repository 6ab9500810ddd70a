"""`/health`, for a monitor or a load balancer. It needs no account, no host name and no HTTPS."""

import logging
import time
from pathlib import Path

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.log import log_response

from gradecast.web import store
from gradecast.web.accounts.models import School
from gradecast.web.jobs.queue import SILENCE
from gradecast.web.pages.headers import Handler

# An import and a run of a large school need about this much.
LEAST_FREE_BYTES = 500 << 20


def answer_checks(respond: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path not in ("/health", "/health/"):
            return respond(request)
        found = {}
        for name, check in (("database", _database), ("disk", _disk), ("worker", _worker)):
            try:
                found[name] = check()
            except (Error, OSError):
                found[name] = False
        wrong = ", ".join(name for name, sound in found.items() if not sound)
        response = JsonResponse(found, status=503 if wrong else 200, headers={"Cache-Control": "no-store"})
        if wrong:
            log_response(f"the health check fails: {wrong}", response=response, logger=logging.getLogger(__name__))
        return response

    return middleware


def note_worker() -> None:
    _sign_of_life().touch()


def _sign_of_life() -> Path:
    return Path(settings.DATA_FOLDER, "worker-seen")


def _database() -> bool:
    return School.objects.exists()


def _disk() -> bool:
    return store.free_bytes() >= LEAST_FREE_BYTES


def _worker() -> bool:
    return time.time() - _sign_of_life().stat().st_mtime < SILENCE.total_seconds()
