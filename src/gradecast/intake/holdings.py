"""All that a school has imported so far, and what one more import makes of it.

Importing files one after another gives what reading them together would, except that a later result takes the
place of an earlier one for the same sitting.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import polars as pl

from gradecast.intake.duplicates import KEY, RESULT, label_attempts
from gradecast.intake.identifiers import codes_for_names, match_spelling
from gradecast.intake.recoded import apply_merges
from gradecast.intake.transcripts import in_order, with_usual_credits
from gradecast.records.portions import by_students
from gradecast.records.settings import Settings
from gradecast.records.transcript import HAS_RESULT, MARKS, SITTING, Transcript

# What a result that differs from the stored one is: its correction, or a resit beside it.
Differences = Literal["corrections", "resits"]
# A file of corrections need not repeat these.
INHERITED = ("credits", "section", "teacher", "course_type")
GUESSED = pl.col("guessed")


@dataclass(frozen=True)
class Holdings:
    """`read` has the marks as they were read. In them, `guessed` is true where no file named the attempt."""

    read: Transcript
    roster: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=MARKS))
    register: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema={"student": pl.String}))

    @classmethod
    def start(cls, first: Transcript) -> "Holdings":
        """Nothing yet, on the scale of the first marks."""
        return cls(Transcript(first.marks.clear(), first.students.clear(), first.courses.clear(), first.scale, {}))

    def transcript(self, settings: Settings) -> Transcript:
        marks = self.read.marks.drop("guessed")
        transcript = replace(self.read, marks=with_usual_credits(marks, marks, settings), expected=self._expected)
        return transcript.with_register(self.register) if self.register.height else transcript

    @property
    def _expected(self) -> dict[str, int]:
        """Of those whose marks we are given: a college may hold the whole school's roster."""
        ours = self.roster.filter(pl.col("student").is_in(self.read.marks["student"].unique().implode()))
        return dict(ours["term"].value_counts().sort("term").rows())

    @property
    def next_roster_term(self) -> str | None:
        """The first term with a roster that is not over."""
        last = max(replace(self.read, expected=self._expected).finished_terms, default="")
        return min((term for term in self.roster["term"].unique() if term > last), default=None)

    def of_students(self, students: pl.Series) -> "Holdings":
        """With the marks and courses of these students alone."""
        theirs = pl.col("student").is_in(students.implode())
        return replace(
            self, read=replace(self.read, marks=self.read.marks.filter(theirs)), roster=self.roster.filter(theirs)
        )

    def known_spelling(self, students: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The numbers as we hold them, whatever a spreadsheet did to them, and whether we know each."""
        known = pl.concat([self.read.students["student"], self.register["student"]]).unique()
        ours = match_spelling(students, known)
        return ours, ours.is_in(known.implode())

    def with_marks(self, new: Transcript, differences: Differences, settings: Settings) -> "Holdings":
        """The marks of `new` have `guessed` too."""
        new = self.spelt_our_way(new, settings)
        affected = pl.col("student").is_in(new.students["student"].implode())
        merged = by_students(partial(_merged, differences=differences), self.read.marks.filter(affected), new.marks)
        marks = pl.concat([self.read.marks.filter(~affected), merged])
        unlabelled = marks.with_columns(attempt=pl.when(~GUESSED).then("attempt"), block=0)
        marks = label_attempts(unlabelled, new.scale).select(marks.columns)
        older, newer = sorted([self.read, new], key=lambda transcript: max(transcript.terms, default=""))
        # An earlier term's "on leave" does not outlast the student's return.
        earlier = older.students.with_columns(
            pl.when(~pl.col("student").is_in(newer.students["student"].implode())).then("present")
        )
        return replace(self, read=replace(newer.knowing(replace(older, students=earlier)), marks=in_order(marks)))

    def with_roster(self, new: Transcript, settings: Settings) -> "Holdings":
        """It replaces the courses of each student whom it names, in that term."""
        new = self.spelt_our_way(new, settings)
        others = self.roster.join(new.marks, on=["student", "term"], how="anti")
        return replace(self, read=self.read.knowing(new), roster=in_order(pl.concat([others, new.marks])))

    def with_register(self, new: pl.DataFrame) -> "Holdings":
        """`new` has just the columns that its file had. They replace ours, for its students."""
        new = new.with_columns(self.known_spelling(new["student"])[0]).unique("student", keep="last")
        register = pl.concat([self.register, new.clear()], how="diagonal")
        return replace(self, register=register.update(new, "student", "full", include_nulls=True).sort("student"))

    def spelt_our_way(self, new: Transcript, settings: Settings) -> Transcript:
        """With student numbers and course codes as we hold them."""
        students, _ = self.known_spelling(new.students["student"])
        courses = codes_for_names(new.courses["course"], self.read.courses)
        courses = apply_merges(match_spelling(courses, self.read.courses["course"]), settings.courses.merge)
        marks = new.marks.with_columns(
            pl.col(ours.name).replace(theirs, ours)
            for theirs, ours in ((new.students["student"], students), (new.courses["course"], courses))
            if not ours.equals(theirs)
        )
        return replace(
            new,
            marks=marks,
            students=new.students.with_columns(students).unique("student", keep="last").sort("student"),
            courses=new.courses.with_columns(courses).unique("course", keep="last").sort("course"),
        )


def _merged(old: pl.DataFrame, new: pl.DataFrame, differences: Differences) -> pl.DataFrame:
    new, status = _in_context(new, old), pl.col("status")
    # An export from before the exam does not take its result away.
    settled, results = old.filter(status != "enrolled"), old.filter(HAS_RESULT)
    new = pl.concat(
        [
            new.filter(status == "enrolled").join(settled, on=KEY, how="anti"),
            new.filter(status == "deferred").join(results, on=KEY, how="anti"),
            new.filter(~status.is_in(["enrolled", "deferred"])),
        ]
    )
    beside, same = new.clear(), [*KEY, *RESULT]
    if differences == "resits":
        beside = new.filter(HAS_RESULT).join(results, on=KEY, how="semi")
        beside = beside.join(results, on=same, how="anti", nulls_equal=True)
        new = new.join(beside, on=same, how="anti", nulls_equal=True)
    # Rows that only repeat ours replace nothing: one resit's file says nothing of another resit.
    news = new.join(old, on=same, how="anti", nulls_equal=True)
    kept = old.join(news, on=KEY, how="anti").join(new, on=same, how="anti", nulls_equal=True)
    named = new.filter(~GUESSED)
    outdone = kept.filter(GUESSED).join(named, on=[*SITTING, *RESULT], how="semi", nulls_equal=True)
    kept = kept.join(outdone, on=same, how="anti", nulls_equal=True)
    beside = beside.with_columns(attempt=pl.lit("resit", MARKS["attempt"]), guessed=False)
    merged = pl.concat([kept, new])
    return pl.concat([merged, beside.join(merged, on=same, how="anti", nulls_equal=True).unique(same, keep="first")])


def _in_context(new: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """Give each new row what the stored rows of its sitting know and it does not."""
    old = old.sort("attempt", maintain_order=True)
    twins = old.unique([*SITTING, *RESULT], keep="first").select(
        *SITTING, *RESULT, "attempt", "guessed", "grade_point", "note"
    )
    mains = old.unique(SITTING, keep="first").select(*SITTING, "attempt", "guessed", *INHERITED)
    rows = new.join(twins, on=[*SITTING, *RESULT], how="left", nulls_equal=True, suffix="_twin", maintain_order="left")
    rows = rows.join(mains, on=SITTING, how="left", suffix="_main", maintain_order="left")

    def stored(name: str) -> pl.Expr:
        main = pl.when(pl.col("attempt_main") != "resit").then(f"{name}_main")
        return pl.when(GUESSED).then(pl.coalesce(f"{name}_twin", main, name)).otherwise(name).alias(name)

    return rows.with_columns(
        stored("attempt"),
        stored("guessed"),
        *(pl.coalesce(name, f"{name}_twin") for name in ("grade_point", "note")),
        *(pl.coalesce(name, f"{name}_main") for name in INHERITED),
    ).select(new.columns)
