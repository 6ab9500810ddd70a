"""The office's home: who is heading for trouble, which courses, how far to trust it, and what to do next."""

from typing import Any

import polars as pl
from django.http import HttpResponse
from django.urls import reverse

from gradecast.reports.report import Table
from gradecast.web.cases.lists import IS_OPEN, case_frame
from gradecast.web.forecasts.kept import current_run, latest_runs, staleness
from gradecast.web.forecasts.stages import Stages
from gradecast.web.imports.records import confirmation_of
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit
from gradecast.web.students.directory import overview
from gradecast.web.students.next_steps import next_steps
from gradecast.web.students.parts import cases_card


def office_home(visit: Visit) -> HttpResponse:
    run, cases, students = current_run(visit), case_frame(visit), overview(visit)
    context: dict[str, Any]
    if run:
        stages = Stages(visit, run)
        page = stages.students()
        # What a weekly forecast has learnt from is method, and stands on its own pages.
        cautions = [note for note in page["cautions"] if note.code != "in_term.learnt"]
        context = {
            "cards": [*page["cards"], *stages.signal_cards()[:1], cases_card(visit, cases)],
            "courses": stages.to_forecasts(page["courses_at_risk"]),
            "no_courses": page["no_courses"],
            "cautions": [*staleness(visit, run), *cautions],
        }
    else:
        context = {
            "cards": [*_looking_back(visit, students), cases_card(visit, cases)],
            "courses": None,
            "cautions": [],
        }
    to_do = next_steps(visit) if visit.account.runs_the_site else []
    groups = _groups(visit, students, cases, bool(run))
    return visit.render("students/office.html", run=run, groups=groups, to_do=to_do, **context)


def _looking_back(visit: Visit, students: pl.DataFrame) -> list[tuple[str, ...]]:
    """The cards between terms: where students stand, and how the last forecast did."""
    words, label, cards = visit.words, visit.records.transcript.label, list[tuple[str, ...]]()
    if standing := visit.records.standing:
        warned = students["level"].count()
        detail = words("home.warned_detail", count=students["severity"].count(), term=label(standing.term))
        detail += "" if confirmation_of(visit.snapshot) else f" {words('home.example_levels')}"
        cards.append((reverse("students"), f"{warned:,}", words("home.warned"), detail, "medium" if warned else ""))
    for run in latest_runs(visit):
        right, usual = map(run.outcome_figures.get, ("right", "usual"))
        if right is not None and usual is not None:
            texts = words("home.scored", term=label(run.term)), words("home.scored_detail", usual=usual)
            cards.append((reverse("stage", args=[run.pk, "outcome"]), f"{right:.0%}", *texts))
    return cards


def _groups(visit: Visit, students: pl.DataFrame, cases: pl.DataFrame, forecast: bool) -> Rows:
    """By the widest grouping that there is. Students outside every group have a row, so that the counts add up."""
    by = "counsellor" if students["counsellor"].count() else "cohort"
    by = "college" if students["college"].drop_nulls().n_unique() > 1 else by
    per_student = cases.group_by("student").agg(open_cases=IS_OPEN.sum(), overdue_cases=pl.col("overdue").count())
    groups = (
        students.filter(pl.col(by).count() > 0)
        .join(per_student, on="student", how="left")
        # Old cohorts are in no register, and have neither a standing nor a case.
        .filter(pl.any_horizontal(pl.col(by, "severity", "talk", "open_cases").is_not_null()))
        .group_by(group=by)
        .agg(
            pl.col("open_cases", "overdue_cases").sum(),
            students=pl.len(),
            warned=pl.col("level").count(),
            to_talk_to=pl.col("talk").sum() if forecast else None,
            talk_share=pl.col("talk").sum() / pl.len() if forecast else None,
        )
        .sort(
            pl.col("group").is_null(), "talk_share" if forecast else "warned", "group", descending=[False, True, False]
        )
        .with_columns(pl.col("group").fill_null(visit.words("home.no_group")).alias(by))
    )
    shown = (by, "students", "warned", "to_talk_to", "talk_share", "open_cases", "overdue_cases")
    opens = {by: (f"{reverse('students')}?students.by.{by}={{}}", "group")}
    return Rows(Table(f"by_{by}", groups, {"talk_share": "percent"}), shown, opens=opens)
