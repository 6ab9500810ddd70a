"""The plain averages that every method has to beat, and that stand in where history is short."""

from dataclasses import dataclass

import numpy as np

from gradecast.forecasting.averages import average, pooled_mean
from gradecast.forecasting.effects import COURSE_SHRINK, STUDENT_SHRINK, alternate
from gradecast.forecasting.estimates import Estimates, starting_log_odds
from gradecast.forecasting.inputs import Inputs
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

COURSE_MEAN, STUDENT_AND_COURSE = "course-mean", "student-course-average"
# The usual error of a mark, as a share of the scale, and how many marks that guess is worth.
USUAL_SIGMA, PRIOR_MARKS = 0.13, 10
MEAN_ERROR_PER_SIGMA = 0.78


@dataclass(frozen=True)
class Average:
    """The course's level, plus the student's usual distance from it if the inputs give one."""

    name: str
    pass_mark: float
    sigma: float

    def estimate(self, inputs: Inputs) -> Estimates:
        if self.name == COURSE_MEAN:
            inputs = {**inputs, "ability": np.zeros_like(inputs["ability"])}
            mark = inputs["plain_mean"]
        else:
            mark = inputs["plain_course"] + inputs["plain_student"]
        log_odds = starting_log_odds(inputs, mark, self.pass_mark, self.sigma)
        return Estimates(np.clip(mark, 0, 1), log_odds, np.full(len(mark), self.sigma * MEAN_ERROR_PER_SIGMA))


def fit_averages(past: Past) -> tuple[dict[str, Floats], dict[str, Average]]:
    """The inputs that the baselines need, and the baselines."""
    history, rows, roster = past.history, past.marked, past.roster
    overall = average(past.marks, default=history.pass_mark)
    factors = [
        (rows.course, history.courses, COURSE_SHRINK),
        (rows.student, history.students, STUDENT_SHRINK),
    ]
    (course, student), left = alternate(past.marks - overall, factors)
    means = overall + pooled_mean(rows.course, past.marks - overall, history.courses, COURSE_SHRINK)
    # A mark helps to fit its own student's effect; undoing that gives the error on a new mark.
    counts = past.mark_counts[rows.student] + STUDENT_SHRINK
    errors = {COURSE_MEAN: past.marks - means[rows.course], STUDENT_AND_COURSE: left * counts / (counts - 1)}
    inputs = {
        "plain_mean": means[roster.course],
        "plain_course": overall + course[roster.course],
        "plain_student": student[roster.student],
    }
    return inputs, {name: Average(name, history.pass_mark, sigma_of(error)) for name, error in errors.items()}


def sigma_of(errors: Floats) -> float:
    return float(np.sqrt(((errors**2).sum() + PRIOR_MARKS * USUAL_SIGMA**2) / (len(errors) + PRIOR_MARKS)))
