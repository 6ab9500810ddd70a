"""What is open to, and required of, the students of one programme and cohort: their track."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.electives.coverage import Plan
from gradecast.electives.takings import Flags, Takings, numbered
from gradecast.nets.arrays import Floats, Positions
from gradecast.records.plans import PLAN, PlanKey, plan_for, prerequisite_groups
from gradecast.records.transcript import Transcript

TRACK = ("programme", "cohort")


@dataclass(frozen=True)
class Menu:
    """Flags and ratings have a place for every course.

    A course in `guarded` needs one of the courses in the same row of `choices`, which is padded with its first.
    `named` courses are offered to this very cohort. `plan_courses` numbers the courses of `plan`.
    """

    programme: str | None
    cohort: str | None
    students: Positions
    open: Flags
    required: Flags
    named: Flags
    rating: Floats
    guarded: Positions
    choices: Positions
    plan: Plan | None
    plan_courses: Positions


def menus(
    transcript: Transcript,
    takings: Takings,
    students: pl.DataFrame,
    offers: pl.DataFrame,
    matrix: pl.DataFrame,
    plans: Mapping[PlanKey, Plan],
    rated: pl.DataFrame,
) -> Iterator[Menu]:
    """A menu for each track of `students`. A restriction binds only students whose programme or cohort is known."""
    count = len(takings.courses)

    def with_numbers(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(number=numbered(rows["course"], takings.courses))

    def by(
        rows: pl.DataFrame, key: tuple[str, ...], value: pl.Expr
    ) -> dict[tuple[object, ...], tuple[Positions, Floats]]:
        parts = with_numbers(rows.with_columns(value=value).drop_nulls("value")).partition_by(key, as_dict=True)
        return {name: (part["number"].to_numpy(), part["value"].to_numpy()) for name, part in parts.items()}

    is_required = pl.col("course_type").replace_strict({"required": True, "elective": False}, default=None)
    usual, by_programme = course_types(transcript)
    generally = np.zeros(count, bool)
    generally[numbered(usual["course"], takings.courses)] = usual["required"].to_numpy()
    as_taken = by(by_programme, ("programme",), pl.col("required"))
    as_planned = by(matrix.unique([*PLAN, "course"]), PLAN, is_required)
    ratings = by(rated, PLAN, pl.col("rating"))
    rating_keys = rated.select(PLAN).unique().rows()
    plan_courses = {key: numbered(plan.courses, takings.courses) for key, plan in plans.items()}

    offers = with_numbers(offers.filter(pl.col("seats").ne_missing(0)))
    course = offers["number"].to_numpy()
    for_programme, for_cohort = (_Restriction(offers[name]) for name in TRACK)
    stated = offers.select(is_required.cast(pl.Int8).fill_null(-1)).to_series().to_numpy()
    offer_of, choices = _prerequisites(offers, takings)
    nothing = (np.zeros(0, np.intp), np.zeros(0))

    tracks = students.with_columns(number=numbered(students["student"], takings.students)).group_by(TRACK).agg("number")
    for programme, cohort, members in tracks.sort(TRACK).iter_rows():
        applies = for_programme.admits(programme) & for_cohort.admits(cohort)
        key = plan_for(programme, cohort, plans)
        anyone, own = (
            applies & (stated >= 0) & flags for flags in (for_programme.none, for_programme.names(programme))
        )
        required, rating = generally.copy(), np.full(count, np.nan)
        # From the most general word on a course's type to the most particular.
        for courses, values in (
            (course[anyone], stated[anyone]),
            as_taken.get((programme,), nothing),
            as_planned.get(key or (), nothing),
            (course[own], stated[own]),
        ):
            required[courses] = values
        courses, values = ratings.get(plan_for(programme, cohort, rating_keys) or (), nothing)
        rating[courses] = values
        guards = applies[offer_of]
        yield Menu(
            programme,
            cohort,
            np.sort(members),
            np.bincount(course[applies], minlength=count) > 0,
            required,
            np.bincount(course[applies & for_cohort.names(cohort)], minlength=count) > 0,
            rating,
            course[offer_of[guards]],
            choices[guards],
            plans[key] if key else None,
            plan_courses[key] if key else nothing[0],
        )


def course_types(transcript: Transcript) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Whether each course was `required` of most who took it in its latest term: overall, and for each programme."""
    typed = transcript.marks.filter(pl.col("course_type").is_in(["required", "elective"]))
    typed = typed.select("student", "course", "term", "course_type").join(
        transcript.students.select("student", "programme"), on="student"
    )
    votes = typed.group_by("programme", "course", "term").agg(
        lead=(2 * (pl.col("course_type") == "required").cast(pl.Int64) - 1).sum()
    )
    votes = votes.filter(pl.col("term") == pl.col("term").max().over("programme", "course"))
    return (
        votes.group_by("course").agg(required=pl.col("lead").sum() > 0),
        votes.drop_nulls("programme").select("programme", "course", required=pl.col("lead") > 0),
    )


class _Restriction:
    """The programme, or the cohort, to which each row of the offer list is confined."""

    def __init__(self, values: pl.Series) -> None:
        self.none = values.is_null().to_numpy()
        names = values.fill_null("")
        self._numbers = {name: number for number, name in enumerate(names.unique().sort())}
        self._rows = numbered(names, names.unique().sort())

    def names(self, value: str | None) -> Flags:
        return np.asarray(self._rows == (self._numbers.get(value, -1) if value else -1))

    def admits(self, value: str | None) -> Flags:
        return np.asarray(self.none | self.names(value) | (value is None))


def _prerequisites(offers: pl.DataFrame, takings: Takings) -> tuple[Positions, Positions]:
    """For each group of prerequisites, its row of `offers` and its courses."""
    numbers = {code: number for number, code in enumerate(takings.courses)}
    groups = [(row, group) for row, text in enumerate(offers["prerequisites"]) for group in prerequisite_groups(text)]
    width = max((len(group) for _, group in groups), default=1)
    choices = [[numbers[code] for code in (group + group[:1] * width)[:width]] for _, group in groups]
    return np.array([row for row, _ in groups], np.intp), np.array(choices, np.intp).reshape(-1, width)
