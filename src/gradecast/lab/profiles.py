"""A learner's profile from end to end: indicators, traits, feedback, and the networks that ratings or marks allow."""

from dataclasses import dataclass

import polars as pl

from gradecast.behaviour.habits import HABITS, find_habits
from gradecast.behaviour.indicators import INDICATORS, find_indicators
from gradecast.behaviour.term_so_far import UNNAMED, TermSoFar
from gradecast.behaviour.traits import FEWEST_CLASSMATES, TRAITS, against_classmates, talking_points, trait_indices
from gradecast.lab.learned_traits import FEWEST_EXAMPLES, LearnedTraits, learn_from, learn_traits
from gradecast.lab.training import Training
from gradecast.messages import InputError, Message, Progress
from gradecast.records.transcript import SITTING

FINAL = "final"


@dataclass(frozen=True)
class Profiles:
    """`rows` has a `row` for each student and course, with `name`, `section`, the `favourite` kind of material, and
    those of `INDICATORS`, `TRAITS`, `HABITS` and `final` that anyone has. A trait is a place in the class, 0 to 100.

    `comparisons` and `points` are as in `behaviour.traits`. `habits` has a row per student and term.
    `marks_model` is the network from indicators to marks, tested beside its baselines.
    """

    week: int | None
    rows: pl.DataFrame
    comparisons: pl.DataFrame
    points: pl.DataFrame
    habits: pl.DataFrame
    unmatched: pl.DataFrame
    learned: LearnedTraits | None
    marks_model: Training | None
    notes: tuple[Message, ...]


@dataclass(frozen=True)
class Answers:
    """What is known of the students from elsewhere. Each frame has `student`, and `course` or `term` if it says.

    `ratings` has a column for each rated trait. `marks` has `final`, which a network is to learn if `model_marks`.
    """

    ratings: pl.DataFrame | None = None
    marks: pl.DataFrame | None = None
    model_marks: bool = False


def make_profiles(
    term: TermSoFar, week: int | None, months: float | None, answers: Answers, seed: int, progress: Progress
) -> Profiles:
    progress(Message("behaviour.stage_indicators"), 0, 1)
    indicators = find_indicators(term.records, term.classes)
    traits, learned, model = trait_indices(indicators), None, None
    habits, notes = find_habits(term, months)
    if answers.ratings is not None:
        learned = learn_traits(indicators, traits, _aligned(answers.ratings, indicators), seed, progress)
        traits = learned.traits
    rows = indicators.join(traits, on="row", maintain_order="left")
    for of_the_term in (habits, term.students):
        rows = rows.join(of_the_term, on=["student", "term"], how="left", maintain_order="left")
    if answers.marks is not None:
        marks = _aligned(answers.marks, rows)[FINAL]
        rows, habits = rows.with_columns(marks), habits.hstack(_aligned(answers.marks, habits))
        model = learn_from(indicators, marks, seed, progress) if answers.model_marks else None
        if answers.model_marks and model is None:
            notes.append(Message("behaviour.no_model", count=marks.count(), least=FEWEST_EXAMPLES))

    rows = _filled(rows.drop("class", "size", "namesake"))
    if not set(rows.columns) & {*INDICATORS, *HABITS}:
        raise InputError(Message("behaviour.nothing_observed"), *term.notes, *notes)
    if lacking := [Message(f"value.trait_{trait}") for trait in TRAITS if trait not in rows.columns]:
        notes.append(Message("behaviour.traits_left_out", traits=lacking, least=FEWEST_CLASSMATES))
    comparisons = against_classmates(indicators)
    habits = _filled(habits.filter(pl.any_horizontal(pl.col(HABITS).is_not_null())))
    points = talking_points(traits, comparisons)
    return Profiles(week, rows, comparisons, points, habits, term.unmatched, learned, model, (*term.notes, *notes))


def _aligned(answers: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """The answers' figures for each of `rows`: their mean, where a student has several."""
    keys = [key for key in SITTING if key in answers.columns and key in rows.columns and (rows[key] != UNNAMED).any()]
    means = answers.sort(pl.all()).group_by(keys).agg(pl.exclude(SITTING).mean().round(4))
    return rows.select(keys).join(means, on=keys, how="left", maintain_order="left").drop(keys)


def _filled(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the columns that are empty, but always with the student."""
    rows = rows.with_columns(pl.col(name).replace(UNNAMED, None) for name in ("course", "term") if name in rows.columns)
    return rows.select(column.name for column in rows if column.count() or column.name == "student")
