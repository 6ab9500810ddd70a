from gradecast.intake.changes import CHANGES
from gradecast.web.imports import tasks as imports
from gradecast.web.imports.models import Import
from gradecast.web.jobs.queue import Commit, Work
from gradecast.web.rest.unattended import carry_on


def take_in(work: Work, number: int, differences: str | None) -> Commit:
    """The page's own two steps, read and apply, with the confirmation between them given by rule."""
    drafts = Import.objects.filter(pk=number, state=Import.State.DRAFT)
    was_read = drafts.exclude(folder="").exists()
    step = imports.apply(work, number) if was_read else imports.read(work, number)

    def commit() -> None:
        step()
        upload = drafts.first()
        if upload and any(map(upload.counts.get, CHANGES)) and (differences or not upload.counts["replaced"]):
            carry_on(upload, differences)

    return commit
