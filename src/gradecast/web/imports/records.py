"""The school's records as pages read them: small tables from memory, and marks straight from their file."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import polars as pl

from gradecast.api.records import standing as find_standing
from gradecast.intake.holdings import Holdings
from gradecast.messages import InputError, Message
from gradecast.records.ordering import sort_rows
from gradecast.records.regulations import DEFAULT, example_regulation
from gradecast.records.scale import Scale
from gradecast.records.settings import Regulation, Settings, parse_toml
from gradecast.records.standing import Standing
from gradecast.records.transcript import (
    COURSE_DETAILS,
    MARKS,
    PROTECTED,
    SITTING,
    STUDENT_DETAILS,
    Transcript,
    failed,
)
from gradecast.web import store
from gradecast.web.accounts.names import shared_teachers
from gradecast.web.imports.models import Confirmation, Snapshot

CLASS = ("term", "course", "section", "teacher")
TEACHING = dict.fromkeys(("name", "course", "college"), pl.String)
# A sitting that makes its student a member of the class.
TAKING = (pl.col("attempt") != "resit") & ~pl.col("status").is_in(["void", "exempt", "withdrawn"])


@dataclass(frozen=True)
class Records:
    """`transcript` has the students and courses, and no marks. `obstacles` say why there is no `standing`.

    `terms` has a row for each term, and `classes` one for each section of a course in a term. `shared_teachers` has
    the courses under each name that may mean two teachers.
    """

    transcript: Transcript
    terms: pl.DataFrame
    classes: pl.DataFrame
    standing: Standing | None = None
    obstacles: tuple[Message, ...] = ()
    folder: str = ""
    shared_teachers: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=TEACHING))

    def sittings(self, *conditions: pl.Expr, term: str | None = None, **equal: str) -> pl.DataFrame:
        """Marks, and as `enrolled` the roster's rows that have none. One student's or term's are found quickly."""
        if not self.folder:
            return pl.DataFrame(schema=MARKS)
        rows = store.scan_table(self.folder, "sittings") if term is None else _of_term(self.folder, term).lazy()
        return rows.filter(True, *conditions, **equal).collect()

    @cached_property
    def last_finished(self) -> str:
        return max(self.terms.filter("finished")["term"], default="")


def records_of(snapshot: Snapshot) -> Records:
    return _load(snapshot.folder)


def holdings_of(snapshot: Snapshot) -> Holdings | None:
    return store.load(snapshot.folder, "holdings", Holdings) if snapshot.folder else None


def settings_of(snapshot: Snapshot) -> Settings:
    settings = _parsed(snapshot.settings_text)
    chosen = store.from_json(snapshot.regulation, Regulation)
    return replace(settings, regulation=chosen) if chosen else settings


def regulation_of(snapshot: Snapshot) -> Regulation:
    regulation = settings_of(snapshot).regulation or DEFAULT
    return example_regulation(regulation) if isinstance(regulation, str) else regulation


def confirmation_of(snapshot: Snapshot) -> Confirmation | None:
    """None if the regulation in force was never confirmed, or has been changed since."""
    latest = Confirmation.objects.select_related("by").order_by("pk").last()
    return latest if latest and latest.regulation == store.to_json(regulation_of(snapshot)) else None


def save_records(folder: str, holdings: Holdings, settings: Settings) -> None:
    transcript = holdings.transcript(settings)
    records = _save_sittings(folder, transcript, holdings.roster)
    try:
        standing = find_standing(transcript, config=settings).details
        records = replace(records, standing=replace(standing, transcript=records.transcript))
    except InputError as error:
        records = replace(records, obstacles=error.problems)
    store.save(folder, "holdings", holdings)
    store.save(folder, "records", records)


def _save_sittings(folder: str, transcript: Transcript, roster: pl.DataFrame) -> Records:
    """Gives the records without their standing."""
    marks, finished, bare = transcript.marks, transcript.finished_terms, without_marks(transcript)
    # Where the marks name no section or teacher, the roster may.
    listed = roster.unique(SITTING, keep="first").select(*SITTING, "section", "teacher")
    listed = marks.select(SITTING).join(listed, on=SITTING, how="left", maintain_order="left")
    marks = marks.select(pl.coalesce(name, listed[name]) if name in ("section", "teacher") else name for name in MARKS)
    # Whoever has no mark in a finished term's course, when others have, did not stay in it.
    marked = marks.select("term", "course").unique().filter(pl.col("term").is_in(finished))
    to_come = roster.join(marked, on=["term", "course"], how="anti")
    to_come = to_come.join(
        marks.filter(pl.col("term").is_in(to_come["term"].unique().implode())), on=SITTING, how="anti"
    )
    sittings = sort_rows(pl.concat([marks, to_come]), ["student"])
    store.save_table(folder, "sittings", sittings)
    classes = (
        sittings.lazy()
        .filter(TAKING)
        .group_by(CLASS)
        .agg(students=pl.col("student").n_unique(), fail_rate=failed(bare.scale).mean())
        .collect()
    )
    terms = (
        sittings.lazy()
        .group_by("term")
        .agg(
            students=pl.col("student").n_unique(),
            courses=pl.col("course").n_unique(),
            marks=(pl.col("status") != "enrolled").sum(),
            enrolled=(pl.col("status") == "enrolled").sum(),
            fail_rate=failed(bare.scale).mean(),
        )
        .collect()
    )
    bare = replace(bare, term_labels={term: bare.label(term) for term in terms["term"]})
    terms = terms.with_columns(finished=pl.col("term").is_in(finished)).sort("term")
    return Records(bare, terms, classes.sort(CLASS), shared_teachers=shared_teachers(_teaching(sittings, bare)))


def _teaching(sittings: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
    """Who teaches what for which college: the course's department, or else that of most of the class."""
    places = sittings.lazy().filter(TAKING, pl.col("teacher").is_not_null())
    places = places.join(transcript.students.lazy().select("student", "college"), on="student")
    counts = (
        places.group_by(*CLASS, "college")
        .len()
        .sort(pl.col("college").is_null(), -pl.col("len").cast(pl.Int64), "college")
    )
    classes = counts.unique(CLASS, keep="first")
    classes = classes.join(transcript.courses.lazy().select("course", "department"), on="course", how="left")
    return classes.select("teacher", "course", college=pl.coalesce("department", "college")).unique().collect()


def without_marks(transcript: Transcript) -> Transcript:
    return replace(transcript, marks=transcript.marks.clear())


@lru_cache(maxsize=2)
def _load(folder: str) -> Records:
    if folder:
        return replace(store.load(folder, "records", Records), folder=folder)

    def empty(*texts: str, **others: type[pl.DataType]) -> pl.DataFrame:
        return pl.DataFrame(schema={**dict.fromkeys(texts, pl.String), **others})

    students = empty("student", *STUDENT_DETAILS, *PROTECTED, present=pl.Boolean)
    transcript = Transcript(pl.DataFrame(schema=MARKS), students, empty("course", *COURSE_DETAILS), Scale(), {})
    return Records(
        transcript, empty("term", finished=pl.Boolean), empty(*CLASS, students=pl.UInt32, fail_rate=pl.Float64)
    )


@lru_cache(maxsize=3)
def _of_term(folder: str, term: str) -> pl.DataFrame:
    return store.scan_table(folder, "sittings").filter(term=term).collect()


@lru_cache(maxsize=2)
def _parsed(text: str) -> Settings:
    return parse_toml(text, "gradecast.toml", Settings) if text.strip() else Settings()
