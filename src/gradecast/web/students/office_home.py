"""The office's home: who is heading for trouble, which courses, how far to trust it, and what to do next."""

from typing import Any

import polars as pl
from django.http import HttpResponse
from django.urls import reverse

from gradecast.reports.report import Table
from gradecast.web.accounts.models import COUNSELLOR, Account
from gradecast.web.cases.lists import IS_OPEN, IS_PENDING, case_frame
from gradecast.web.forecasts.kept import current_run
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.stages import Stages
from gradecast.web.imports.models import Import
from gradecast.web.imports.records import confirmation_of
from gradecast.web.in_term.parts import is_worth_loading
from gradecast.web.outbox.models import Letter
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit
from gradecast.web.students.directory import overview


def office_home(visit: Visit) -> HttpResponse:
    run, cases, students = current_run(visit), case_frame(visit), overview(visit)
    by = (
        "college"
        if students["college"].n_unique() > 1
        else "counsellor"
        if students["counsellor"].count()
        else "cohort"
    )
    per_student = cases.group_by("student").agg(open_cases=IS_OPEN.sum(), overdue_cases=pl.col("overdue").count())
    groups = (
        students.join(per_student, on="student", how="left")
        .drop_nulls(by)
        .group_by(by)
        .agg(
            pl.col("open_cases", "overdue_cases").sum(),
            students=pl.len(),
            warned=pl.col("level").count(),
            to_talk_to=pl.col("talk").sum() if run else None,
            talk_share=pl.col("talk").sum() / pl.len() if run else None,
        )
        .sort("talk_share" if run else "warned", by, descending=[True, False])
    )
    shown = (by, "students", "warned", "to_talk_to", "talk_share", "open_cases", "overdue_cases")
    opens = {by: (f"{reverse('students')}?students.by.{by}={{}}", by)}
    context: dict[str, Any] = {"cards": [cases_card(visit, cases)], "courses": None, "cautions": []}
    if run:
        stages = Stages(visit, run)
        page = stages.students()
        context = {
            "cards": [*page["cards"], *stages.signal_cards()[:1], *context["cards"]],
            "courses": stages.to_forecasts(page["courses_at_risk"]),
            **{name: page[name] for name in ("cautions", "no_courses")},
        }
    return visit.render(
        "students/office.html",
        run=run,
        # A weekly forecast is made again on its own.
        outdated=run and not run.week and run.snapshot_id != visit.snapshot.pk,
        groups=Rows(Table(f"by_{by}", groups, {"talk_share": "percent"}), shown, opens=opens),
        to_do=_to_do(visit, run) if visit.account.runs_the_site else [],
        **context,
    )


def cases_card(visit: Visit, cases: pl.DataFrame) -> tuple[str, ...]:
    count, late = cases.filter(IS_OPEN).height, cases["overdue"].count()
    detail = visit.words("home.cases_detail", overdue=late, drafts=cases.filter(IS_PENDING).height)
    return (reverse("cases"), f"{count:,}", visit.words("home.cases", count=count), detail, "medium" if late else "")


def _to_do(visit: Visit, run: Run | None) -> list[tuple[str, str]]:
    """The office's next steps, each with the page for it."""
    kinds = set(Import.objects.filter(state=Import.State.APPLIED).values_list("kind", flat=True))
    upload, marks = reverse("imports"), "marks" in kinds
    coming = visit.records.terms.filter(~pl.col("finished")).height
    steps = {
        "marks": (marks, upload),
        "register": ("register" in kinds, f"{upload}?kind=register"),
        "roster": (coming, f"{upload}?kind=roster"),
        "forecast": (run, reverse("new_run")),
        "term_records": (not is_worth_loading(visit, run), reverse("in_term")),
        "regulation": (confirmation_of(visit.snapshot), reverse("settings")),
        "accounts": (Account.objects.filter(role=COUNSELLOR).exists(), reverse("accounts")),
        "mail": (not Letter.objects.filter(state__in=["failed", "unsure"]).exists(), reverse("outbox")),
    }
    return [(name, address) for name, (done, address) in steps.items() if not done]
