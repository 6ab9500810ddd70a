import numpy as np
import polars as pl
import pytest

import gradecast
from gradecast.forecasting.course_net import clean, fill_gaps

TERM = "2022-2"
BASICS = ["B1", "B2", "B3", "B4", "B5", "B6"]


@pytest.fixture(scope="module")
def grades():
    """Four cohorts. T, in spring, follows the autumn's basics; ART goes with nothing, and TWIN is sat beside T."""
    rng, rows = np.random.default_rng(1), []
    for year in range(2020, 2024):
        for seat in range(80):
            ability, luck = rng.normal(0, 10), rng.normal(0, 4)
            autumn = {course: ability + rng.normal(0, 4) for course in BASICS[: 6 if seat else 1]}
            spring = {"T": ability + luck, "TWIN": ability + luck, "PE": rng.normal(0, 8)}
            for term, marks in ((1, autumn | {"ART": rng.normal(0, 8)}), (2, spring)):
                rows += [(f"{year}{seat:02}", c, f"{year}-{term}", min(round(72 + m), 100)) for c, m in marks.items()]
    rows.append(("202105", "T", TERM, 70))
    return pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row")


def forecast(grades, **options):
    return gradecast.forecast(grades, term=TERM, method="course-net", lang="en", **options)


@pytest.fixture(scope="module")
def result(grades):
    return forecast(grades)


def test_five_earlier_courses_are_the_inputs(result):
    rules = result.tables["net_rules"].filter(course="T")
    assert set(rules["other_course"]) <= set(BASICS)
    assert rules["input"].drop_nulls().to_list() == [1, 2, 3, 4, 5]
    assert result.tables["net_nets"].filter(course="T").select("shape", "examples").row(0) == ("5-8-1", 158)


def test_the_net_finds_the_relation(result, grades):
    rows = result.table.filter(course="T", method="course-net").join(grades, on=["student", "course", "term"])
    assert rows.height == 79
    # The noise alone has an RMSE of 4, and the marks a spread of 11.
    assert 3 < ((rows["predicted"] - rows["grade"]) ** 2).mean() ** 0.5 < 5.5


def test_no_mark_of_the_term_or_later_changes_anything(result, grades):
    changed = grades.with_columns(
        grade=pl.when(pl.col("term") >= TERM).then(pl.col("grade") * 37 % 101).otherwise("grade")
    )
    again = forecast(changed.reverse())
    assert again.tables.keys() == result.tables.keys()
    assert all(again.tables[name].equals(table) for name, table in result.tables.items())


def test_one_course_gets_the_same_forecasts_as_among_all(result, grades):
    assert forecast(grades, course="T").table.equals(result.table.filter(course="T"))


def test_rows_without_a_net_get_the_average_and_say_why(result):
    plain = result.table.filter(method="student-course-average")
    assert plain["reasons"].str.starts_with("plain average").all()
    assert plain.filter(course="PE")["reasons"].str.contains("no network").sum() == 80
    why = dict(plain.filter(course="T").select("student", "reasons").rows())
    assert why.keys() == {"202200", "202105"}
    assert "lack of marks" in why["202200"]
    assert "first attempts" in why["202105"]


def test_reasons_quote_real_marks_that_pulled_their_way(result, grades):
    reasons = result.details.reasons.filter(course="T", reason="related")
    real = grades.with_columns(average=pl.col("grade").mean().over("course", "term"))
    checked = reasons.join(real, left_on=["student", "other_course"], right_on=["student", "course"])
    assert checked.height == reasons.height > 100
    assert (checked["mark"] == checked["grade"]).all()
    assert np.allclose(checked["usual"], checked["average"], atol=1e-3)
    assert (checked["effect"] * (checked["mark"] - checked["usual"]) > 0).all()
    assert set(checked["other_course"]) <= set(result.tables["net_rules"].filter("chosen", course="T")["other_course"])


def test_the_backtest_scores_it_beside_the_others_on_the_same_rows(grades):
    scores = gradecast.backtest(grades, terms=TERM, method="course-net").table.filter(term=TERM)
    assert scores["method"].to_list() == ["course-net", "pooled", "student-course-average", "course-mean"]
    assert scores["rows"].n_unique() == 1
    assert scores["rmse"].n_unique() == 4


@pytest.mark.parametrize(("course", "steps"), [(None, 6), ("T", 6), ("PE", 1)])
def test_the_report_shows_every_step(grades, course, steps, tmp_path):
    result = forecast(grades, course=course).in_language("zh")
    result.save(*(tmp_path / f"r.{form}" for form in ("html", "xlsx", "json")))
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count('<div class="listing" id="listing-net_') == steps


def test_cleaning_accounts_for_every_row():
    rows = [("A", "1", 50, None), ("A", "2", 70, None), ("B", "1", None, None), ("C", "1", 80, "minor")]
    frame = pl.DataFrame(rows, ["course", "term", "grade", "course_type"], orient="row").with_columns(
        student=pl.lit("s")
    )
    marks, steps = clean(frame)
    assert marks.rows() == [("s", "A", "1", 50)]
    assert steps.select("dropped", "left").rows() == [(0, 4), (1, 3), (1, 2), (1, 1)]


def test_a_gap_is_the_courses_mean_plus_the_students_lead():
    known = np.array([[50.0, 60], [70, 100]])
    assert fill_gaps(np.array([[65, np.nan], [10, 70]]), known).tolist() == [[65, 85], [50, 70]]
