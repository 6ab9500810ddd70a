"""Course ratings and outcome coverage."""

import io

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from gradecast import InputError
from gradecast.api.electives import rate_courses, read_matrix, read_offers
from gradecast.electives.coverage import find_plan, outcome_coverage, unsupported_outcomes
from gradecast.electives.rating_net import LINE, MEAN, NET, learn_ratings
from gradecast.electives.ratings import rate_proposed
from gradecast.electives.relevance import PENALTY, fit_logistic
from gradecast.records.plans import plan_for
from tests.files import text_file

MATRIX = "course,1.1,1.2,2.1,3.1\nA1,H,,,\nA2,,M,,\nA3,,M,L,\nA4,,,L,\n"


def test_the_observed_rating_is_share_times_mean_with_five_usual_students_added():
    marks = (
        "student,course,term,grade,programme\n1,A1,2023-1,80,P\n2,A1,2023-1,90,P\n3,A1,2023-1,60,Q\n1,A2,2023-1,70,P\n"
    )
    result = rate_courses(text_file(marks), matrix=text_file(MATRIX, "matrix.csv"))
    observed = result.details.courses.filter(programme="P", course="A1")["observed"].item()
    # P has 3 of the 4 enrolments, and a mean of 80.
    assert observed == pytest.approx((2 + 5 * 0.75) / (3 + 5) * (170 + 5 * 80) / (2 + 5) / 100)
    assert result.table.columns[:4] == ["programme", "course", "observed", "predicted"]
    assert "No net was trained" in result.report.lines[1]


def vectors(count, width):
    return (np.random.default_rng(1).random((count, width)) < 0.5).astype(float)


def test_the_baselines_errors_are_those_of_leaving_each_course_out():
    flags, ratings = vectors(30, 4), np.random.default_rng(2).uniform(0.3, 0.7, 30)
    trial = learn_ratings(flags, ratings, 0)
    line = cross_val_predict(LinearRegression(), flags, ratings, cv=LeaveOneOut())
    assert trial.errors[LINE] == pytest.approx(np.sqrt(np.mean((line - ratings) ** 2)))
    assert trial.errors[MEAN] == pytest.approx(ratings.std() * 30 / 29)


def test_a_net_never_sees_the_course_that_it_is_tested_on():
    flags, ratings = vectors(20, 4), np.linspace(0.2, 0.8, 20)
    changed = np.where(np.arange(20) == 7, 0.99, ratings)
    one, other = (learn_ratings(flags, some, 0).unseen[NET] for some in (ratings, changed))
    assert one[7] == pytest.approx(other[7], abs=1e-6)
    assert one[8] != pytest.approx(other[8], abs=1e-4)


def test_the_net_is_used_only_where_a_line_will_not_do():
    flags = vectors(60, 3)
    assert learn_ratings(np.vstack([flags, flags]), np.repeat([0.3, 0.7], 60), 0).best == MEAN
    assert learn_ratings(flags, 0.2 + flags @ [0.1, 0.2, 0.3], 0).best == LINE
    assert learn_ratings(flags, 0.2 + 0.6 * (flags[:, 0] != flags[:, 1]), 0).best == NET


def test_a_proposed_course_is_rated_from_stored_models_as_a_new_row_of_the_matrix_is(school, tables):
    ratings = rate_courses(school.grades, register=school.register, matrix=tables.matrix).details
    stored = io.BytesIO()
    ratings.models.write_parquet(stored)
    models = pl.read_parquet(io.BytesIO(stored.getvalue()))
    listed = ratings.courses.filter(programme="Computer Science", course="GX104").row(0, named=True)
    proposed = rate_proposed(models, "Computer Science", {"10": 1, "8": 0.3})
    assert listed["observed"] is None
    assert (proposed["rating"], proposed["method"]) == (pytest.approx(listed["rating"], abs=1e-6), listed["basis"])
    for programme, supports in (("Law", {"1": 1}), ("Computer Science", {"12": 1}), ("Computer Science", {"1": 2})):
        with pytest.raises(InputError):
            rate_proposed(models, programme, supports)


def test_coverage_by_hand():
    plan = find_plan(read_matrix(text_file(MATRIX)), "any", "2023")
    coverage = outcome_coverage(plan, passed=["A1", "elsewhere"], in_progress=["A2"], planned=["A3"])
    # 1.2 needs two Ms; 2.1 has only two Ls, so each is half of it; nothing supports 3.1.
    assert coverage.drop("outcome_name").rows() == [("1", 0.5, 0.3, 0.2, 0), ("2", 0, 0, 0.5, 0.5), ("3", 0, 0, 0, 1)]


def test_outcomes_that_no_course_on_offer_supports():
    matrix, offers = read_matrix(text_file(MATRIX)), read_offers(text_file("course,seats\nA1,9\nA2,\nA4,0\n", "o.csv"))
    assert unsupported_outcomes(matrix, offers).select("indicator", "courses").rows() == [
        ("2.1", ["A3", "A4"]),
        ("3.1", []),
    ]


@pytest.mark.parametrize(
    ("programme", "cohort", "plan"),
    [
        ("P", "2023", ("P", 2021)),
        ("P", "2024", ("P", 2024)),
        ("P", "2019", ("P", 2021)),
        ("P", None, ("P", 2024)),
        ("Q", "2024", (None, None)),
    ],
)
def test_a_student_follows_the_plan_of_their_year(programme, cohort, plan):
    assert plan_for(programme, cohort, [("P", 2024), (None, None), ("P", 2021)]) == plan


def test_the_signals_weights_are_those_of_logistic_regression():
    rng = np.random.default_rng(0)
    inputs, counts = rng.normal(size=(3, 400)), rng.integers(1, 4, 400).astype(float)
    flags = inputs[0] - inputs[1] + rng.logistic(size=400) > 0
    theirs = LogisticRegression(C=1 / PENALTY, fit_intercept=False, tol=1e-10).fit(inputs.T, flags, counts)
    assert fit_logistic(inputs, flags, counts) == pytest.approx(theirs.coef_[0], abs=1e-5)
