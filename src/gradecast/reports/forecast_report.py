"""A forecast's tables and headline."""

from functools import partial

import polars as pl

from gradecast.forecasting.forecast import Forecast
from gradecast.messages import Message
from gradecast.reports.backtest_report import backtest_summary, score_table, trust_findings
from gradecast.reports.forecast_page import forecast_page
from gradecast.reports.names import course_title, with_course, with_student
from gradecast.reports.reason_texts import reason_texts
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words, percent

KEY = ["student", "course"]
CONTRACT = (*KEY, "term", "predicted", "low", "high", "fail_probability", "risk", "reasons")
# How many courses and reasons stand beside a student's name.
MOST_SHOWN = 3


def forecast_report(forecast: Forecast, words: Words) -> Report:
    transcript, rows = forecast.transcript, forecast.rows
    reasons = reason_texts(forecast.reasons, transcript, words)
    forecasts, students, courses = (
        _forecasts(forecast, reasons, words),
        _students(forecast, reasons, words),
        _courses(forecast),
    )
    counts = {
        "students": rows["student"].n_unique(),
        "courses": forecast.courses.height,
        "students_to_talk_to": int(forecast.students["talk"].sum()),
        "students_without_evidence": rows.filter(risk="unknown")["student"].n_unique(),
        "courses_at_risk": int(forecast.courses["at_risk"].sum()),
    }
    label, scale, backtest = transcript.label(forecast.term), transcript.scale, forecast.backtest
    summary = {
        "term": forecast.term,
        "method": forecast.method,
        "roster": forecast.roster_source,
        "scale": [scale.low, scale.high],
        "pass_mark": scale.pass_mark,
        "forecasts": rows.height,
        **counts,
        "backtest": backtest and backtest_summary(backtest),
    }
    scope = [part for part in (forecast.scope.college, forecast.scope.cohort, forecast.scope.course) if part]
    return Report(
        title=" · ".join([words("forecast.title", term=label), *scope]),
        words=words,
        headline=[
            Message("forecast.headline", term=label, **counts),
            *(trust_findings(backtest)[:2] if backtest else [Message("forecast.untested")]),
        ],
        notes=[Message(f"forecast.roster_{forecast.roster_source}"), *forecast.notes],
        summary=summary,
        tables=[forecasts, students, courses, *([score_table(backtest)] if backtest else [])],
        template="forecast.html",
        page=partial(forecast_page, forecast, forecasts, students, courses, counts, words),
    )


def _forecasts(forecast: Forecast, reasons: pl.DataFrame, words: Words) -> Table:
    joined = reasons.group_by(KEY).agg(reasons=pl.col("text").str.join(words.semicolon))
    rows = forecast.rows.join(joined, on=KEY, how="left", maintain_order="left")
    no_evidence = pl.when(pl.col("risk") == "unknown").then(pl.lit(words("reason.no_evidence")))
    rows = rows.with_columns(reasons=no_evidence.otherwise("reasons")).select(*CONTRACT, "credits")
    marks: dict[str, Style] = dict.fromkeys(("predicted", "low", "high"), forecast.transcript.scale.decimals)
    frame = with_student(with_course(rows, forecast.transcript), forecast.transcript)
    labels = {forecast.term: forecast.transcript.label(forecast.term)}
    return Table("forecasts", frame, marks | {"fail_probability": "percent", "risk": "word"}, term_labels=labels)


def _students(forecast: Forecast, reasons: pl.DataFrame, words: Words) -> Table:
    transcript = forecast.transcript
    students = forecast.students.with_row_index("rank", 1)
    worst = forecast.rows.join(students, on="student", how="semi", maintain_order="left")
    worst = worst.filter(pl.int_range(pl.len()).over("student") < MOST_SHOWN)
    worst = worst.filter(pl.col("risk") != "low")
    texts = {"course": course_title(pl.col("course"), transcript), "chance": percent(pl.col("fail_probability"))}
    watch = worst.with_columns(watch=words.sentence("forecast.watch", texts))
    # The strongest reason of each kind that is about the student, and not about one course's own past.
    why = reasons.join(worst, on=KEY, how="semi", maintain_order="left").filter(pl.col("effect") < 0)
    why = why.filter(~pl.col("reason").str.contains("^(course|retake)")).sort("effect", maintain_order=True)
    why = why.unique(["student", "reason"], keep="first", maintain_order=True)
    for part, name in ((watch, "watch"), (why.rename({"text": "reasons"}), "reasons")):
        joined = part.group_by("student").agg(pl.col(name).head(MOST_SHOWN).str.join(words.semicolon))
        students = students.join(joined, on="student", how="left", maintain_order="left")
    styles: dict[str, Style] = {"expected_failed_credits": 1, "expected_fails": 1, "level": "word"}
    headings = {"level": words("column.level_now")}
    if outlook := forecast.outlook:
        names = {f"chance_{number}": f"chance_{level}" for number, level in enumerate(outlook.levels, 1)}
        students = students.join(outlook.chances.rename(names), on="student", how="left", maintain_order="left")
        for level in outlook.levels:
            styles[f"chance_{level}"] = "percent"
            code = "column.chance_of_last" if level == outlook.levels[-1] else "column.chance_of"
            headings[f"chance_{level}"] = words(code, level=words.value("level", level))
    return Table("students", with_student(students, transcript), styles, headings)


def _courses(forecast: Forecast) -> Table:
    styles: dict[str, Style] = dict.fromkeys(("expected_rate", "usual_rate", "last_rate"), "percent")
    return Table(
        "courses", with_course(forecast.courses, forecast.transcript), styles | {"expected_fails": 0, "excess": 0}
    )
