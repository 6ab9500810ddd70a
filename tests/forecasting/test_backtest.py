import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import gradecast
from gradecast.forecasting import outlook
from tests.files import refusal


@pytest.fixture(scope="module")
def backtest(school):
    return gradecast.backtest(school.grades, register=school.register, lang="en")


def test_scores_equal_an_independent_calculation(backtest):
    rows, scores = backtest.details.rows, backtest.details.overall()
    marked = rows.drop_nulls(["predicted", "actual"])
    predicted, actual, low, high = (marked[name].to_numpy() for name in ("predicted", "actual", "low", "high"))
    assert backtest.table.columns[:8] == ["term", "method", "rows", "rmse", "mae", "within_3", "auc", "coverage"]
    assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((predicted - actual) ** 2)))
    assert scores["mae"] == pytest.approx(np.mean(abs(predicted - actual)))
    assert scores["within_3"] == pytest.approx(np.mean(abs(predicted.round() - actual) <= 3))
    assert scores["coverage"] == pytest.approx(np.mean((low <= actual) & (actual <= high)))
    assert scores["auc"] == pytest.approx(roc_auc_score(rows["failed"], rows["fail_probability"]))
    first = rows.top_k(rows.height // 10, by="fail_probability")
    assert scores["first_tenth_failed"] == pytest.approx(first["failed"].mean(), abs=0.005)


def test_the_nets_beat_both_averages_with_honest_ranges_and_chances(backtest):
    overall = backtest.table.filter(term="all")
    assert overall.sort("rmse")["method"].to_list() == ["pooled", "student-course-average", "course-mean"]
    assert 0.76 < overall["coverage"][0] < 0.84
    assert overall["coverage_weakest"][0] > max(0.72, overall["coverage_weakest"][1])
    tenths = backtest.tables["calibration"]
    assert (tenths["expected_rate"] - tenths["fail_rate"]).abs().mean() < 0.025


def test_the_simulated_school_is_no_easier_than_a_real_one(backtest):
    scores = backtest.details.overall()
    assert scores["within_3"] < 0.31
    assert scores["auc"] < 0.89


def test_the_talk_list_is_scored_as_it_would_have_been_made(backtest, marks):
    rows = backtest.details.rows.filter(term="2025-2")
    listed = gradecast.forecast(marks, term="2025-2").tables["students"].filter("talk")["student"]
    right = listed.is_in(rows.filter("failed")["student"].implode()).mean()
    assert gradecast.backtest(marks, terms="2025-2").details.talk_list["right"] == pytest.approx(right, abs=0.02)


def test_miss_rates_by_group(backtest, school):
    women = pl.read_csv(school.register, infer_schema=False).filter(Sex="Female")["Student ID"]
    fails = backtest.details.rows.filter("failed", pl.col("student").is_in(women.implode()))
    assert backtest.tables["groups"].filter(group="Female")["missed"].item() == (fails["risk"] == "low").mean()


def test_warning_chances_add_up_and_beat_assuming_no_change(backtest):
    levels = backtest.tables["levels"]
    assert (levels["brier"] < levels["brier_unchanged"]).all()
    assert levels["expected"][0] == pytest.approx(levels["reached"][0], rel=0.2)


def test_warning_chances_fall_with_severity(school_forecast):
    students = school_forecast.tables["students"]
    assert (
        (students["chance_yellow"] >= students["chance_orange"]) & (students["chance_orange"] >= students["chance_red"])
    ).all()
    assert 0.25 < school_forecast.details.outlook.cleared_by_resits < 0.65


def test_fails_that_go_together_make_a_severe_level_likelier_for_a_clean_record(school, monkeypatch):
    def red_chances(correlation):
        monkeypatch.setattr(outlook, "_correlation", lambda *_: correlation)
        students = gradecast.forecast(school.grades, roster=school.roster).tables["students"]
        return students.filter(pl.col("level").is_null())["chance_red"].sum()

    assert red_chances(0.6) > 2 * red_chances(0)


@pytest.mark.parametrize("regulation", ["failed-courses", "year-share", "plan-shortfall"])
def test_the_chances_follow_any_regulation(school, regulation, tmp_path):
    (tmp_path / "gradecast.toml").write_text("[plan]\ndefault = [23, 48, 75, 95, 110, 130, 145, 150]")
    levels = gradecast.backtest(school.grades, terms="2024-1,2024-2,2025-1", regulation=regulation).tables["levels"]
    assert levels["brier"][0] < 0.75 * levels["brier_unchanged"][0]


def test_a_handful_of_fails_gives_no_rate(marks):
    kind = marks.filter(status="graded", attempt="first").with_columns(pl.col("grade").clip(60))
    lines = gradecast.backtest(kind, terms="2025-2").report.lines
    assert any("too few" in line for line in lines)
    assert not any("listed first" in line for line in lines)


def test_a_term_that_cannot_be_replayed(school):
    assert "Give --terms some of: 2022-2" in refusal(school.grades, gradecast.backtest, terms="2022-1,2031-1")
