"""The office's tables as they now stand: each plan comes from the latest revision that names it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import polars as pl

from gradecast.electives.advice import Curriculum, knowing_courses
from gradecast.records.plans import PlanKey, by_plan
from gradecast.records.transcript import Transcript
from gradecast.web import store
from gradecast.web.electives.models import OFFERED, TABLES, Revision

# The one plan that an offer list names.
WHOLE: PlanKey = (None, None)


@dataclass(frozen=True)
class InForce:
    """`revisions` are the numbers of those that still have a say."""

    curriculum: Curriculum
    revisions: list[int]

    def table(self, kind: str) -> pl.DataFrame:
        tables = (self.curriculum.matrix, self.curriculum.offers, self.curriculum.requirements)
        return tables[TABLES.index(kind)]

    @cached_property
    def matrices(self) -> dict[PlanKey, pl.DataFrame]:
        return by_plan(self.curriculum.matrix)

    @cached_property
    def courses(self) -> pl.DataFrame:
        """`course course_name credits`. The offer list's word comes before a matrix's."""
        named = (
            rows.select("course", "course_name", "credits") for rows in (self.curriculum.offers, self.curriculum.matrix)
        )
        return pl.concat(named).group_by("course").agg(pl.all().drop_nulls().first())

    def known(self, transcript: Transcript) -> Transcript:
        """With the names of the courses that never ran."""
        return knowing_courses(replace(transcript, students=transcript.students.clear()), self.courses)

    def terms_after(self, finished: str) -> list[str]:
        return [term for term in self.curriculum.offers["term"].drop_nulls().unique().sort() if term > finished]


def in_force() -> InForce:
    applied = Revision.objects.filter(state=Revision.State.APPLIED).order_by("at", "pk")
    owners = {
        (kind, (programme, year)): (number, folder)
        for number, kind, folder, plans in applied.values_list("pk", "kind", "folder", "plans")
        for programme, year in plans
    }
    return _joined(tuple(owners.items()))


def parts_of(rows: pl.DataFrame, kind: str) -> dict[PlanKey, pl.DataFrame]:
    """What a revision of this kind replaces one by one."""
    return {WHOLE: rows} if kind == OFFERED else by_plan(rows)


def rows_of(folder: str) -> pl.DataFrame:
    return store.scan_table(folder, "rows").collect()


@lru_cache(maxsize=2)
def _joined(owners: Iterable[tuple[tuple[str, PlanKey], tuple[int, str]]]) -> InForce:
    kinds = {folder: kind for (kind, _), (_, folder) in owners}
    read = {folder: parts_of(rows_of(folder), kind) for folder, kind in kinds.items()}
    tables = []
    for wanted in TABLES:
        parts = [read[folder][key] for (kind, key), (_, folder) in owners if kind == wanted and key in read[folder]]
        tables.append(pl.concat(parts).sort("programme", maintain_order=True) if parts else None)
    return InForce(Curriculum.of(*tables), sorted({number for _, (number, _) in owners}))
