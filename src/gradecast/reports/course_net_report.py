"""A course-net forecast: the usual report, with each row's method and a table for every step."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.forecasting.baselines import STUDENT_AND_COURSE
from gradecast.forecasting.course_net_replay import COURSE_NET
from gradecast.forecasting.course_net_steps import KEY, Steps
from gradecast.forecasting.forecast import Forecast
from gradecast.forecasting.pooled import POOLED
from gradecast.messages import Message
from gradecast.reports.forecast_report import forecast_report
from gradecast.reports.lab_charts import curve_chart
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title, title_of, with_course, with_student
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

SHARES = ("support", "confidence", "high_confidence", "low_confidence", "taken")
# The transcript's other details of a student are in the forecasts.
NOT_ON_PAGE = ("cohort", "college", "programme", "class", "counsellor", "chosen")


def course_net_report(forecast: Forecast, words: Words) -> Report:
    report, steps = forecast_report(forecast, words), forecast.steps
    assert steps is not None
    forecasts, *others = report.tables
    served = steps.tables.get("inputs", forecast.rows.clear()).select(*KEY, method=pl.lit(COURSE_NET))
    frame = forecasts.frame.join(served, on=KEY, how="left", maintain_order="left")
    frame = frame.with_columns(pl.col("method").fill_null(STUDENT_AND_COURSE))
    forecasts = replace(forecasts, frame=frame, styles={**forecasts.styles, "method": "word"})
    tables = {name: _step(name, forecast, steps, words) for name in steps.tables}
    share = Message("course_net.served", nets=served.height, averages=frame.height - served.height)
    said = [share, *_against_pooled(forecast)]

    def page() -> dict[str, Any]:
        usual = report.page()
        return {
            **usual,
            "cautions": [*usual["cautions"], *said],
            "method": [Message("course_net.method"), *usual["method"][1:]],
            "steps": [(_listing(t, forecast), words(f"course_net.{name}_hint")) for name, t in tables.items()],
            "curve": curve_chart(next(iter(steps.histories.values())), words) if len(steps.histories) == 1 else None,
        }

    return replace(
        report,
        headline=[*report.headline, *said],
        summary={**report.summary, "served_by_nets": served.height},
        tables=[forecasts, *others, *tables.values()],
        template="course_net.html",
        page=page,
    )


def _against_pooled(forecast: Forecast) -> list[Message]:
    if not forecast.backtest:
        return []
    ours, pooled = (forecast.backtest.overall(method)["rmse"] for method in (COURSE_NET, POOLED))
    return (
        [Message("course_net.pooled_better", gain=1 - pooled / ours)]
        if ours and pooled and pooled < 0.99 * ours
        else []
    )


def _step(name: str, forecast: Forecast, steps: Steps, words: Words) -> Table:
    frame, transcript = steps.tables[name], forecast.transcript
    decimals = transcript.scale.decimals
    styles: dict[str, Style] = {"step": "word", "lift": 2, "start_loss": 4, "training_loss": 4}
    styles |= {**dict.fromkeys(SHARES, "percent"), **dict.fromkeys(("predicted", "low", "high"), decimals + 1)}
    styles["expected_error"] = decimals + 1
    headings = {f"mark_{n}": words("course_net.input", number=n) for n in range(1, 10)}
    if len(steps.histories) == 1:
        # With one net, each input is one course, and can go by its name.
        related = steps.tables["rules"].filter("chosen")["other_course"]
        headings = {f"mark_{n}": title_of(course, transcript) for n, course in enumerate(related, 1)}
        headings["grade"] = title_of(next(iter(steps.histories)), transcript)
    if name == "bands":
        headings["other_course"] = words("course_net.marks_in")
    if "other_course" in frame.columns:
        frame = frame.with_columns(other_course=course_title(pl.col("other_course"), transcript))
    frame = with_student(frame, transcript) if "student" in frame.columns else frame
    return Table(f"net_{name}", with_course(frame, transcript) if name != "cleaning" else frame, styles, headings)


def _listing(table: Table, forecast: Forecast) -> Listing:
    frame = table.frame
    about_course = [name for name in ("course", "course_name") if name in frame.columns]
    several = bool(about_course) and frame["course"].n_unique() > 1
    first = [*(about_course if several else ()), "student", "name", "input"]
    shown = dict.fromkeys([*first, *(name for name in frame.columns if name not in (*about_course, *NOT_ON_PAGE))])
    failing = pl.when(pl.col("predicted") < forecast.transcript.scale.pass_mark).then(pl.lit("high"))
    return Listing(table, list(shown), {"predicted": failing}, filters=about_course[-1:], page_rows=12)
