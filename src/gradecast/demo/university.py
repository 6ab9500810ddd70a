"""Years of simulated study. The noise is set so that marks are about as hard to forecast as real ones."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.demo.curriculum import EVERYONE, STAGES, course_table, people, programme_table
from gradecast.messages import Language
from gradecast.nets.arrays import Floats
from gradecast.nets.transfers import logistic

# The academic year whose first term is to be forecast.
YEAR = 2026
PASS_MARK = 60
SECTION_SIZE = 60
DECLINING_SHARE, RETAKING_SHARE, ELECTIVE_SHARE = 0.06, 0.85, 0.7
# One course is marked this much lower since last year.
HARDER_BY = 17


@dataclass(frozen=True)
class Size:
    programmes: int = 6
    students_per_intake: int = 60
    cohorts: int = 7


@dataclass(frozen=True)
class University:
    """`sittings` has `student` and `course` as row numbers of the other two tables. The last term has no results."""

    students: pl.DataFrame
    courses: pl.DataFrame
    sittings: pl.DataFrame


def simulate(size: Size, lang: Language, seed: int) -> University:
    """The language changes the names, and nothing else."""
    rng = np.random.default_rng(seed)
    programmes = programme_table(size.programmes, lang)
    courses = course_table(programmes, lang, rng)
    grid = np.indices((size.cohorts, size.programmes, size.students_per_intake)).reshape(3, -1)
    count = grid.shape[1]
    students = pl.DataFrame(
        {
            "cohort": YEAR + 1 - size.cohorts + grid[0],
            "owner": grid[1],
            "seat": grid[2],
            "name": people(count, lang, rng),
            "sex": rng.choice(["female", "male"], count),
            "aid": rng.choice(["yes", "no"], count, p=[0.2, 0.8]),
        }
    ).hstack(programmes.drop("topics")[grid[1]])
    campus = _Campus(students, courses, rng)
    sittings = pl.concat(
        part for time in range(2 * (YEAR + 1 - size.cohorts), 2 * YEAR + 1) for part in campus.term(time)
    )
    teachers = pl.Series(people(campus.teachers.size, lang, rng))
    status = np.select(
        [campus.left, students["cohort"].to_numpy() <= YEAR - STAGES // 2, rng.random(count) < 0.005],
        ["left", "graduated", "on_leave"],
        "active",
    )
    return University(
        students.with_columns(status=status),
        courses,
        sittings.with_columns(teacher=teachers.gather(sittings["teacher"])),
    )


class _Campus:
    """The hidden state of students and courses, a term at a time. `time` is twice the year, plus one in spring."""

    def __init__(self, students: pl.DataFrame, courses: pl.DataFrame, rng: np.random.Generator) -> None:
        self.rng, count = rng, students.height
        self.entry, self.owner = 2 * students["cohort"].to_numpy(), students["owner"].to_numpy()
        self.courses = {
            name: courses[name].to_numpy() for name in ("stage", "level", "elective", "turns_hard", "marking")
        }
        self.by_owner = courses.with_row_index("course").select(pl.col("course").cast(pl.Int64), "owner", "stage")
        numbers = {code: number for number, code in enumerate(courses["code"])}
        self.after = np.array([numbers.get(code, -1) for code in courses["after"]])
        self.subject = courses["code"].str.head(2).rank("dense").to_numpy().astype(np.intp)
        # Hard courses separate students more sharply than easy ones.
        self.slope = np.clip(8.3 + 0.3 * (77 - self.courses["level"]), 3, 11)
        self.teachers = rng.normal(0, 2.2, (courses.height, 3))
        self.drift = np.zeros(courses.height)
        self.ability = rng.normal(0, 0.8, count)
        self.aptitude = rng.normal(0, 0.3, (count, self.subject.max() + 1))
        self.form = rng.normal(0, 0.45, count)
        self.declines_from = np.where(rng.random(count) < DECLINING_SHARE, rng.integers(2, 6, count), STAGES)
        self.left = np.zeros(count, bool)
        self.debts = np.zeros((0, 2), np.intp)
        # How each course went against expectation, which carries over into the one that builds on it.
        self.surprise = pl.DataFrame(schema={"student": pl.Int64, "after": pl.Int64, "surprise": pl.Float64})

    def term(self, time: int) -> list[pl.DataFrame]:
        rng = self.rng
        self.form = 0.7 * self.form + rng.normal(0, 0.32, len(self.form))
        self.drift = 0.8 * self.drift + rng.normal(0, 1.5, len(self.drift))
        rows = self._enrol(time)
        if time == 2 * YEAR:
            return [rows.with_columns(mark=pl.lit(None, pl.Float64), flag=pl.lit(None, pl.String))]
        student, course = rows["student"].to_numpy(), rows["course"].to_numpy()
        strength = self._strength(student, course, time)
        marks = self._marks(rows, strength, time)
        luck = rng.random(len(marks))
        absent, deferred = luck < 0.12 * logistic(-2.2 * strength - 4), luck > 0.997
        flags = pl.Series(np.select([absent, deferred], ["absent", "deferred"], "")).replace("", None)
        failed = (marks < PASS_MARK) | absent | deferred

        # Resits are sat when the next term starts, so the last finished term has none yet.
        resitting = failed & ~absent & (self.courses["marking"][course] == "marks") & (time < 2 * YEAR - 1)
        resit_marks = np.clip(0.4 * marks + 39 + 3 * strength + rng.normal(0, 9, len(marks)), 0, 85).round()
        owing = failed & ~(resitting & (resit_marks >= PASS_MARK)) & ~self.courses["elective"][course]
        self.debts = np.vstack([self.debts, np.c_[student, course][owing]])
        owed = np.bincount(self.debts[:, 0], minlength=len(self.left))
        self.left |= (time - self.entry < STAGES - 1) & (rng.random(len(owed)) < 0.025 * np.maximum(owed - 6, 0))
        resits = rows.with_columns(attempt=pl.lit("resit"), mark=resit_marks, flag=pl.lit(None, pl.String))
        return [rows.with_columns(mark=marks, flag=flags), resits.filter(resitting)]

    def _enrol(self, time: int) -> pl.DataFrame:
        stage = time - self.entry
        present = (stage >= 0) & (stage < STAGES) & ~self.left
        here = pl.DataFrame({"student": np.flatnonzero(present), "stage": stage[present], "owner": self.owner[present]})
        plans = [
            people.join(self.by_owner, on=["owner", "stage"], maintain_order="left_right").select("student", "course")
            for people in (here, here.with_columns(owner=pl.lit(EVERYONE, pl.Int64)))
        ]
        planned = pl.concat(plans).to_numpy()
        planned = planned[~self.courses["elective"][planned[:, 1]] | (self.rng.random(len(planned)) < ELECTIVE_SHARE)]
        offered = (self.courses["stage"][self.debts[:, 1]] % 2 == time % 2) & present[self.debts[:, 0]]
        retaken = offered & (self.rng.random(len(offered)) < RETAKING_SHARE)
        pairs = np.vstack([planned, self.debts[retaken]])
        self.debts = self.debts[~retaken]
        attempts = np.where(np.arange(len(pairs)) < len(planned), "first", "retake")
        rows = pl.DataFrame({"student": pairs[:, 0], "course": pairs[:, 1], "attempt": attempts}).sort(
            "course", "student"
        )
        sections = (pl.len() / SECTION_SIZE).round().clip(1).cast(pl.Int64)
        rows = rows.with_columns(
            time=pl.lit(time), section=(pl.int_range(pl.len()) * sections // pl.len()).over("course")
        )
        turn = self.rng.integers(0, 3, len(self.drift))[rows["course"].to_numpy()]
        return rows.with_columns(teacher=pl.col("course") * 3 + (pl.col("section") + turn) % 3)

    def _strength(self, student: np.typing.NDArray[np.intp], course: np.typing.NDArray[np.intp], time: int) -> Floats:
        decline = 0.55 * np.clip(time - self.entry - self.declines_from + 1, 0, 3)
        strength: Floats = (self.ability + self.form - decline)[student] + self.aptitude[student, self.subject[course]]
        return strength

    def _marks(self, rows: pl.DataFrame, strength: Floats, time: int) -> Floats:
        rng, course = self.rng, rows["course"].to_numpy()
        builds_on = rows.select("student", after=self.after[course])
        carried = builds_on.join(self.surprise, on=["student", "after"], how="left", maintain_order="left")
        surprise = 0.3 * carried["surprise"].fill_null(0).to_numpy() + rng.normal(0, 1.1 * self.slope[course])
        # Now and then a student gives a course up, and the weaker they are the likelier that is.
        collapse = (rng.random(len(course)) < logistic(-1.4 * strength - 3.9)) * rng.uniform(10, 45, len(course))
        offering = (
            self.drift
            + rng.normal(0, 1.8, len(self.drift))
            - HARDER_BY * self.courses["turns_hard"] * (time >= 2 * YEAR - 2)
        )
        marks = (self.courses["level"] + 2 + offering)[course] + self.teachers.ravel()[rows["teacher"].to_numpy()]
        marks = (
            marks + self.slope[course] * strength + surprise - collapse + 4 * (rows["attempt"] == "retake").to_numpy()
        )
        latest = rows.select("student", after="course", surprise=surprise)
        self.surprise = pl.concat([self.surprise, latest]).unique(["student", "after"], keep="last")
        # Marks bunch up near the top, and teachers often lift a near miss to a pass.
        marks = np.where(marks > 85, 100 - 15 * np.exp((85 - np.maximum(marks, 85)) / 15), np.maximum(marks, 0)).round()
        return np.where((marks >= 57) & (marks < PASS_MARK) & (rng.random(len(marks)) < 0.6), PASS_MARK, marks)
