"""A forecast's tables and headline."""

from functools import partial

import polars as pl

from gradecast.forecasting.forecast import Forecast
from gradecast.forecasting.week_findings import PREFIX
from gradecast.messages import Message
from gradecast.reports.backtest_report import backtest_summary, score_table, trust_findings
from gradecast.reports.forecast_page import forecast_page
from gradecast.reports.names import course_title, with_course, with_student
from gradecast.reports.reason_texts import reason_texts
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.week_report import (
    STYLES,
    own_headings,
    week_basis,
    week_summary,
    week_tables,
    week_view,
    with_course_named,
    with_week_columns,
)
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
        "students_without_evidence": rows["student"].n_unique() - forecast.students.height,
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
    title, found = words("forecast.title", term=label), forecast.in_term
    weekly = week_tables(found, transcript, words) if found else {}
    if found:
        title, summary = words("in_term.title", term=label, week=found.week), summary | {"in_term": week_summary(found)}
    return Report(
        title=" · ".join([title, *scope]),
        words=words,
        headline=[
            Message("forecast.headline", term=label, **counts),
            *([week_basis(found, transcript)] if found else []),
            *(trust_findings(backtest)[:2] if backtest else [Message("forecast.untested")]),
        ],
        notes=[Message(f"forecast.roster_{forecast.roster_source}"), *forecast.notes],
        summary=summary,
        tables=[forecasts, students, courses, *weekly.values(), *([score_table(backtest)] if backtest else [])],
        template="forecast.html",
        page=partial(forecast_page, forecast, forecasts, students, courses, counts, words, weekly),
    )


def signals_report(forecast: Forecast, words: Words) -> Report:
    """For a term with nothing before it. Its first table keeps a forecast's columns, with no figures in them."""
    transcript, found = forecast.transcript, forecast.in_term
    assert found is not None
    label, tables = transcript.label(forecast.term), week_tables(found, transcript, words)
    summary, students = week_summary(found), forecast.rows["student"].n_unique()
    return Report(
        title=words("in_term.signals_only_title", term=label, week=found.week),
        words=words,
        headline=[
            Message("in_term.signals_only", count=summary["students_with_signals"], students=students),
        ],
        notes=forecast.notes,
        summary={"term": forecast.term, "method": forecast.method, "students": students, "in_term": summary},
        tables=[forecast_table(forecast, words), *tables.values()],
        template="signals.html",
        page=lambda: {"week": week_view(found, tables, words)},
    )


def forecast_table(forecast: Forecast, words: Words) -> Table:
    return _forecasts(forecast, reason_texts(forecast.reasons, forecast.transcript, words), words)


def _forecasts(forecast: Forecast, reasons: pl.DataFrame, words: Words) -> Table:
    joined = reasons.group_by(KEY).agg(reasons=pl.col("text").str.join(words.semicolon))
    rows = forecast.rows.join(joined, on=KEY, how="left", maintain_order="left")
    no_evidence = pl.when(pl.col("risk") == "unknown").then(pl.lit(words("reason.no_evidence")))
    rows = rows.with_columns(reasons=no_evidence.otherwise("reasons")).select(*CONTRACT, "credits")
    marks: dict[str, Style] = dict.fromkeys(("predicted", "low", "high"), forecast.transcript.scale.decimals)
    if forecast.in_term:
        rows = with_week_columns(rows, forecast.in_term, forecast.transcript, words)
        # Where the forecast could not take the term so far in, its signals are given as what they are.
        labelled = words.sentence("in_term.signal_label", {"text": pl.col("signals")})
        apart = pl.when(pl.col("probability_before").is_null()).then(labelled)
        rest = pl.when(apart.is_null() | (pl.col("risk") != "unknown")).then("reasons")
        reasons_ = pl.concat_str(apart, rest, separator=words.semicolon, ignore_nulls=True)
        rows = rows.with_columns(reasons=reasons_.replace("", None))
    frame = with_student(with_course(rows, forecast.transcript), forecast.transcript)
    styles: dict[str, Style] = {"fail_probability": "percent", "probability_before": "percent", "risk": "word"}
    labels = {forecast.term: forecast.transcript.label(forecast.term)}
    return Table("forecasts", frame, marks | styles, own_headings(frame, words), labels)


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
    of_the_term = pl.col("reason").str.starts_with(PREFIX)
    why = why.with_columns(text=pl.when(of_the_term).then(with_course_named(transcript, words)).otherwise("text"))
    for part, name in ((watch, "watch"), (why.rename({"text": "reasons"}), "reasons")):
        joined = part.group_by("student").agg(pl.col(name).head(MOST_SHOWN).str.join(words.semicolon))
        students = students.join(joined, on="student", how="left", maintain_order="left")
    styles: dict[str, Style] = {"expected_failed_credits": 1, "expected_fails": 1, "level": "word"}
    headings = {"level": words("column.level_now")}
    if found := forecast.in_term:
        so_far = found.students.select("student", "help", "attended_share", "missed_work", "midterm_mean")
        students = students.join(so_far, on="student", how="left", maintain_order="left")
        styles |= {name: STYLES[name] for name in ("help", "attended_share", "midterm_mean")}
        headings |= own_headings(so_far, words)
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
