"""What outcome matrices, offer lists and credit requirements share: their words, courses and programmes."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import PurePath

import polars as pl

from gradecast.intake.cells import read_amounts, read_cohort, translate
from gradecast.intake.grid import ROW
from gradecast.intake.headers import Block, Column
from gradecast.intake.identifiers import codes_for_names, match_spelling, read_identifiers
from gradecast.intake.problems import Problems
from gradecast.intake.recoded import apply_merges
from gradecast.intake.roles import RoleFinder, rivals
from gradecast.intake.rows import fill_groups, split_rows
from gradecast.intake.vocabulary import Vocabulary, header_key, load_words, plain
from gradecast.messages import InputError, Message
from gradecast.records.plans import JOINT
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

WORDS = load_words("electives")
COURSE_KEYS = ("course", "course_name")
YEAR = re.compile(r"(?<!\d)((?:19|20)\d\d)(?!\d)")


class PlanVocabulary(Vocabulary):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.words, "electives")

    def roles_of(self, header: str) -> dict[str, int]:
        """A corner cell such as 课程\\指标点 heads the courses."""
        halves = [Vocabulary.roles_of(self, half) for half in re.split(r"\s*[\\/╲]\s*|\s+", plain(header))]
        corner = len(halves) == 2 and any(roles.keys() & {"outcome", "indicator"} for roles in halves)
        named = [roles for roles in halves if corner and roles.keys() & set(COURSE_KEYS)]
        return super().roles_of(header) or next(iter(named), {})


class PlanReader:
    """Reads one kind of table. With the `transcript`, courses and programmes are spelt as they are there."""

    def __init__(self, roles: Sequence[str], settings: Settings, transcript: Transcript | None) -> None:
        self.roles, self.settings, self.problems = roles, settings, Problems()
        self.vocabulary = PlanVocabulary(settings)
        self.finder = RoleFinder(roles, self.vocabulary, settings.columns)
        self.courses = transcript.courses if transcript else pl.DataFrame(schema=dict.fromkeys(COURSE_KEYS, pl.String))
        self.taken = transcript.marks["course"].unique() if transcript else self.courses["course"]
        self.programmes = transcript.students["programme"].drop_nulls().unique().sort().to_list() if transcript else []

    def records(
        self, block: Block, assigned: dict[str, list[Column]], key: str, unknown_too: bool = False
    ) -> pl.DataFrame:
        """The block's rows, with the grid's own columns and one for every role.

        A course with nothing beside it looks like a heading. It is a row if we know it; with `unknown_too`, also if
        it does not read like one.
        """
        rows = split_rows(block, assigned, [key], self.vocabulary, sparse=True)
        self.problems.add(*rivals(block, assigned), *rows.problems)
        records = rows.records
        if key in COURSE_KEYS:
            cell = pl.col(str(assigned[key][0].index))
            meant = cell.is_in(pl.concat([self.courses[name] for name in COURSE_KEYS]).implode())
            if unknown_too:
                heading = cell.str.contains(WORDS["heading"]) | cell.str.to_lowercase().is_in(
                    self.vocabulary.summary_rows
                )
                meant |= ~heading & (cell.str.contains("^[A-Z]+$") if key == "course" else True)
            notes = rows.skipped.filter(pl.col(ROW) > block.header_rows[-1], reason="note")
            alone = block.cells.join(notes, on=ROW, how="semi").filter(meant).with_columns(cell.alias(key))
            records = pl.concat([records, alone], how="diagonal").sort(ROW)
        records = records.with_columns(
            *(pl.lit(None, pl.String).alias(role) for role in self.roles if role not in assigned),
            block=len(self.problems.blocks),
        )
        self.problems.blocks.append((block.grid, {role: found[0].index for role, found in assigned.items()}))
        return records

    def grouped(self, records: pl.DataFrame, block: Block) -> pl.DataFrame:
        """Carry down a programme and year that stand once, in merged cells, a title or the name of the sheet."""
        if records.is_empty():
            return records
        records = fill_groups(fill_groups(records, "programme"), "cohort")
        titles = block.cells.filter(pl.col(ROW) < block.header_rows[0]).drop(ROW).rows()
        places = [*(" ".join(filter(None, row)) for row in titles), block.grid.sheet, PurePath(block.grid.file).stem]
        texts = [plain(place) for place in places if place]
        named = (max((p for p in self.programmes if plain(p) in text), key=len, default=None) for text in texts)
        years = (year for text in texts for year in re.findall(rf"{YEAR.pattern} ?(?:版|级|plan|catalog)", text))
        sheet_year = YEAR.findall(block.grid.sheet or "")
        found = {"programme": next(filter(None, named), None), "cohort": next(years, next(iter(sheet_year), None))}
        return records.with_columns(
            pl.lit(text, pl.String).alias(role) for role, text in found.items() if not records[role].count()
        )

    def described(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With `course`, `course_type`, `category` and `credits` read."""
        nameless = rows.filter(pl.all_horizontal(pl.col(COURSE_KEYS).is_null()))
        self.problems.cells(nameless, "course", "intake.blank_key", what=Message("role.course"))
        rows = rows.with_columns(course=pl.coalesce(COURSE_KEYS)).drop_nulls("course")
        return rows.with_columns(
            self.codes(read_identifiers(rows, "course", self.problems)),
            read_amounts(rows, "credits", self.vocabulary, self.problems),
            translate(
                rows["course_type"], lambda text: next(iter(self.vocabulary.course_types.find(text)), None), pl.String
            ),
            category=translate(
                rows["course_type"], lambda text: JOINT.join(dict.fromkeys(text.split(JOINT))), pl.String
            ),
        )

    def codes(self, courses: pl.Series) -> pl.Series:
        """Names become codes, and CS-101 becomes CS101 if that is how the transcript has it."""
        known = self.courses["course"]
        courses = apply_merges(
            match_spelling(codes_for_names(courses, self.courses), known), self.settings.courses.merge
        )
        return translate(courses, _Speller(known.to_list()).spell, pl.String)

    def programme(self, text: str) -> str | None:
        if plain(text) in (*WORDS["everyone"], *self.vocabulary.blanks):
            return None
        key, tidy = header_key(text).removesuffix("专业"), unicodedata.normalize("NFKC", text).rstrip(".。")
        return (
            text
            if text in self.programmes
            else next((p for p in self.programmes if header_key(p).removesuffix("专业") == key), tidy)
        )

    def planned(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With `programme` and `plan_year` read."""
        years = translate(rows["cohort"], _year, pl.Int32)
        stated = translate(rows["cohort"], lambda text: self.programme(text) is not None, pl.Boolean)
        self.problems.cells(rows.filter(stated & years.is_null()), "cohort", "electives.bad_year")
        return rows.with_columns(translate(rows["programme"], self.programme, pl.String), plan_year=years)

    def require_known(self, courses: pl.Series) -> None:
        """A table none of whose courses is in the transcript is the wrong table, or is coded another way."""
        ours = self.taken
        if len(ours) and not courses.is_in(ours.implode()).any():
            examples = {"theirs": _examples(courses), "ours": _examples(ours)}
            raise InputError(Message("electives.no_shared_courses", file=self.problems.blocks[0][0].file, **examples))


class _Speller:
    def __init__(self, known: Collection[str]) -> None:
        self.known, self.by_key = set(known), dict[str, list[str]]()
        for code in known:
            self.by_key.setdefault(header_key(code), []).append(code)

    def spell(self, code: str) -> str:
        alike = [] if code in self.known else self.by_key.get(header_key(code), [])
        return alike[0] if len(alike) == 1 else code


def _year(text: str) -> int | None:
    found = YEAR.search(plain(read_cohort(text)))
    return int(found[1]) if found else None


def _examples(courses: pl.Series) -> list[str]:
    different = courses.unique().sort()
    return different.gather_every(max(len(different) // 3, 1)).head(3).to_list()
