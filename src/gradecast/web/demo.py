"""The simulated university as a site that has been in use for a term. Everything goes through the usual steps."""

from collections.abc import Iterable
from datetime import timedelta

import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from gradecast.demo import DemoFiles
from gradecast.messages import InputError, Language, Message, Progress, say
from gradecast.web import store
from gradecast.web.accounts import bulk
from gradecast.web.accounts.codes import no_password
from gradecast.web.accounts.models import COUNSELLOR, OFFICE, RESEARCHER, TEACHER, Account, School, student_accounts
from gradecast.web.accounts.scope import Scope
from gradecast.web.accounts.sign_in import DEMO_PREFIX
from gradecast.web.cases import steps
from gradecast.web.cases.models import Case, Contact
from gradecast.web.electives.demo import fill as fill_electives
from gradecast.web.feedback.demo import fill as fill_feedback
from gradecast.web.forecasts import tasks as forecasts
from gradecast.web.forecasts.kept import kept_of
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.releases import release
from gradecast.web.imports import tasks as imports
from gradecast.web.imports.models import Confirmation, Import, Snapshot
from gradecast.web.imports.records import Records, records_of, regulation_of
from gradecast.web.in_term.demo import fill as fill_in_term
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import run_next
from gradecast.web.pages.uploads import save_uploads


def fill(files: DemoFiles, lang: Language, progress: Progress) -> None:
    """Last term was forecast and has been marked; this term is forecast, and its warnings are under way."""
    office = _guest(OFFICE, say("value.account_role_office", lang), lang, sees_aid=True)
    _guest(RESEARCHER, say("value.account_role_researcher", lang), lang)
    grades = pl.read_csv(files.grades, infer_schema=False)
    term, (grade, attempt) = grades.columns[0], grades.columns[-2:]
    last = pl.col(term) == pl.col(term).max()
    uploads = [
        ("marks", "grades-earlier", grades.filter(~last)),
        ("register", "register", pl.read_csv(files.register, infer_schema=False)),
        ("roster", "roster-last-term", grades.filter(last).drop(grade, attempt).unique(maintain_order=True)),
        ("marks", "grades-last-term", grades.filter(last)),
        ("roster", "roster", pl.read_csv(files.roster, infer_schema=False)),
    ]
    Confirmation.objects.create(regulation=store.to_json(regulation_of(Snapshot.latest())), by=office)
    for done, (kind, name, table) in enumerate(uploads):
        progress(Message("serve.stage_demo"), done, len(uploads))
        import_now(kind, [SimpleUploadedFile(f"simulated-{name}.csv", table.write_csv().encode())], office)
        if kind == "roster":
            run = forecasts.start(Run(by=office))
            finish(run.job)
    run.refresh_from_db()
    _people_and_cases(records_of(Snapshot.latest()), run, office, lang)
    fill_in_term(files.grades.parent, lang)
    fill_electives(files.grades.parent, lang)
    fill_feedback(files.grades.parent, lang)
    finish(None)
    School.objects.update(name=say("serve.demo_school", lang), demo=True)


def import_now(kind: str, files: list[SimpleUploadedFile], by: Account) -> None:
    folder, names = save_uploads(files)
    upload = Import.objects.create(kind=kind, files=names, upload=folder, by=by)
    for task in ("read", "apply"):
        finish(imports.start(task, upload, by))
        upload.refresh_from_db()


def finish(job: Job | None) -> None:
    """Do the worker's work here and now."""
    while run_next("demo"):
        pass
    if job and (problems := Job.objects.get(pk=job.pk).problems):
        raise InputError(*problems)


def _guest(role: str, name: str, lang: Language, **more: object) -> Account:
    details = {"name": name, "language": lang, "password": no_password(), "email": _address(role), **more}
    return Account.objects.create(username=role, role=role, **details)


def _address(role: str) -> str:
    return f"{DEMO_PREFIX}{role}@example.invalid"


def _people_and_cases(records: Records, run: Run, office: Account, lang: Language) -> None:
    students, forecast, today = records.transcript.students, kept_of(run).forecast, timezone.localdate()
    bulk.add_students(students, lang)
    steps.draw_up(students["student"].to_list(), office)
    drafts = students.filter(pl.col("student").is_in(list(Case.objects.values_list("student", flat=True))))
    college, name, _ = drafts.group_by("college", "counsellor").len().sort("len", "counsellor", "college").row(-1)
    counsellor = _guest(COUNSELLOR, name, lang, college=college, sees_aid=True)
    course = forecast.courses["course"][0]
    teachers = records.classes.filter(term=run.term, course=course).sort("students", "teacher")["teacher"]
    _guest(TEACHER, teachers[-1], lang, assigned=[course])

    def numbers(cases: Iterable[Case]) -> list[int]:
        return [case.pk for case in cases]

    own = list(
        Case.objects.filter(student__in=Scope(counsellor, records).numbers.to_list()).order_by("-severity", "pk")
    )
    ready = [*own[:-2], *Case.objects.exclude(pk__in=numbers(own)).order_by("pk")[::2]]
    steps.check(numbers(ready), office)
    steps.issue(numbers(ready), office, even_provisional=True)
    Case.objects.update(created=timezone.now() - timedelta(days=12))
    Case.objects.filter(pk__in=numbers(own[:3])).update(opened=timezone.now() - timedelta(days=10))
    steps.acknowledge(numbers(own[:2]), counsellor)
    Case.objects.filter(pk__in=numbers(own[:2])).update(acknowledged=timezone.now() - timedelta(days=8))
    for case, days in zip(own[:2], (-1, 14), strict=False):
        texts = {name: say(f"serve.demo_{name}", lang) for name in ("notes", "plan")}
        talk = {"day": today - timedelta(days=8), "follow_up": today + timedelta(days=days), "causes": ["foundations"]}
        steps.record_contact(Contact(student=case.student, way="meeting", by=counsellor, **talk, **texts))
    unsigned = [case.student for case in own[3:-2] or own[:1]]
    ahead = forecast.students.filter(pl.col("student").is_in(unsigned), pl.col("high_risk_courses") > 0)["student"]
    student = ahead[-1] if len(ahead) else unsigned[0]
    Account.objects.filter(pk=student_accounts([student])[student].pk).update(email=_address("student"))
    release(run, [student], counsellor, say("serve.demo_release", lang))
