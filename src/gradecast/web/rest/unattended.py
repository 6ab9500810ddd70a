"""An import that no person watches, for the REST API and `gradecast import`."""

from collections.abc import Sequence
from typing import Any, Literal

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.urls import reverse

from gradecast.intake.changes import CHANGES
from gradecast.messages import Message
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.imports.models import Import
from gradecast.web.imports.tasks import Preview
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.uploads import save_uploads

Outcome = Literal["working", "imported", "unchanged", "refused", "undone"]


def start_import(
    kind: str,
    files: "Sequence[UploadedFile[bytes]]",
    options: dict[str, Any],
    differences: str | None,
    by: Account | None,
) -> Import:
    """Without `differences`, it waits for a person if it would replace any result."""
    folder, names = save_uploads(files)
    with transaction.atomic():
        upload = Import.objects.create(kind=kind, files=names, upload=folder, options=options, by=by)
        carry_on(upload, differences)
    return upload


def carry_on(upload: Import, differences: str | None) -> None:
    upload.differences = differences or upload.differences
    back = reverse("import", args=[upload.pk])
    upload.job = enqueue("rest.take_in", upload.by, back, number=upload.pk, differences=differences)
    upload.save()


def outcome_of(upload: Import) -> tuple[Outcome, Sequence[Message]]:
    """And why, if it was refused."""
    if upload.job and upload.job.active:
        return "working", ()
    if upload.state != Import.State.DRAFT:
        return "imported" if upload.state == Import.State.APPLIED else "undone", ()
    if upload.job and upload.job.problems:
        return "refused", upload.job.problems
    if not upload.counts:
        return "refused", store.load(upload.folder, "preview", Preview).problems if upload.folder else ()
    if not any(upload.counts[change] for change in CHANGES):
        return "unchanged", ()
    return "refused", [Message("rest.undecided", count=upload.counts["replaced"])]
