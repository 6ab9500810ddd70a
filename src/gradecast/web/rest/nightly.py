"""`gradecast import`: the same import as the API's, seen through to its end."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from gradecast.api.imports import Kind
from gradecast.api.options import one_of
from gradecast.intake.changes import CHANGES
from gradecast.intake.formats import source_files
from gradecast.intake.holdings import Differences
from gradecast.messages import InputError, Message
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.tasks import start
from gradecast.web.imports.models import Import, Snapshot
from gradecast.web.jobs.worker import see_through
from gradecast.web.rest.unattended import outcome_of, start_import


def import_files(
    kind: str, sources: Sequence[Path], options: dict[str, Any], differences: str | None, forecast: bool
) -> Iterator[Message]:
    """Says what it has done as it goes."""
    logging.disable(logging.INFO)
    one_of("kind", kind, get_args(Kind))
    one_of("differences", differences, get_args(Differences))
    upload = start_import(kind, [_as_upload(path) for path in source_files(sources)], options, differences, None)
    # Reading returns to the folder that it began in, and under cron that is root's home, which the site may not enter.
    os.chdir(settings.DATA_FOLDER)
    while upload.job and upload.job.active:
        see_through(upload.job)
        upload = Import.objects.select_related("job").get(pk=upload.pk)
    outcome, problems = outcome_of(upload)
    if outcome == "refused":
        raise InputError(*problems)
    yield Message(f"rest.{outcome}", **{change: upload.counts[change] for change in CHANGES})
    if forecast and not Run.objects.filter(overall=True, snapshot=Snapshot.latest().pk).exists():
        run = start(Run())
        assert run.job
        see_through(run.job)
        if run.job.problems:
            raise InputError(*run.job.problems)
        yield Message("rest.forecast_made")


def _as_upload(path: Path) -> SimpleUploadedFile:
    """A name that an archive from Windows left in GBK could enter neither PostgreSQL nor a backup."""
    try:
        return SimpleUploadedFile(os.fsencode(path.name).decode(errors="replace"), path.read_bytes())
    except OSError as error:
        raise InputError(Message("records.unreadable", file=str(path), why=error.strerror)) from None
