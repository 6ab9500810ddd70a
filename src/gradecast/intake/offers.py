"""The offer list (开课清单): what can be chosen, by whom, and after which courses."""

import re

import polars as pl

from gradecast.intake.cells import read_amounts, read_cohort, translate
from gradecast.intake.formats import Sources, read_grids
from gradecast.intake.grid import ROW
from gradecast.intake.headers import find_blocks
from gradecast.intake.plan_tables import COURSE_KEYS, WORDS, PlanReader
from gradecast.intake.prerequisites import PrerequisiteReader
from gradecast.intake.roles import missing
from gradecast.intake.rows import fill_groups
from gradecast.intake.sittings import SittingReader
from gradecast.intake.vocabulary import plain
from gradecast.messages import InputError, Message
from gradecast.records.plans import GROUPS, JOINT, OFFERS
from gradecast.records.settings import Settings
from gradecast.records.transcript import Transcript

ROLES = (
    *COURSE_KEYS,
    "term",
    "year",
    "programme",
    "cohort",
    "course_type",
    "credits",
    "prerequisites",
    "seats",
    "section",
    "teacher",
)
KEY = ("term", "course", "programme", "cohort")
# So few courses may all be new. More that match nothing in the marks must be coded another way.
MOST_ALL_NEW = 10
SEPARATORS = re.compile(r"[,;、，；/\n]")


def read_offers(sources: Sources, settings: Settings, transcript: Transcript | None = None) -> pl.DataFrame:
    """A frame that follows `OFFERS`, with a row for each term, course, programme and cohort."""
    reader, parts, lacking = PlanReader(ROLES, settings, transcript), [], []
    problems = reader.problems
    for grid in read_grids(sources, settings.encoding):
        for block in find_blocks(grid, reader.finder.recognise):
            assigned = reader.finder.assign(block)
            if key := next((role for role in COURSE_KEYS if role in assigned), None):
                parts.append(reader.records(block, assigned, key, unknown_too=True).select(ROW, "block", *ROLES))
            else:
                lacking.append(missing(block, "course"))
    if not any(part.height for part in parts):
        raise InputError(*lacking or [Message("intake.no_records", place=problems.blocks[0][0].place())])
    rows = reader.described(pl.concat(fill_groups(part, "term") for part in parts if part.height))
    rows = SittingReader(reader.vocabulary, problems).terms(rows)
    seats = read_amounts(
        rows.with_columns(translate(rows["seats"], _seats, pl.String)), "seats", reader.vocabulary, problems
    )
    problems.raise_any()
    if rows["course"].n_unique() > MOST_ALL_NEW:
        reader.require_known(rows["course"])
    rows = rows.with_columns(seats, prerequisites=_prerequisites(rows, reader))
    problems.raise_any()
    sections = _for_each(rows, reader).unique([*KEY, "section", "teacher", "seats", "prerequisites"])
    return (
        sections.sort("course_name", "category", "credits")
        .group_by(KEY)
        .agg(
            pl.col("course_name", "course_type", "category", "credits").drop_nulls().first(),
            seats=pl.when(pl.col("seats").null_count() == 0).then(pl.col("seats").sum()),
            prerequisites=pl.col("prerequisites").drop_nulls().unique().sort().str.join(GROUPS),
        )
        .with_columns(pl.col("prerequisites").replace("", None))
        .sort(KEY)
        .select(list(OFFERS))
    )


def _seats(text: str) -> str | None:
    """Seats are whole, so 1,500 and 1.500 can only be thousands. An overbooked course has none."""
    text = plain(text).removesuffix("人")
    return None if text in WORDS["no_limit"] else re.sub(r"(?<=\d)[.,](?=\d{3}$)", "", re.sub(r"^-\d+$", "0", text))


def _prerequisites(rows: pl.DataFrame, reader: PlanReader) -> pl.Series:
    # A prerequisite may be another course of this list.
    own = rows.select(COURSE_KEYS).unique().join(reader.courses, on="course", how="anti")
    reader.courses = pl.concat([reader.courses.select(COURSE_KEYS), own])
    parser = PrerequisiteReader({*reader.courses["course"], *reader.courses["course_name"].drop_nulls()})
    nothing = (*WORDS["no_prerequisite"], *reader.vocabulary.blanks)
    read = {
        text: [] if plain(text) in nothing else parser.read(text)
        for text in rows["prerequisites"].drop_nulls().unique()
    }
    unread = [text for text, groups in read.items() if groups is None]
    reader.problems.cells(
        rows.filter(pl.col("prerequisites").is_in(unread)), "prerequisites", "electives.bad_prerequisites"
    )
    named = pl.Series(
        sorted({name for groups in read.values() for group in groups or [] for name in group}), dtype=pl.String
    )
    codes = {name: [code] for name, code in zip(named, reader.codes(named), strict=True)}
    # A name that several codes share is met by any of them.
    namesakes = reader.courses.drop_nulls("course_name").group_by("course_name").agg("course")
    codes |= {name: shared for name, shared in namesakes.iter_rows() if codes.get(name) == [name]}

    def joined(text: str) -> str | None:
        groups = ({code for name in group for code in codes[name]} for group in read[text] or [])
        return GROUPS.join(sorted({JOINT.join(sorted(group)) for group in groups})) or None

    return translate(rows["prerequisites"], joined, pl.String)


def _for_each(rows: pl.DataFrame, reader: PlanReader) -> pl.DataFrame:
    """A row for each of the programmes and cohorts that a cell lists."""

    def programmes(text: str) -> list[str | None]:
        whole = reader.programme(text)
        return [whole] if whole in (None, *reader.programmes) else [reader.programme(part) for part in _parts(text)]

    def cohorts(text: str) -> list[str]:
        if reader.programme(text) is None:
            return []
        if span := re.fullmatch(r"(20\d\d)级? ?[-~至] ?(20\d\d)级?", plain(text)):
            return [str(year) for year in range(int(span[1]), int(span[2]) + 1)]
        return [read_cohort(part) for part in _parts(text)]

    for role, read in (("programme", programmes), ("cohort", cohorts)):
        texts = rows[role].drop_nulls().unique()
        listed = pl.DataFrame(
            [(text, one) for text in texts for one in read(text)], {role: pl.String, "one": pl.String}, orient="row"
        )
        rows = rows.join(listed, on=role, how="left").drop(role).rename({"one": role})
    return rows


def _parts(text: str) -> list[str]:
    return [part.strip() for part in SEPARATORS.split(text) if part.strip()]
