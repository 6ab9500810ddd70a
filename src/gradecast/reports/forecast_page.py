"""What the forecast's page shows: the answer first, then the three lists, then trust and method."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.forecasting.forecast import Forecast
from gradecast.forecasting.outlook import Outlook
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.week_net import IN_TERM
from gradecast.messages import Message
from gradecast.reports.backtest_report import trust_view
from gradecast.reports.listing import Listing
from gradecast.reports.names import title_of
from gradecast.reports.report import Table
from gradecast.reports.standing_report import level_tone
from gradecast.reports.week_report import week_basis, week_view
from gradecast.reports.words import Words, figure, percent

GROUPS = ("college", "programme", "cohort", "counsellor")
RISK_TONE = (
    pl.col("risk").cast(pl.String).replace_strict({"high": "high", "medium": "medium", "unknown": "muted"}, default="")
)
# Notes that change how the whole page is to be read.
CAUTIONS = ("forecast.fell_back", "forecast.past_term", "forecast.partial_roster", "forecast.unplaced")
# A warning level less likely than this is not mentioned beside a student.
WORTH_MENTIONING = 0.05


def forecast_page(
    forecast: Forecast,
    forecasts: Table,
    students: Table,
    courses: Table,
    counts: Mapping[str, int],
    words: Words,
    weekly: Mapping[str, Table] | None = None,
) -> dict[str, Any]:
    scale, bands = forecast.transcript.scale, forecast.bands
    inferred = forecast.roster_source == "inferred"
    cautions = [Message("forecast.roster_inferred")] if inferred else []
    cautions += [note for note in forecast.notes if note.code in CAUTIONS]
    found = forecast.in_term
    cautions += [week_basis(found, forecast.transcript)] if found else []
    course_columns = (
        "course",
        "course_name",
        "students",
        "expected_fails",
        "expected_rate",
        "usual_rate",
        "last_rate",
        "excess",
    )
    at_risk = replace(courses, name="courses_at_risk", frame=courses.frame.filter("at_risk"))
    by_fails = replace(courses, frame=courses.frame.sort("expected_fails", descending=True, maintain_order=True))
    course_tones = {"expected_rate": pl.when("at_risk").then(pl.lit("high"))}
    return {
        "lead": Message("forecast.lead", **counts, pass_mark=scale.pass_mark, top=scale.high),
        "cards": _cards(forecast, counts, words),
        "cautions": cautions,
        "week": found and weekly and week_view(found, weekly, words),
        "students": _students(forecast.outlook, students, words),
        "outlook_hint": forecast.outlook and Message("forecast.outlook_hint", whose=_whose(forecast.outlook)),
        "courses_hint": Message("forecast.courses_hint_inferred" if inferred else "forecast.courses_hint"),
        "no_courses": _no_courses(forecast),
        "courses_at_risk": Listing(at_risk, course_columns, course_tones, links={"course": "forecasts"}),
        "courses": Listing(by_fails, course_columns, course_tones, links={"course": "forecasts"}, page_rows=10),
        "forecasts": forecast_listing(forecast, forecasts, words),
        "forecasts_hint": Message("forecast.forecasts_hint", high=bands.high, medium=bands.medium),
        "trust": forecast.backtest and trust_view(forecast.backtest, words),
        "method": [
            Message("forecast.method_pooled" if forecast.method in (POOLED, IN_TERM) else "forecast.method_average"),
            *([Message("in_term.method")] if forecast.method == IN_TERM else []),
            Message("forecast.method_reasons"),
            *([_outlook_method(forecast.outlook, words)] if forecast.outlook else []),
        ],
    }


def some_of(courses: list[str], most: int = 3) -> Message | list[str]:
    """The first few, and how many there are."""
    if len(courses) <= most:
        return courses
    return Message("common.more_courses", first=courses[:most], more=len(courses) - most)


def _no_courses(forecast: Forecast) -> Message:
    return Message("forecast.no_courses_inferred" if forecast.roster_source == "inferred" else "forecast.no_courses")


def _cards(forecast: Forecast, counts: Mapping[str, int], words: Words) -> list[tuple[str, ...]]:
    talk, at_risk = counts["students_to_talk_to"], counts["courses_at_risk"]
    code = "in_term.card_students_detail" if forecast.method == IN_TERM else "forecast.card_students_detail"
    about_students = words(code, count=forecast.students.height)
    if counts["students_without_evidence"]:
        about_students += " " + words("forecast.card_unknown", count=counts["students_without_evidence"])
    worst = some_of([title_of(course, forecast.transcript) for course in forecast.courses.filter("at_risk")["course"]])
    about_courses = words("forecast.card_courses_detail", courses=worst) if at_risk else words(_no_courses(forecast))
    trust = ("–", words("forecast.card_untested"), words("forecast.untested"))
    if forecast.backtest and not forecast.backtest.thin and forecast.backtest.talk_list["right"] is not None:
        tested = forecast.backtest.talk_list
        detail = words("forecast.card_trust_detail", usual=tested["usual"], caught=tested["caught"] or 0)
        trust = (f"{tested['right']:.0%}", words("forecast.card_trust"), detail)
    elif forecast.backtest:
        trust = ("–", words("forecast.card_untested"), words("forecast.card_nobody_listed"))
    return [
        ("students", f"{talk:,}", words("forecast.card_students", count=talk), about_students, "high" if talk else ""),
        (
            "courses",
            f"{at_risk:,}",
            words("forecast.card_courses", count=at_risk),
            about_courses,
            "high" if at_risk else "",
        ),
        ("trust", *trust),
    ]


def _students(outlook: Outlook | None, table: Table, words: Words) -> Listing:
    frame = table.frame.filter("talk").with_columns(
        pl.col("watch", "reasons").str.replace_all(words.semicolon, "\n", literal=True),
        rank=pl.int_range(1, pl.len() + 1),
    )
    sort_by = {"at_stake": "expected_failed_credits"}
    stake = {"failed": figure(pl.col("expected_failed_credits"), 1), "credits": figure(pl.col("credits"), 1)}
    frame = frame.with_columns(at_stake=pl.coalesce(words.sentence("forecast.at_stake", stake), stake["failed"]))
    if outlook:
        chances = {level: pl.col(f"chance_{level}") for level in outlook.levels}
        # Once a worse level is likelier than not, a milder one goes without saying.
        worse = dict(zip(chances, [*list(chances.values())[1:], pl.lit(0)], strict=True))
        lines = [
            pl.when(chance >= WORTH_MENTIONING, worse[level] < 0.5).then(
                words.sentence(
                    "forecast.level_chance",
                    {"level": pl.lit(words.value("level", level)), "chance": percent(chance.clip(0, 0.999))},
                )
            )
            for level, chance in chances.items()
        ]
        frame = frame.with_columns(
            outlook=pl.concat_str(lines, separator="\n", ignore_nulls=True),
            gravity=pl.sum_horizontal(chances.values()).cast(pl.String),
        )
        frame = frame.with_columns(
            severity=pl.col("level").cast(pl.Enum(outlook.levels), strict=False).to_physical().cast(pl.String)
        )
        sort_by |= {"outlook": "gravity", "level": "severity"}
    columns = ("rank", "student", "name", "class", "at_stake", "watch", "reasons", "help", "level", "outlook")
    return Listing(
        replace(table, frame=frame),
        columns,
        {"level": level_tone(outlook.levels)} if outlook else {},
        sort_by=sort_by,
        filters=(*GROUPS, "help", "level"),
        links={"student": "forecasts"},
        page_rows=10,
    )


def forecast_listing(forecast: Forecast, table: Table, words: Words) -> Listing:
    scale = forecast.transcript.scale
    # A forecast of 59.7 must not read as a pass.
    step = 10**-scale.decimals
    below = pl.col("predicted") < scale.pass_mark
    frame = table.frame.with_columns(
        pl.col("reasons").str.replace_all(words.semicolon, "\n", literal=True),
        predicted=pl.when(below)
        .then(pl.col("predicted").clip(upper_bound=scale.pass_mark - step))
        .otherwise("predicted"),
        range=pl.format("{}–{}", figure(pl.col("low"), scale.decimals), figure(pl.col("high"), scale.decimals)),
    )
    low = pl.when(below & (pl.col("risk") != "unknown")).then(pl.lit("high")).otherwise(RISK_TONE)
    columns: tuple[str, ...] = (
        "student",
        "name",
        "course",
        "course_name",
        "predicted",
        "range",
        "fail_probability",
        "risk",
        "reasons",
    )
    if forecast.in_term:
        at = columns.index("risk")
        columns = (*columns[:at], "probability_before", *columns[at:])
    tones = {"predicted": low, "fail_probability": RISK_TONE, "risk": RISK_TONE}
    return Listing(replace(table, frame=frame), columns, tones, {"range": "low"}, ("risk", *GROUPS))


def _outlook_method(outlook: Outlook, words: Words) -> Message:
    rules = [
        words("standing.level_rule", level=words.value("level", name), rule=rule.words)
        for name, rule in zip(outlook.levels, outlook.rulebook.conditions, strict=True)
    ]
    return Message(
        "forecast.method_outlook",
        cleared=outlook.cleared_by_resits,
        whose=_whose(outlook),
        rules=words.semicolon.join(rules),
    )


def _whose(outlook: Outlook) -> Message:
    return Message("forecast.regulation_example" if outlook.rulebook.example else "forecast.regulation_own")
