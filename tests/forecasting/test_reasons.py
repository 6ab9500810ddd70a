"""Each reason's figures are checked against the transcript, by a calculation of the test's own."""

import polars as pl
import pytest

import gradecast

KEY = ["student", "course"]


@pytest.fixture(scope="module")
def sittings(marks):
    fail = (pl.col("grade") < 60).fill_null(pl.col("status") != "pass")
    firsts = marks.filter(pl.col("attempt") != "resit", pl.col("status") != "deferred")
    return firsts.with_columns(fail=fail, class_mean=pl.col("grade").mean().over("course", "term"))


def check(forecast, code, truth, on, figures):
    reasons = forecast.details.reasons.filter(pl.col("reason").is_in(code.split()))
    both = reasons.join(truth, on=on, suffix="_true")
    assert both.height == reasons.height > 0
    for name in figures:
        assert both[name].to_list() == pytest.approx(both[f"{name}_true"].to_list(), abs=1e-3)


def test_a_students_average_against_classmates(school_forecast, sittings):
    truth = (
        sittings.drop_nulls("grade")
        .group_by("student")
        .agg(mark=pl.col("grade").mean(), usual=pl.col("class_mean").mean())
    )
    check(school_forecast, "record", truth, "student", ["mark", "usual"])


def test_the_latest_term(school_forecast, sittings):
    latest, grade = pl.col("term") == pl.col("term").max(), pl.col("grade")
    truth = sittings.group_by("student").agg(
        mark=grade.filter(latest).mean(),
        usual=grade.filter(~latest).mean(),
        count=pl.col("fail").filter(latest).sum(),
        total=latest.sum(),
    )
    check(school_forecast, "fell rose", truth, "student", ["mark", "usual"])
    check(school_forecast, "failed_lately", truth, "student", ["count", "total"])


def test_a_courses_past(school_forecast, sittings):
    latest, grade = pl.col("term") == pl.col("term").max(), pl.col("grade")
    truth = sittings.group_by("course").agg(
        mark=grade.filter(latest).mean(), usual=grade.filter(~latest).mean(), count=pl.col("fail").sum(), total=pl.len()
    )
    check(school_forecast, "course_turned", truth, "course", ["mark", "usual"])
    check(school_forecast, "course_failed", truth, "course", ["count", "total"])


def test_a_related_mark_is_the_students_own_in_another_course(school_forecast, sittings):
    related = school_forecast.details.reasons.filter(reason="related")
    own = sittings.select("student", other_course="course", mark="grade")
    assert related.height > 0
    assert related.join(own, on=["student", "other_course", "mark"], how="anti").is_empty()
    assert (related["course"] != related["other_course"]).all()


def test_a_reason_points_the_way_its_figures_do_and_a_risk_gets_only_bad_news(school_forecast):
    reasons = school_forecast.details.reasons.join(school_forecast.table.select(*KEY, "risk"), on=KEY)
    compared = reasons.drop_nulls(["mark", "usual"])
    assert ((compared["mark"] - compared["usual"]) * compared["effect"] > 0).all()
    assert reasons.filter(pl.col("risk").is_in(["high", "medium"]))["effect"].max() < 0
    assert reasons.group_by(KEY).len()["len"].max() == 3
    assert school_forecast.table.filter(risk="high")["reasons"].null_count() == 0


def test_mending_the_mark_that_a_reason_names_lifts_the_forecast(school, school_forecast, marks):
    worst = school_forecast.details.reasons.filter(reason="related").sort("effect").row(0, named=True)
    named = (
        (pl.col("student") == worst["student"])
        & (pl.col("course") == worst["other_course"])
        & (pl.col("status") == "graded")
    )
    mended = gradecast.forecast(
        marks.with_columns(grade=pl.when(named).then(worst["usual"]).otherwise("grade")), roster=school.roster
    )
    before, after = (
        r.table.filter(student=worst["student"], course=worst["course"])["predicted"].item()
        for r in (school_forecast, mended)
    )
    assert after - before >= -worst["effect"] / 2
