"""The simulated university as the files that its registrar would export."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from gradecast.demo.curriculum import catalogue, pick
from gradecast.demo.university import PASS_MARK, YEAR, University
from gradecast.messages import Language

CLASS_SIZE = 30


@dataclass(frozen=True)
class DemoFiles:
    grades: Path
    roster: Path
    register: Path
    calendar: Path

    @classmethod
    def inside(cls, folder: Path) -> "DemoFiles":
        return cls(*(folder / f"simulated-{name}.csv" for name in ("grades", "roster", "register", "calendar")))


def write_exports(university: University, folder: Path, lang: Language) -> DemoFiles:
    words = {key: pick(pair, lang) for key, pair in catalogue()["words"].items()}
    students, files = register_table(university.students, lang), DemoFiles.inside(folder)
    sittings = _sittings(university, students)
    ahead = pl.col("term") == f"{YEAR}-{YEAR + 1}-1"
    tables = {
        files.grades: sittings.filter(~ahead),
        files.roster: sittings.filter(ahead).drop("grade"),
        files.register: students,
        files.calendar: sittings.select(pl.col("term").unique().sort()).with_columns(start=term_start()),
    }
    for path, table in tables.items():
        coded = {"course_type", "attempt", "grade", "status", "sex", "aid"} & set(table.columns)
        table.with_columns(pl.col(coded).replace(words)).rename(words, strict=False).write_csv(path, include_bom=True)
    return files


def term_start() -> pl.Expr:
    """The Monday on which a `term` starts."""
    year, spring = pl.col("term").str.head(4).cast(pl.Int32), pl.col("term").str.ends_with("2")
    return pl.when(spring).then(pl.date(year + 1, 2, 28)).otherwise(pl.date(year, 9, 7)).dt.truncate("1w")


def register_table(students: pl.DataFrame, lang: Language) -> pl.DataFrame:
    def padded(number: pl.Expr, width: int) -> pl.Expr:
        return number.cast(pl.String).str.zfill(width)

    year = padded(pl.col("cohort") % 100, 2)
    return students.select(
        student=padded(pl.col("owner") + 1, 3) + year + padded(pl.col("seat") + 1, 3),
        name="name",
        sex="sex",
        college="college",
        programme="programme",
        **{"class": pl.col("code") + year + padded(pl.col("seat") // CLASS_SIZE + 1, 2)},
        cohort="cohort",
        status="status",
        counsellor=pl.format(
            pick(["{}老师", "Counsellor {}"], lang),
            pl.col("name").str.extract(pick(["^(.)", r"^(\w+)"], lang)),
        )
        .first()
        .over("college", "cohort"),
        aid="aid",
    )


def _sittings(university: University, students: pl.DataFrame) -> pl.DataFrame:
    rows = university.sittings
    course = university.courses[rows["course"]]
    year, mark = pl.col("time") // 2, pl.col("mark").cast(pl.Int64)
    level = pl.format("level_{}", ((mark - PASS_MARK) // 10 + 1).clip(0, 4))
    result = pl.when(mark >= PASS_MARK).then(pl.lit("pass")).otherwise(pl.lit("fail"))
    grade = pl.when(course["marking"] == "pass").then(result).when(course["marking"] == "levels").then(level)
    return rows.select(
        term=pl.format("{}-{}-{}", year, year + 1, pl.col("time") % 2 + 1),
        student=students["student"].gather(rows["student"]),
        name=students["name"].gather(rows["student"]),
        course=course["code"],
        course_name=course["name"],
        course_type=course["elective"].replace_strict({True: "elective", False: "required"}),
        credits=course["credits"],
        section=pl.format("{}-{}", course["code"], pl.col("section") + 1),
        teacher="teacher",
        grade=pl.coalesce("flag", grade.otherwise(mark.cast(pl.String))),
        attempt="attempt",
    )
