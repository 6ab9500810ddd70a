"""A job's coursework and activity files: read, dated and matched to its transcript."""

from dataclasses import dataclass, replace

import polars as pl

from gradecast.api.options import Context
from gradecast.api.sources import Loaded
from gradecast.behaviour.classes import dropped_by
from gradecast.behaviour.progress import EFFORT
from gradecast.forecasting.history import enrolments
from gradecast.forecasting.pooled import POOLED
from gradecast.forecasting.roster import Roster, choose_term, find_roster
from gradecast.forecasting.week_replay import Evidence
from gradecast.intake.calendar import read_calendar
from gradecast.intake.formats import Sources, source_files
from gradecast.intake.identifiers import match_spelling
from gradecast.intake.in_term import Binding, Uploads, read_in_term, uploads_of
from gradecast.intake.in_term.matching import match_students
from gradecast.messages import InputError, Message
from gradecast.records.in_term import DAYS, InTerm, place_in_terms
from gradecast.records.transcript import MARKS, SITTING, Transcript

LAST_WEEK = 52
YEARS = range(1990, 2100)


@dataclass(frozen=True)
class TermFiles:
    """`read` holds records that were read earlier, in place of `uploads`."""

    uploads: Uploads
    read: InTerm | None
    calendar: Sources | None
    week: int | None
    year: int | None

    @classmethod
    def of(
        cls,
        coursework: Uploads | InTerm | None,
        activity: Uploads | None,
        calendar: Sources | None,
        week: int | None,
        year: int | None,
        method: str,
    ) -> "TermFiles | None":
        """None for a job that has no such files."""
        given = [files for files in (coursework, activity) if files is not None and not isinstance(files, InTerm)]
        uploads = [upload for files in given for upload in uploads_of(files)]
        read = coursework if isinstance(coursework, InTerm) else None
        if not uploads and read is None:
            if week is not None:
                raise InputError(Message("in_term.needs_files"))
            return None
        if uploads and read is not None:
            raise TypeError("records that are already read hold the activity too")
        if method != POOLED:
            raise InputError(Message("in_term.pooled_only"))
        if week is not None and not 1 <= week <= LAST_WEEK:
            raise InputError(Message("in_term.bad_week", last=LAST_WEEK))
        if year is not None and year not in YEARS:
            raise InputError(Message("in_term.bad_year"))
        return cls(uploads, read, calendar, week, year)

    def as_roster(self, context: Context, term: str | None, course: str | None) -> tuple["TermFiles", pl.DataFrame]:
        """For a job with no marks: the files, read, and their people as a transcript without results."""
        settings, records = context.settings, self.read
        if records is None:
            calendar = None if self.calendar is None else read_calendar(self.calendar, settings)
            paths = [path for upload in uploads_of(self.uploads) for path in source_files(upload.sources)]
            fallback = Binding(course or (paths[0].stem if len(paths) == 1 else None), term, year=self.year)
            records = read_in_term(self.uploads, settings, fallback, calendar)
        people = records.people.drop_nulls(["course", "term"])
        if people.is_empty():
            code = "in_term.no_course" if records.people["term"].count() else "in_term.no_term"
            raise InputError(Message(code, files=records.people["file"].unique().sort().head(3).to_list()))
        roster = people.group_by(SITTING).agg(pl.col("name", "section").min())
        return replace(self, read=records), roster.with_columns(status=pl.lit("enrolled"), grade=None)

    def for_forecast(
        self, loaded: Loaded, given: pl.DataFrame | None, term: str | None, course: str | None, week: int
    ) -> tuple[Loaded, Roster, Evidence]:
        """A file that names no term is of the term forecast, and one that names no course is of `course`."""
        transcript = loaded.transcript
        if transcript.finished_terms and term != transcript.terms[0]:
            term = choose_term(transcript, term, given)
        term = term or transcript.terms[-1]
        loaded, records = self._read(loaded, Binding(course, term, year=self.year))
        people = records.people.filter(term=term)
        if people.is_empty():
            terms = [transcript.label(name) for name in records.people["term"].drop_nulls().unique().sort()]
            raise InputError(Message("in_term.other_terms", term=transcript.label(term), terms=terms or ["-"]))

        if given is None and transcript.marks.filter(term=term).is_empty():
            # Who is in a class's own files is surer than any guess from earlier cohorts.
            taking = people.filter(~pl.col("by_name")).drop_nulls("course")
            taking = taking.with_columns(match_spelling(taking["student"], transcript.students["student"]))
            if taking.height:
                loaded = replace(loaded, transcript=_knowing(transcript, taking))
                marks = pl.concat([pl.DataFrame(schema=MARKS), taking.select(*SITTING, "section")], how="diagonal")
                given = marks.with_columns(
                    attempt=pl.lit("first", MARKS["attempt"]), status=pl.lit("enrolled", MARKS["status"])
                )
                roster = replace(find_roster(loaded.transcript, term, given.sort(pl.all())), source="uploads", notes=())
                return self._matched(loaded, roster, records, week)
        return self._matched(loaded, find_roster(transcript, term, given), records, week)

    def for_backtest(self, loaded: Loaded, week: int) -> tuple[Loaded, Evidence]:
        loaded, records = self._read(loaded, Binding(year=self.year))
        return _evidence(loaded, records, enrolments(loaded.transcript), week, None)

    def _matched(self, loaded: Loaded, roster: Roster, records: InTerm, week: int) -> tuple[Loaded, Roster, Evidence]:
        open_term = None if roster.term in loaded.transcript.finished_terms else roster.term
        loaded, evidence = _evidence(loaded, records, roster.rows, week, open_term)
        if evidence.records.people.filter(term=roster.term).is_empty():
            strangers = evidence.unmatched.filter(term=roster.term)
            courses = strangers.drop_nulls("course").join(roster.rows.filter(term=roster.term), on="course", how="anti")
            if courses.height == strangers.height:
                names, label = courses["course"].unique().sort().to_list(), loaded.transcript.label(roster.term)
                raise InputError(Message("in_term.unknown_course", courses=names[:5], term=label))
            theirs = strangers.select(pl.coalesce("student", "name")).to_series().head(3).to_list()
            ours = roster.rows.filter(term=roster.term)["student"].unique().sort().head(3).to_list()
            raise InputError(Message("intake.no_shared_students", file=strangers["file"][0], theirs=theirs, ours=ours))
        gone = dropped_by(evidence.records.people.filter(term=roster.term), week, open_term)
        has_gone = pl.struct(SITTING).is_in(gone.select(pl.struct(SITTING)).to_series().implode())
        status = pl.when(has_gone).then(pl.lit("withdrawn", MARKS["status"])).otherwise("status")
        return loaded, replace(roster, rows=roster.rows.with_columns(status=status)), evidence

    def _read(self, loaded: Loaded, fallback: Binding) -> tuple[Loaded, InTerm]:
        settings = loaded.context.settings
        calendar = None if self.calendar is None else read_calendar(self.calendar, settings)
        if self.read is None:
            records = read_in_term(self.uploads, settings, fallback, calendar, loaded.transcript.courses)
        else:
            records = self.read.each(lambda rows: place_in_terms(rows, calendar, fallback.term))
        _require_bindings(records, calendar is not None, loaded.transcript)
        sources = [
            *(upload.sources for upload in uploads_of(self.uploads)),
            *([] if calendar is None else [self.calendar]),
        ]
        files = [path for source in sources if source is not None for path in source_files(source)]
        return replace(loaded, files=(*loaded.files, *files), notes=(*loaded.notes, *records.notes)), records


def _require_bindings(records: InTerm, has_calendar: bool, transcript: Transcript) -> None:
    """Records that belong to no course, term or week would be left out without a word."""

    def files(rows: pl.DataFrame) -> list[str]:
        people = records.people.join(rows, on=SITTING, how="semi", nulls_equal=True)
        return people["file"].unique().sort().head(3).to_list() or ["-"]

    problems = []
    # Only attendance can be of no one course.
    of_a_course = (records.coursework, records.events, records.totals.filter(pl.col("measure").is_in(EFFORT)))
    if (unbound := pl.concat(rows.select(SITTING).filter(pl.col("course").is_null()) for rows in of_a_course)).height:
        problems.append(Message("in_term.no_course", files=files(unbound)))
    for rows in (records.coursework, records.attendance, records.events, records.totals):
        dated = (
            pl.col(time).is_not_null() & pl.col(day).is_null() for time, day in DAYS.items() if time in rows.columns
        )
        lost = rows.filter(pl.any_horizontal(dated))
        if lost.height and not has_calendar:
            problems.append(Message("in_term.needs_calendar"))
        elif terms := lost["term"].drop_nulls().unique().sort().to_list():
            problems.append(Message("in_term.calendar_lacks", terms=[*map(transcript.label, terms)]))
        elif rows.height and not rows["term"].count():
            problems.append(Message("in_term.no_term", files=files(rows)))
    if problems:
        raise InputError(*{problem.code: problem for problem in problems}.values())


def _evidence(
    loaded: Loaded, records: InTerm, enrolled: pl.DataFrame, week: int, open_term: str | None
) -> tuple[Loaded, Evidence]:
    matched, notes = match_students(records, loaded.transcript, enrolled), []
    kept = matched.records
    if matched.unmatched.height:
        people = matched.unmatched.select(pl.coalesce("student", "name")).to_series().unique(maintain_order=True)
        notes.append(Message("in_term.unmatched", count=len(people), examples=people.head(3).to_list()))
    parts = [kept.coursework.filter(pl.col("status") == "scored"), kept.attendance, kept.totals]
    undated = {
        term for rows in parts for term in rows.filter(pl.coalesce(pl.col("^(.*_)?day$")).is_null())["term"].unique()
    }
    if open_term in undated:
        notes.append(Message("in_term.undated_now", week=week))
    if past := sorted(undated - {open_term}):
        notes.append(Message("in_term.undated_past", terms=[*map(loaded.transcript.label, past)]))
    if outside := sum(rows["term"].null_count() for rows in records.frames.values() if "file" not in rows.columns):
        notes.append(Message("in_term.outside_calendar", count=outside))
    return replace(loaded, notes=(*loaded.notes, *notes)), Evidence(kept, week, matched.unmatched)


def _knowing(transcript: Transcript, people: pl.DataFrame) -> Transcript:
    """With the new students and courses among `people`."""
    students = people.group_by("student").agg(pl.col("name").min())
    theirs = replace(
        transcript,
        students=pl.concat([transcript.students.clear(), students], how="diagonal"),
        courses=pl.concat([transcript.courses.clear(), people.select("course").unique()], how="diagonal"),
    )
    return transcript.knowing(theirs)
