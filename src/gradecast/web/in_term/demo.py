from datetime import timedelta
from pathlib import Path

import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile

from gradecast.demo import WEEK_NOW, DemoFiles, DemoTermFiles
from gradecast.messages import Language, say
from gradecast.web.accounts.models import OFFICE, Account
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import Records, records_of
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.in_term.updates import confirm, queue_update
from gradecast.web.in_term.uploads import receive
from gradecast.web.jobs.queue import run_next

# Of earlier terms, the demo loads only as many courses as about this many students would take, so as to start quickly.
LEARNT_FROM = 200


def fill(folder: Path, lang: Language) -> None:
    """`folder` has the simulated exports. The replay of earlier terms is left to the worker, once the site is up."""
    office = Account.objects.get(username=OFFICE)

    def upload(name: str, table: pl.DataFrame, kind: str, **about: object) -> None:
        file = SimpleUploadedFile(f"simulated-{say(f'term.demo_{name}', lang)}.csv", table.write_csv().encode())
        draft = receive([file], office, kind, **about)
        while run_next("demo"):
            pass
        confirm(draft)

    upload("calendar", pl.read_csv(DemoFiles.inside(folder).calendar), Upload.Kind.CALENDAR)
    records = records_of(Snapshot.latest())
    term = records.terms["term"][-1]
    today = Calendar.load().starts[term] + timedelta(weeks=WEEK_NOW, days=-1)
    Term.objects.update_or_create(term=term, defaults={"today": today, "started_by": office})
    for name, table in tables_to_load(folder, records).items():
        upload(name, table, Upload.Kind.SCHOOL, as_of=today)
    queue_update()


def tables_to_load(folder: Path, records: Records) -> dict[str, pl.DataFrame]:
    term, students = records.terms.select("term", "students").row(-1)
    some, tables = records.transcript.courses["course"].gather_every(max(1, students // LEARNT_FROM)), {}
    for name, path in vars(DemoTermFiles.inside(folder)).items():
        table = pl.read_csv(path, infer_schema=False)
        course, label = map(pl.col, table.columns[1:3])
        tables[name] = table.filter((label == records.transcript.label(term)) | course.is_in(some.implode()))
    return tables
