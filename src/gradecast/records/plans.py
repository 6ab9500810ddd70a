"""What a programme's plan says: its outcome matrix, its credits by category, and the courses on offer.

A null `programme` holds for every programme, and a null `plan_year` or `cohort` for every year of entry.
"""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

import polars as pl

PLAN = ("programme", "plan_year")
PlanKey = tuple[str | None, int | None]
# `category` holds a course's labels as its file words them, with JOINT between.
JOINT = " | "
_COURSE: dict[str, Any] = {
    "course": pl.String,
    "course_name": pl.String,
    "course_type": pl.String,
    "category": pl.String,
    "credits": pl.Float64,
}
# A row per course and indicator, zeros included. An outcome without indicators is its own. `support` is 0 to 1.
MATRIX: dict[str, Any] = {
    "programme": pl.String,
    "plan_year": pl.Int32,
    **_COURSE,
    "outcome": pl.String,
    "outcome_name": pl.String,
    "indicator": pl.String,
    "support": pl.Float64,
}
# `prerequisites` is `A | B; C`: groups of course codes, of each of which one is needed.
GROUPS = "; "
OFFERS: dict[str, Any] = {
    "term": pl.String,
    "programme": pl.String,
    "cohort": pl.String,
    **_COURSE,
    "seats": pl.Float64,
    "prerequisites": pl.String,
}
REQUIREMENTS: dict[str, Any] = {
    "programme": pl.String,
    "plan_year": pl.Int32,
    "category": pl.String,
    "credits": pl.Float64,
}
# The only labels that every elective, or every required course, answers to. 限选 is an elective of one kind.
_PLAIN_TYPES = {"选修": "elective", "必修": "required", "optional": "elective", "compulsory": "required"}


def by_plan(rows: pl.DataFrame) -> dict[PlanKey, pl.DataFrame]:
    return {(programme, year): part for (programme, year), part in rows.partition_by(PLAN, as_dict=True).items()}


def plan_for(programme: str | None, cohort: str | None, plans: Collection[PlanKey]) -> PlanKey | None:
    """The programme's latest plan from no later than the year of entry; else its undated one; else its first."""
    own = [plan for plan in plans if plan[0] == programme] or [plan for plan in plans if plan[0] is None]
    own.sort(key=lambda plan: plan[1] or 0)
    year = int(cohort[:4]) if cohort and cohort[:4].isdecimal() else None
    begun = [plan for plan in own if year is None or (plan[1] or 0) <= year]
    return begun[-1] if begun else next(iter(own), None)


def prerequisite_groups(text: str | None) -> list[list[str]]:
    return [group.split(JOINT) for group in text.split(GROUPS)] if text else []


def all_prerequisites(offers: pl.DataFrame) -> set[str]:
    return {code for text in offers["prerequisites"].unique() for group in prerequisite_groups(text) for code in group}


def labels(category: str | None) -> frozenset[str]:
    """A category's labels, in which 专业选修课 is 专业选修 and Electives is elective."""
    parts = unicodedata.normalize("NFKC", category or "").casefold().split(JOINT)
    bare = (re.sub(r"\s|(?:课程?|courses?|s)$", "", part) for part in parts)
    return frozenset(_PLAIN_TYPES.get(part, part) for part in bare if part)


def in_order(label: str) -> tuple[tuple[int, str], ...]:
    """A key that sorts 2.1 before 10.1."""
    return tuple((int(digits or 0), rest) for digits, rest in re.findall(r"(\d{1,9})|(\D+)", label))
