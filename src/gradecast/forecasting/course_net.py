"""The published method for one course: Apriori picks related courses, and a GA-started net learns from them."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.forecasting.baselines import sigma_of
from gradecast.forecasting.related_courses import find_related
from gradecast.nets import Examples, Fit, Recipe
from gradecast.nets.arrays import Floats
from gradecast.records.transcript import Transcript

RELATED_COURSES = 5
# The study's start and goal. Regularisation guards a small class; the study's 500 epochs would only overfit it.
RECIPE = Recipe((8,), trainer="trainbr", start="ga", epochs=50, goal=0.001)
FEWEST_EXAMPLES = 30
# A related course is of use only if this share of the coming class has a mark in it.
LEAST_TAKEN = 0.5


@dataclass(frozen=True)
class CourseNet:
    """`rules` has every related course, the share of the roster who have `taken` it, and whether it was `chosen`.

    `sample` has the `student`, a mark in each chosen course, and the `grade` of each example. `sigma` is in marks.
    """

    rules: pl.DataFrame
    sample: pl.DataFrame
    fit: Fit
    sigma: float

    @property
    def related(self) -> list[str]:
        return self.rules.filter("chosen")["course"].to_list()

    @property
    def known(self) -> Floats:
        return marks_of(self.sample)

    def inputs(self, marks: Floats) -> Floats:
        return fill_gaps(marks, self.known)

    def predict(self, inputs: Floats) -> Floats:
        return self.fit.predictor.predict(inputs)[:, 0]


def clean(earlier: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each student's first mark in each course of their major, and the rows that each step dropped and left."""
    steps = {
        "enrolments": pl.lit(True),
        "no_mark": pl.col("grade").is_not_null(),
        "outside_major": pl.col("course_type").ne_missing("minor"),
        "retakes": pl.col("term") == pl.col("term").min().over("student", "course"),
    }
    counts = []
    for step, keep in steps.items():
        before, earlier = earlier.height, earlier.filter(keep)
        counts.append((step, before - earlier.height, earlier.height))
    marks = earlier.select("student", "course", "term", "grade")
    return marks, pl.DataFrame(counts, ["step", "dropped", "left"], orient="row")


def fit_course_net(
    transcript: Transcript, marks: pl.DataFrame, course: str, roster: pl.Series, seed: int
) -> CourseNet | None:
    """From cleaned `marks`, for the students of `roster`. None without related courses or enough examples."""
    answers = marks.filter(course=course).sort("student")
    if answers.height < FEWEST_EXAMPLES:
        return None
    before = marks_before(marks, course)
    rules = find_related(transcript, pl.concat([before, answers]), course, top=before.height).courses
    theirs = marks.filter(pl.col("student").is_in(roster.implode()))
    taken = theirs.group_by("course").agg(taken=pl.len() / max(theirs["student"].n_unique(), 1))
    useful = pl.col("taken") >= LEAST_TAKEN
    rules = rules.join(taken, on="course", how="left", maintain_order="left").with_columns(pl.col("taken").fill_null(0))
    rules = rules.with_columns(chosen=useful & (useful.cum_sum() <= RELATED_COURSES))
    if not rules["chosen"].any():
        return None
    sample = side_by_side(answers["student"], before, rules.filter("chosen")["course"].to_list())
    sample = sample.with_columns(answers["grade"]).filter(has_enough(marks_of(sample)))
    if sample.height < FEWEST_EXAMPLES or not all(column.count() for column in sample):
        return None
    known, span = marks_of(sample), transcript.scale.span
    examples = Examples(fill_gaps(known, known), sample.select("grade").to_numpy())
    fit = RECIPE.fit(examples, seed=seed)
    errors = (fit.predictor.predict(examples.inputs) - examples.targets)[:, 0]
    # Akaike's allowance for judging a fit on its own rows, counting a weight for each input.
    optimism = math.sqrt((len(errors) + known.shape[1] + 1) / (len(errors) - known.shape[1] - 1))
    return CourseNet(rules, sample, fit, sigma_of(errors * optimism / span) * span)


def marks_before(marks: pl.DataFrame, course: str) -> pl.DataFrame:
    """What the students of `course` had earned when they began it."""
    began = marks.filter(course=course).select("student", began="term")
    return marks.join(began, on="student").filter(pl.col("term") < pl.col("began")).drop("began")


def side_by_side(students: pl.Series, marks: pl.DataFrame, courses: list[str]) -> pl.DataFrame:
    """`student`, then `mark_1`, `mark_2`… in these courses."""
    table = students.to_frame("student")
    for number, course in enumerate(courses, 1):
        own = marks.filter(course=course).select("student", pl.col("grade").alias(f"mark_{number}"))
        table = table.join(own, on="student", how="left", maintain_order="left")
    return table


def marks_of(table: pl.DataFrame) -> Floats:
    """NaN where a student has none."""
    return table.select(pl.col(r"^mark_\d$")).to_numpy()


def has_enough(marks: Floats) -> np.typing.NDArray[np.bool_]:
    """Whether each student has a mark in at least half of the related courses."""
    return np.asarray(2 * np.isfinite(marks).sum(axis=1) >= marks.shape[1])


def fill_gaps(marks: Floats, known: Floats) -> Floats:
    """A missing mark is the course's mean plus the student's lead in the others. All stay within the `known`."""
    means = np.nanmean(known, axis=0)
    filled = np.where(np.isnan(marks), means + np.nanmean(marks - means, axis=1, keepdims=True), marks)
    return np.asarray(filled.clip(np.nanmin(known, axis=0), np.nanmax(known, axis=0)))
