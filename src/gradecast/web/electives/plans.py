"""One student's list, plan and coverage: for them to tick, and for their advisers to read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl
from django.http import HttpResponse

from gradecast.electives.coverage import Plan, additions, find_plan, outcome_coverage, outcome_titles
from gradecast.electives.holdings import IN_PROGRESS, PASSED, holdings
from gradecast.electives.offering import offers_in
from gradecast.electives.since import open_courses, settled, still_listed
from gradecast.electives.takings import KEY
from gradecast.intake.recoded import apply_merges
from gradecast.records.transcript import Transcript
from gradecast.reports.elective_parts import RISK_TONES, adds_text, elective_table, range_text, reason_text
from gradecast.web.accounts.models import ADVISERS
from gradecast.web.electives.in_force import InForce, in_force
from gradecast.web.electives.kept import current_lists, outdated, overview_of, own_rows
from gradecast.web.electives.models import Finding, StudyPlan
from gradecast.web.imports.records import settings_of
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit, page

PARTS = ("passed", "in_progress", "planned")
CHOICES: dict[str, Any] = {
    "course": pl.String,
    "kind": pl.String,
    "rank": pl.UInt32,
    "reasons": pl.String,
    "credits": pl.Float64,
}


@dataclass
class Planner:
    """Everything here may be shown to the student. It goes by their record as it is now, not as the lists found it."""

    visit: Visit
    student: str
    tables: InForce
    lists: Finding | None
    saved: StudyPlan | None

    @classmethod
    def of(cls, visit: Visit, student: str) -> "Planner":
        return cls(visit, student, in_force(), current_lists(visit), StudyPlan.objects.filter(student=student).first())

    @cached_property
    def who(self) -> dict[str, str | None]:
        return self.visit.scope.student(self.student)

    @cached_property
    def transcript(self) -> Transcript:
        records = self.visit.records
        return replace(self.tables.known(records.transcript), marks=records.sittings(student=self.student))

    @cached_property
    def held(self) -> pl.DataFrame:
        """Also under a course's old codes, which a list or table from before they were merged still has."""
        settings = settings_of(self.visit.snapshot)
        held, old = holdings(self.transcript, settings), pl.Series("old", list(settings.courses.merge), pl.String)
        merged = held.join(old.to_frame().with_columns(course=apply_merges(old, settings.courses.merge)), "course")
        return pl.concat([held, merged.with_columns(course="old").drop("old")])

    @cached_property
    def plan(self) -> Plan | None:
        return find_plan(self.tables.curriculum.matrix, self.who["programme"], self.who["cohort"])

    @cached_property
    def open(self) -> set[str]:
        offers = self.tables.curriculum.offers
        if self.lists is None:
            return set()
        offers = offers_in(offers, [self.lists.term]) if offers.height else overview_of(self.lists.folder).offers
        return open_courses(offers, self.held, self.who["programme"], self.who["cohort"])

    @cached_property
    def choices(self) -> pl.DataFrame:
        """What can be ticked: the `elective` and `required` lists, and any `other` course of the matrix or plan."""
        rows = pl.DataFrame(schema=CHOICES)
        if self.lists:
            rows = still_listed(own_rows(self.lists, "rows", self.student), self.held, self.open)
            rows = rows.with_columns(reasons=reason_text(self.visit.words, "\n")).select(list(CHOICES))
        codes = {*(self.plan.courses if self.plan else ()), *(self.saved.courses if self.saved else ())}
        others = pl.DataFrame(
            {"course": sorted(codes - settled(self.held) - set(rows["course"]))}, {"course": pl.String}
        )
        others = others.join(self.tables.courses.drop("course_name"), "course", "left", maintain_order="left")
        if self.plan:
            adds = additions(self.plan, self.held.filter(pl.col("state") >= IN_PROGRESS)["course"].to_list())
            adds = adds.select("course", reasons=adds_text(pl.col("adds_titles"), self.visit.words))
            others = others.join(adds, "course", "left", maintain_order="left")
        others = others.with_columns(kind=pl.lit("other"), open=pl.col("course").is_in(list(self.open)))
        rows = pl.concat([rows, others.sort("open", descending=True, maintain_order=True)], how="diagonal")
        return rows.join(self.transcript.courses["course", "course_name"], "course", "left", maintain_order="left")

    @property
    def ticked(self) -> pl.Expr:
        return pl.col("course").is_in(self.saved.courses if self.saved else [])

    def context(self) -> dict[str, Any]:
        planned = self.choices.filter(self.ticked)
        return {
            "who": self.who,
            "lists": self.lists,
            "saved": self.saved,
            "term": self.lists and self.transcript.label(self.lists.term),
            "planned": planned.height,
            "credits": float(planned["credits"].sum()),
            "owed": own_rows(self.lists, "owed", self.student).rows(named=True) if self.lists else [],
            **self._picture(planned["course"].to_list()),
        }

    def _picture(self, planned: list[str]) -> dict[str, Any]:
        if self.plan is None:
            return {"bars": [], "overall": None}
        passed, taking = (self.held.filter(state=state)["course"].to_list() for state in (PASSED, IN_PROGRESS))
        shares = outcome_coverage(self.plan, passed, taking, planned)
        bars = zip(outcome_titles(shares), shares.select(PARTS).rows(named=True), strict=True)
        return {"bars": list(bars), "overall": shares.select(PARTS).mean().row(0, named=True)}


def own_plan(visit: Visit) -> HttpResponse:
    if visit.scope.students.is_empty():
        return visit.render("electives/own.html", who=None)
    planner = Planner.of(visit, visit.scope.numbers[0])
    if visit.action == "plan":
        courses = sorted(set(visit.request.POST.getlist("tick")) & set(planner.choices["course"]))
        planner.saved, _ = StudyPlan.objects.update_or_create(student=planner.student, defaults={"courses": courses})
        if not visit.request.headers.get("HX-Request"):
            visit.tell("site.saved")
            return visit.reload()
    rows = planner.choices.with_columns(ticked=planner.ticked)
    kinds = {kind: rows.filter(kind=kind).rows(named=True) for kind in ("elective", "required", "other")}
    return visit.render("electives/own.html", **planner.context(), **kinds)


@page(*ADVISERS)
def student_plan(visit: Visit, number: str) -> HttpResponse:
    visit.scope.student(number)
    planner = Planner.of(visit, number)
    rows, words = (
        planner.choices.with_columns(student=pl.lit(number), in_plan=pl.when(planner.ticked).then(True)),
        visit.words,
    )
    if planner.lists:
        rows = rows.join(own_rows(planner.lists, "forecasts", number), KEY, "left", maintain_order="left")
        rows = rows.with_columns(range=range_text(planner.transcript, words))

    def listing(name: str, some: pl.DataFrame, *columns: str) -> Rows:
        table = elective_table(name, some, words, {"risk": "word"})
        shown = (*columns, "range", "risk")
        return Rows(table, shown, RISK_TONES, {"range": "predicted"}, page_rows=100)

    visit.seen.add(number)
    course = ("course", "course_name", "credits")
    return visit.render(
        "electives/student.html",
        **planner.context(),
        outdated=outdated(visit, planner.lists, planner.tables),
        chosen=listing("study_plan", rows.filter(planner.ticked), *course),
        elective=listing("recommendations", rows.filter(kind="elective"), "rank", *course, "in_plan", "reasons"),
        required=listing("required_due", rows.filter(kind="required"), *course, "in_plan", "reasons"),
    )
