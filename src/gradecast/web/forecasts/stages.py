"""The tabs of a run. Each gives the variables of its template."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl
from django.urls import reverse

from gradecast.forecasting.backtest import Backtest
from gradecast.forecasting.forecast import SIGNALS, Forecast
from gradecast.forecasting.pooled import POOLED
from gradecast.messages import Message
from gradecast.reports.backtest_charts import stars_chart
from gradecast.reports.backtest_report import trust_view
from gradecast.reports.forecast_charts import spread_chart
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, title_of
from gradecast.reports.related_report import related_report
from gradecast.reports.report import Table
from gradecast.reports.week_report import week_basis, week_summary, weeks_view
from gradecast.web.forecasts.kept import Worded, kept_of, outcome_for, worded_for
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.models import Import
from gradecast.web.imports.term_list import term_rows
from gradecast.web.in_term.models import Term
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit

Context = dict[str, Any]
METHOD = ("data", "related", "training", "backtest")
ANSWER = ("students", "courses", "forecasts", "chart", "outcome")
# The course networks' own tables, by the stage that shows them.
NET_TABLES = {"data": ("cleaning",), "related": ("bands", "rules"), "training": ("sample", "nets", "inputs")}
MOST_CITED = 3


@dataclass
class Stages:
    visit: Visit
    run: Run

    @cached_property
    def worded(self) -> Worded:
        return worded_for(self.visit, self.run)

    @property
    def forecast(self) -> Forecast:
        return kept_of(self.run).forecast

    @property
    def stepwise(self) -> bool:
        """Someone who chose a course or a method wants to see how it went. Anyone else wants the answer."""
        return not self.run.week and (bool(self.run.course) or self.run.method != POOLED)

    @property
    def names(self) -> tuple[str, ...]:
        if self.forecast.method == SIGNALS:
            return ("signals", "data")
        answer = (ANSWER[0], "signals", *ANSWER[1:]) if self.forecast.in_term else ANSWER
        return (*METHOD, *answer) if self.stepwise else (*answer, *reversed(METHOD))

    def context(self, name: str) -> Context:
        stage: Callable[[], Context] = getattr(self, name)
        wanted = [f"net_{table}" for table in NET_TABLES.get(name, ())] if self.forecast.steps else []
        steps = self.worded.page["steps"] if wanted else []
        own = [(Rows.of(listing, page_rows=12), hint) for listing, hint in steps if listing.table.name in wanted]
        return {**stage(), "steps": own}

    def data(self) -> Context:
        snapshot = self.run.snapshot
        assert snapshot
        whole = self.visit.account.runs_the_site
        return {
            "terms": term_rows(kept_of(self.run).terms, self.forecast.transcript),
            "imports": Import.objects.filter(pk__in=snapshot.imports if whole else ()).order_by("pk"),
            "settings_text": snapshot.settings_text if whole else "",
            "notes": [Message(f"forecast.roster_{self.forecast.roster_source}"), *self.forecast.notes],
        }

    def related(self) -> Context:
        if self.forecast.steps:
            return {"sections": []}
        if related := kept_of(self.run).related:
            return dict(related_report(related, self.visit.words).page())
        # The pooled networks weigh every earlier course. These are the ones that most often moved a forecast.
        cited = (
            kept_of(self.run)
            .cited.filter(pl.int_range(pl.len()).over("course") < MOST_CITED)
            .select(
                "course",
                course_name=course_title(pl.col("course"), self.forecast.transcript),
                other_course=course_title(pl.col("other_course"), self.forecast.transcript),
                cited="cited",
            )
        )
        words = self.visit.words
        return {"sections": [(Rows(Table("related", cited)), words("run.cited_hint"), words("run.none_cited"))]}

    def training(self) -> Context:
        page, terms = self.worded.page, kept_of(self.run).terms
        learnt = Message("run.learnt", marks=int(terms["marks"].sum()), terms=terms.height, seed=str(self.run.seed))
        if found := self.worded.forecast.in_term:
            page = {**page, "method": [*page["method"], week_basis(found, self.forecast.transcript)]}
        return {"method": [learnt, *page["method"]], "curve": page.get("curve")}

    def backtest(self) -> Context:
        week, weeks = self.run.week, None
        term = Term.objects.select_related("replay_job").filter(term=self.run.term).first() if week else None
        if term and week and term.by_week:
            decimals = self.forecast.transcript.scale.decimals
            weeks = weeks_view(pl.DataFrame(term.by_week), week, decimals, self.visit.words)
        waiting = term and (not term.replay_basis or (term.replay_job and term.replay_job.active))
        return {"trust": self.worded.page["trust"], "weeks": weeks, "replaying": waiting}

    def signals(self) -> Context:
        found, week = self.worded.forecast.in_term, self.worded.page["week"]
        assert found
        lists = {"students": Rows.of(week["students"]), "classes": Rows.of(week["classes"], page_rows=10)}
        return {"week": week | lists, "basis": week_basis(found, self.forecast.transcript)}

    def signal_cards(self) -> list[tuple[str, ...]]:
        """None for a run from before the term."""
        if not (found := self.worded.forecast.in_term):
            return []
        counts, words, address = week_summary(found), self.visit.words, self.address("signals")
        students, stale = counts["students_with_signals"], counts["stale_classes"]
        return [
            (address, f"{students:,}", words("run.with_signals", count=students), words("run.signals_to", **counts)),
            (
                f"{address}#freshness",
                *(f"{stale:,}", words("run.stale", count=stale), words("run.stale_detail", **counts)),
            ),
        ]

    def students(self) -> Context:
        page = self.worded.page
        to = {"students": "students", "courses": "courses", "trust": "backtest"}
        cards = [(self.address(to[target]), *rest) for target, *rest in page["cards"]]
        cards = [] if self.forecast.method == SIGNALS else cards
        return {**page, "cards": cards, "students": Rows.of(page["students"], ticks="student")}

    def courses(self) -> Context:
        page = self.worded.page
        return {**page, **{name: self.to_forecasts(page[name]) for name in ("courses", "courses_at_risk")}}

    def forecasts(self) -> Context:
        page = self.worded.page
        listing = page["forecasts"]
        return {**page, "forecasts": Rows.of(listing, filters=("risk", "course", *listing.filters[1:]))}

    def chart(self) -> Context:
        forecast, words = self.worded.forecast, self.visit.words
        marked = forecast.rows.drop_nulls("predicted").filter(pl.col("risk") != "unknown")
        courses = marked.group_by("course").len().sort("len", "course", descending=[True, False])["course"]
        course = self.visit.request.GET.get("course", "")
        course = course if course in courses else next(iter(courses), "")
        stars = next(
            (
                chart
                for tested in (outcome_for(self.visit, self.run), forecast.backtest)
                if tested and (chart := stars_chart(replace(tested, rows=tested.rows.filter(course=course)), words))
            ),
            None,
        )
        titles = courses.sort().to_frame().with_columns(title=course_title(pl.col("course"), forecast.transcript))
        return {
            "course": course,
            "title": title_of(course, forecast.transcript),
            "choices": titles.rows(),
            "spread": course and spread_chart(marked.filter(course=course), forecast.transcript, words),
            "stars": stars,
        }

    def outcome(self) -> Context:
        outcome: Backtest | None = outcome_for(self.visit, self.run)
        label = self.forecast.transcript.label(self.run.term)
        if outcome is None:
            return {"trust": None, "job": self.run.score_job, "lead": Message("run.no_outcome", term=label)}
        lead = Message("run.outcome_lead", term=label, rows=outcome.rows.height)
        trust, listed = trust_view(outcome, self.visit.words), outcome.talk_list
        # The backtest's own wording speaks of past terms.
        findings = [
            Message("run.listed_first", **one.params) if one.code == "backtest.listed_first" else one
            for one in trust["findings"]
        ]
        if not outcome.thin and listed["right"] is not None:
            findings.insert(0, Message("run.outcome_list", **listed))
        return {"trust": trust | {"findings": findings}, "lead": lead}

    def address(self, name: str) -> str:
        return reverse("stage", args=[self.run.pk, name])

    def to_forecasts(self, courses: Listing) -> Rows:
        """A list of courses, each leading to its forecasts."""
        address = (self.address("forecasts") + "?forecasts.by.course={}", "course")
        return Rows.of(courses, opens=dict.fromkeys(("course", "course_name"), address))
