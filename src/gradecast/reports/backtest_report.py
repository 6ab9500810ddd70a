"""A backtest in words, tables and charts: a report of its own, and a section of every forecast's."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.forecasting.backtest import ALL_TERMS, Backtest
from gradecast.forecasting.baselines import STUDENT_AND_COURSE
from gradecast.messages import Message
from gradecast.reports.backtest_charts import calibration_chart, stars_chart
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.week_report import own_headings, unmatched_table, weeks_chart, weeks_finding, weeks_table
from gradecast.reports.words import Words

SHARES = ("within_3", "coverage", "coverage_weakest", "fail_rate", "first_tenth_failed")
SHOWN_SCORES = ("method", "rmse", "mae", "within_3", "auc", "coverage", "first_tenth_failed")
SHOWN_WEEKLY = ("week", "auc", "first_tenth_failed", "fails_flagged", "flagged_failed", "mae", "coverage")
# Errors within this share of each other are called the same.
SAME = 0.01


def backtest_report(backtest: Backtest, words: Words) -> Report:
    scores, weekly, findings = score_table(backtest), list[Table](), list[Message]()
    scores = replace(scores, headings=own_headings(scores.frame, words))
    if backtest.weeks is not None and backtest.unmatched is not None and backtest.week:
        weekly = [
            weeks_table(backtest, backtest.weeks, words),
            unmatched_table(backtest.unmatched, backtest.transcript, words),
        ]
        findings = [weeks_finding(backtest.weeks, backtest.week)]

    def page() -> dict[str, Any]:
        by_term = scores.frame.filter(pl.col("term") != ALL_TERMS)
        listing = Listing(
            replace(scores, frame=by_term, name="by_term"), ("term", "rows", *SHOWN_SCORES), filters=["method"]
        )
        weeks = weekly and {
            "chart": weeks_chart(weekly[0].frame, words),
            "finding": findings[0],
            "listing": Listing(weekly[0], SHOWN_WEEKLY),
            "in_full": Message("in_term.week_in_full", week=backtest.week),
        }
        return {"trust": trust_view(backtest, words), "by_term": listing, "weeks": weeks}

    return Report(
        title=words("backtest.title"),
        words=words,
        headline=[_lead(backtest), *findings, *trust_findings(backtest)[len(findings) :]],
        notes=backtest.notes,
        summary=backtest_summary(backtest),
        tables=[scores, *weekly, *_details(backtest).values()],
        template="backtest.html",
        page=page,
    )


def backtest_summary(backtest: Backtest) -> dict[str, Any]:
    figures = {name: value and round(value, 6) for name, value in backtest.overall().items()}
    week = {"week": backtest.week} if backtest.week else {}
    return {"terms": list(backtest.terms), **week, **figures, "talk_list": backtest.talk_list}


def score_table(backtest: Backtest) -> Table:
    decimals = backtest.transcript.scale.decimals + 1
    styles: dict[str, Style] = {"term": "word", "method": "word", "rmse": decimals, "mae": decimals, "auc": 3}
    scores = backtest.scores
    if backtest.weeks is not None and backtest.week:
        scores = scores.with_columns(week=pl.when(pl.col("method") == backtest.method).then(backtest.week).otherwise(0))
    return Table(
        "backtest",
        scores,
        styles | dict.fromkeys(SHARES, "percent"),
        term_labels=backtest.transcript.term_labels,
    )


def trust_findings(backtest: Backtest) -> list[Message]:
    """In order of interest to a dean."""
    ours, plain = backtest.overall(), backtest.overall(STUDENT_AND_COURSE)
    findings = [Message("backtest.listed_first", share=ours["first_tenth_failed"], usual=ours["fail_rate"])]
    if backtest.thin:
        findings = [Message("backtest.thin", rows=backtest.rows.height, fails=backtest.rows["failed"].sum())]
    if ours["rmse"] is not None and ours["mae"] is not None and plain["rmse"]:
        error = round(ours["mae"], backtest.transcript.scale.decimals + 1)
        findings.append(Message("backtest.error", error=error, coverage=ours["coverage"]))
        gain = 1 - ours["rmse"] / plain["rmse"]
        code = "better" if gain > SAME else "worse" if gain < -SAME else "same"
        findings.append(Message(f"backtest.{code}", gain=abs(gain)))
    missed = backtest.bands.filter(risk="low")["share_of_fails"].drop_nulls()
    return findings + [Message("backtest.missed", share=share) for share in missed if not backtest.thin]


def trust_view(backtest: Backtest, words: Words) -> dict[str, Any]:
    """The variables of `trust.html`."""
    scores, details = score_table(backtest), _details(backtest)
    stars, caption = stars_chart(backtest, words) or (None, None)
    return {
        "lead": _lead(backtest),
        "findings": trust_findings(backtest),
        "scores": Listing(replace(scores, frame=scores.frame.filter(term=ALL_TERMS)), SHOWN_SCORES),
        "stars": stars,
        "stars_caption": caption,
        "calibration": calibration_chart(backtest.calibration, words),
        "bands": Listing(details["bands"], ("risk", "rows", "fail_rate", "share_of_fails")),
        "groups": Listing(details["groups"], filters=["grouping"]),
        "levels": Listing(details["levels"]) if "levels" in details else None,
    }


def _lead(backtest: Backtest) -> Message:
    terms = [backtest.transcript.label(term) for term in backtest.terms]
    if backtest.week:
        return Message("in_term.backtest_lead", terms=terms, rows=backtest.rows.height, week=backtest.week)
    return Message("backtest.lead", terms=terms, rows=backtest.rows.height)


def _details(backtest: Backtest) -> dict[str, Table]:
    shares = ("expected_rate", "fail_rate", "share_of_fails", "missed", "false_alarms")
    styles: dict[str, Style] = {"risk": "word", "level": "word", "grouping": "word", "expected": 0}
    styles |= {"brier": 4, "brier_unchanged": 4, **dict.fromkeys(shares, "percent")}
    frames = {
        "calibration": backtest.calibration,
        "bands": backtest.bands,
        "groups": backtest.groups,
        "levels": backtest.levels,
    }
    return {name: Table(name, frame, styles) for name, frame in frames.items() if frame is not None}
