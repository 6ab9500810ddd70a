"""The simulated university's outcome matrix, offer list and credit requirements."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gradecast.demo.curriculum import EVERYONE, catalogue, pick
from gradecast.demo.university import YEAR, University
from gradecast.messages import Language

NEW_CREDITS = 2
# Seats in a new elective, as a share of one year's intake.
NEW_SEATS = 0.5


@dataclass(frozen=True)
class ElectiveFiles:
    matrix: Path
    offered: Path
    requirements: Path

    @classmethod
    def inside(cls, folder: Path) -> "ElectiveFiles":
        return cls(*(folder / f"simulated-{name}.csv" for name in ("matrix", "offered", "requirements")))


def write_electives(university: University, folder: Path, lang: Language, seed: int = 0) -> ElectiveFiles:
    """The offer list covers both terms of the year ahead. The language changes the names, and nothing else."""
    words = {key: pick(pair, lang) for key, pair in (catalogue()["words"] | _words()["words"]).items()}
    files, courses = ElectiveFiles.inside(folder), _courses(university, lang)
    programmes = university.students.select("owner", "programme").unique().sort("owner")
    plans = pl.concat(
        [
            programmes.join(courses, on="owner"),
            programmes.drop("owner").join(courses.filter(owner=EVERYONE), how="cross"),
        ],
        how="diagonal",
    )
    supports = _supports(courses, np.random.default_rng(seed))
    first_year = int(university.students["cohort"][0])
    matrix = plans.join(supports, on="course").sort("programme", "course").with_columns(plan_year=first_year)
    intake = university.students.filter(cohort=YEAR).height
    offered = courses.filter(pl.col("season") > 0).join(programmes, on="owner", how="left").sort("season", "course")
    required = plans.filter(category="required").group_by("programme").agg(pl.col("credits").sum())
    needed = [required.with_columns(category=pl.lit("required"))]
    needed += [
        required.with_columns(credits=pl.lit(n, pl.Int64), category=pl.lit(name))
        for name, n in _words()["credits"].items()
    ]
    tables = {
        files.matrix: matrix.select(
            "programme", "plan_year", "course", "course_name", "category", "credits", *supports.columns[1:]
        ),
        files.offered: offered.select(
            pl.format(f"{YEAR}-{YEAR + 1}-{{}}", "season").alias("term"),
            *("course", "course_name", "category", "credits"),
            open_to="programme",
            prerequisites="after",
            seats=pl.when(pl.col("category") == "general_elective").then(round(NEW_SEATS * intake)),
        ),
        files.requirements: pl.concat(needed)
        .sort("programme", "category")
        .select("programme", "category", credits_required="credits"),
    }
    for path, table in tables.items():
        table = table.with_columns(pl.col("category").replace(words)).rename(words, strict=False)
        with path.open("wb") as file:
            if path == files.matrix:
                _outcome_row(table.columns, words["outcome"], lang).write_csv(
                    file, include_bom=True, include_header=False
                )
            table.write_csv(file, include_bom=path != files.matrix)
    return files


def _courses(university: University, lang: Language) -> pl.DataFrame:
    old = university.courses.select(
        "owner",
        "after",
        "credits",
        course="code",
        course_name="name",
        season=pl.col("stage") % 2 + 1,
        category=pl.col("elective").replace_strict({True: "major_elective", False: "required"}),
    )
    new = pl.DataFrame(
        [
            (EVERYONE, c.get("after"), NEW_CREDITS, c["code"], pick(c["name"], lang), c["term"], "general_elective")
            for c in _words()["new"]
        ],
        old.schema,
        orient="row",
    )
    return pl.concat([old, new])


def _supports(courses: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A programme's own courses serve its technical outcomes, and each of its electives two others as well."""
    words = _words()
    indicators = [f"{number}.{part}" for number in range(1, len(words["outcomes"]) + 1) for part in (1, 2)]
    technical, others = indicators[: 2 * words["technical"]], indicators[2 * words["technical"] :]
    others.remove(words["neglected"])
    stated, rows = {course["code"]: course["supports"] for course in words["new"]}, []
    for code, owner, category in courses.select("course", "owner", "category").iter_rows():
        if owner == EVERYONE:
            cells = stated.get(code) or words["common"][code[:2]]
        else:
            chosen = rng.choice(technical, 3, replace=False).tolist()
            chosen += rng.choice(others, 2, replace=False).tolist() * (category != "required")
            cells = dict(zip(chosen, rng.choice(list("HML"), len(chosen), p=[0.35, 0.4, 0.25]).tolist(), strict=True))
        rows.append({"course": code, **cells})
    return pl.DataFrame(rows, dict.fromkeys(["course", *indicators], pl.String))


def _outcome_row(headers: list[str], wording: str, lang: Language) -> pl.DataFrame:
    """Each outcome's name over its first indicator, as a merged cell is saved."""
    names = {f"{n}.1": wording.format(n, pick(name, lang)) for n, name in enumerate(_words()["outcomes"], 1)}
    return pl.DataFrame([[names.get(header) for header in headers]], dict.fromkeys(headers, pl.String), orient="row")


@cache
def _words() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("electives.toml").read_text(encoding="utf-8"))
