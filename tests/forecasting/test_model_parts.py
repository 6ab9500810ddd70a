import numpy as np
import polars as pl
import pytest

import gradecast
from gradecast.forecasting.calibration import Calibration
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.estimates import Estimates
from gradecast.forecasting.history import History, enrolments
from gradecast.forecasting.inputs.students import student_inputs
from gradecast.forecasting.inputs.subjects import Subjects
from gradecast.forecasting.past import Past
from gradecast.forecasting.pooled_loss import PooledLoss
from gradecast.forecasting.replay import Replay
from gradecast.nets import Network, Objective
from tests.gradients import numerical_gradient


@pytest.fixture(scope="module")
def past(school):
    transcript = gradecast.read_transcript(school.grades).details.transcript
    return Past(History.of(transcript, enrolments(transcript)), 6)


def test_the_pooled_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    loss = PooledLoss(2, rng.normal(size=9), rng.integers(0, 2, 9), rng.normal(size=9), rng.integers(0, 2, 9))
    loss.update(rng.normal(size=(2, 9)), rng.random(9))
    objective = Objective(Network((4, 5, 3), ("poslin", "purelin")), rng.normal(size=(9, 4)), loss)
    weights = rng.normal(0, 0.4, (2, objective.network.n_weights))
    assert objective.gradient(weights) == pytest.approx(numerical_gradient(objective, weights), abs=1e-6)


def test_the_filter_equals_the_gaussian_process_solved_outright(past):
    effects = Effects.of(past)
    row = int(np.argmax(past.mark_counts[past.roster.student]))
    own = past.marked.student == past.roster.student[row]
    ages = past.ages[past.marked.term[own]]

    def kernel(gaps):
        return 0.3 * 0.95**gaps + 0.2 * 0.8**gaps

    gaps = abs(ages[:, None] - ages)
    weights = np.linalg.solve(kernel(gaps) + 0.02 * (gaps == 0) + np.diag(0.55 / effects.weight[own]), kernel(ages))
    inputs = student_inputs(past, effects)
    assert inputs["ability"][row] == pytest.approx(weights @ effects.signal[own])
    assert inputs["uncertainty"][row] == pytest.approx(0.5 - weights @ kernel(ages))


def test_the_department_input_equals_a_plain_loop(past):
    effects, department = Effects.of(past), past.history.department_of_course
    found = Subjects(past, effects).inputs()["department"]
    for row in range(0, len(found), 97):
        own = past.marked.student == past.roster.student[row]
        own &= department[past.marked.course] == department[past.roster.course[row]]
        weights = 0.95 ** past.ages[past.marked.term[own]]
        assert found[row] == pytest.approx(weights @ effects.noise[own] / (weights.sum() + 12))


def test_calibration_finds_a_skewed_range_and_a_flat_slope():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(-1, 1, 40_000)
    estimates = Estimates(np.full(40_000, 0.7), log_odds, np.full(40_000, 0.1))
    failed = 1.0 * (rng.random(40_000) < 1 / (1 + np.exp(-1.5 * log_odds)))
    found = Calibration.of(estimates, 0.7 + rng.uniform(-0.3, 0.1, 40_000), failed)
    assert (found.below, found.above, *found.steeper) == pytest.approx((-2.6, 0.6, 0.7 * 0.5, 0.7 * 0.5), abs=0.05)


@pytest.mark.parametrize(("seed", "most_rows"), [(0, 200_000), (1, 200_000), (2, 1500)])
def test_whatever_the_seed_the_nets_expect_as_many_fails_as_they_were_taught(past, seed, most_rows, monkeypatch):
    monkeypatch.setattr("gradecast.forecasting.pooled.MOST_ROWS", most_rows)
    history, replay = past.history, Replay(past.history, seed)
    model, inputs = replay.model(6), [replay.inputs(term) for term in range(1, 6)]
    chances = np.concatenate([1 / (1 + np.exp(-model.estimate(part).log_odds)) for part in inputs])
    failed = history.failed[history.edges[1] : history.edges[6]]
    counted = ~np.isnan(failed) & (np.concatenate([part["unknown"] for part in inputs]) == 0)
    assert counted.sum() > 1500
    assert chances[counted].sum() == pytest.approx(failed[counted].sum(), rel=0.01 if most_rows > 1500 else 0.15)


def test_related_finds_the_earlier_course_that_agrees_and_neither_noise_nor_a_later_one():
    rng = np.random.default_rng(0)
    skill = rng.permutation(300) / 6 + 50
    courses = {
        ("BASE", "2022-1"): skill,
        ("NOISE", "2022-1"): rng.permutation(skill),
        ("OPPOSITE", "2022-1"): 150 - skill,
        ("TARGET", "2022-2"): skill,
        ("LATER", "2023-1"): skill,
    }
    rows = [
        (n, course, term, mark) for (course, term), marks in courses.items() for n, mark in enumerate(marks.round(2))
    ]
    table = gradecast.related(pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row"), "target").table
    assert table.columns[:4] == ["course", "support", "confidence", "lift"]
    assert table[:, :4].rows() == [("BASE", pytest.approx(2 / 3), 1, pytest.approx(3))]
