"""The text of each sitting to typed values: who, what, when, which attempt and what result."""

import re
from dataclasses import astuple, dataclass
from typing import Any

import polars as pl

from gradecast.intake.cells import interpret, parse_number, read_amounts, translate
from gradecast.intake.identifiers import codes_for_names, match_spelling, read_identifiers, restore_zeros
from gradecast.intake.marks import MarkReader
from gradecast.intake.problems import Problems
from gradecast.intake.rows import JOINT
from gradecast.intake.vocabulary import Vocabulary, plain
from gradecast.messages import Message
from gradecast.records.transcript import ATTEMPT, STATUS, Transcript

CODE_AND_NAME = r"^[\[【]\s*([^\]】]+?)\s*[\]】]\s*(.*)$"
# One system's internal codes for terms 1, 2 and 3.
TERM_CODES = {"3": "1", "12": "2", "16": "3"}


@dataclass(frozen=True)
class SittingReader:
    vocabulary: Vocabulary
    problems: Problems

    def identities(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Settle `student`, `course` and `course_name`."""
        for role in ("course_name", "course"):
            texts = rows[role].drop_nulls().unique()
            if texts.str.contains(CODE_AND_NAME).any():
                code, name = (pl.col(role).str.extract(CODE_AND_NAME, group) for group in (1, 2))
                name = name.replace("", None)
                rows = rows.with_columns(
                    course=pl.coalesce(*((code, "course") if role == "course" else ("course", code))),
                    course_name=pl.coalesce(name, "course_name"),
                )
        rows = self._courses_by_name(
            rows.with_columns(read_identifiers(rows, r, self.problems) for r in ("student", "course"))
        )
        for role in ("student", "course"):
            lacking = rows.filter(pl.col(role).is_null())
            self.problems.cells(lacking, role, "intake.blank_key", what=Message(f"role.{role}"))
        students = rows["student"]
        return rows.with_columns(
            student=match_spelling(students, students.filter(students.str.starts_with("0"))),
            course=restore_zeros(rows["course"], rows["block"]),
        )

    def spelt_as(self, rows: pl.DataFrame, transcript: Transcript) -> pl.DataFrame:
        courses = codes_for_names(rows["course"], transcript.courses)
        return rows.with_columns(
            match_spelling(rows["student"], transcript.students["student"]),
            match_spelling(courses, transcript.courses["course"]),
        )

    def _courses_by_name(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A sheet that only names its courses takes their codes from the sheets that give both."""
        names = translate(rows["course_name"], lambda name: " ".join(name.split()), pl.String)
        rows = rows.with_columns(names, course=pl.coalesce("course", names))
        return rows.with_columns(codes_for_names(rows["course"], rows.select("course", "course_name").unique()))

    def terms(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Settle `term` and add its `label`."""
        numbers = set(rows.filter(pl.col("year").is_not_null())["term"].drop_nulls().unique())
        codes = TERM_CODES if numbers <= set(TERM_CODES) and numbers - {"3"} else {}

        def read(year: str | None, term: str | None) -> tuple[str | None, str | None]:
            whole = " ".join(filter(None, (year, codes.get(term or "", term))))
            for label in (term or "", whole):
                if found := self.vocabulary.term(label):
                    return found, re.sub(r"^(\d{4}-\d{4}) (\d)$", r"\1-\2", label)
            return None, whole or None

        rows = interpret(
            rows.rename({"term": "term_text"}),
            ["year", "term_text"],
            read,
            {"term": pl.String, "label": pl.String},
        )
        unread = rows.filter(pl.col("term").is_null())
        self.problems.cells(unread.filter(pl.col("label").is_not_null()), "term", "intake.unknown_term", "label")
        if numbers == {"3"} and not self.vocabulary.has_own_terms:
            self.problems.cells(rows.filter(term_text="3").head(1), "term", "intake.unclear_term", "label")
        return rows

    def results(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Settle `attempt` (null if the file is silent) and `status`, and add `number`, `word`, `note`."""
        words = self.vocabulary
        answers = {
            role: self._answers(rows, role) for role in ("is_retake", "is_resit", "is_void", "is_valid", "is_minor")
        }
        labelled = translate(rows["attempt"], self._attempt, pl.String)
        self.problems.cells(rows.filter(labelled == "?"), "attempt", "intake.unknown_attempt")
        attempt = (
            pl.when(answers["is_resit"] | (labelled == "resit"))
            .then(pl.lit("resit"))
            .when(answers["is_retake"])
            .then(pl.lit("retake"))
            .otherwise(labelled.replace("?", None))
        )
        # 缓考 or 免修 given as the kind of sitting is a flag like any other.
        in_attempt = translate(rows["attempt"], lambda text: JOINT.join(words.flags.words_in(text)) or None, pl.String)
        rows = rows.rename({"status": "status_text"}).with_columns(
            flag=pl.concat_str("flag", in_attempt, separator=JOINT, ignore_nulls=True),
            labelled=attempt,
            course_type=pl.when(answers["is_minor"])
            .then(pl.lit("minor"))
            .otherwise(
                translate(
                    rows["course_type"],
                    lambda text: next(iter(words.course_types.find(text)), None),
                    pl.String,
                )
            ),
            voided=answers["is_void"].fill_null(False) | ~answers["is_valid"].fill_null(True),
        )
        reader = MarkReader(words)
        results: dict[str, Any] = {
            "status": STATUS,
            "number": pl.Float64,
            "word": pl.String,
            "note": pl.String,
            "attempt": ATTEMPT,
            "unknown": pl.String,
        }
        cells = ["grade", "status_text", "flag", "remark", "labelled"]
        rows = interpret(rows.drop("attempt"), cells, lambda *texts: astuple(reader.read(*texts)), results)
        self.problems.cells(rows.filter(unknown="grade"), "grade", "intake.unknown_grade")
        self.problems.cells(rows.filter(unknown="remark"), "remark", "intake.unclear_remark")
        for role, column in (("status", "status_text"), ("flag", "flag")):
            self.problems.cells(rows.filter(unknown=role), role, "intake.unknown_flag", column, role_name=role)
        # A retake filed under the first sitting's term may name the term in which it was sat.
        moved = (pl.col("attempt") == "retake") & ~pl.col("repeat_term").is_in(words.blanks)
        return rows.with_columns(
            pl.when(moved).then("repeat_term").otherwise("term").alias("term"),
            pl.when(moved).then(None).otherwise("year").alias("year"),
            read_amounts(rows, "credits", words, self.problems),
            translate(rows["grade_point"], parse_number, pl.Float64),
            translate(rows["hundred_point_grade"], parse_number, pl.Float64),
            status=pl.when("voided").then(pl.lit("void", STATUS)).otherwise("status"),
        )

    def _answers(self, rows: pl.DataFrame, role: str) -> pl.Series:
        def read(text: str) -> bool | None:
            # A count of retakes says yes as well.
            number = parse_number(text)
            known = self.vocabulary.answers.get(text) if number is None else number > 0
            return False if plain(text) in self.vocabulary.blanks and role != "is_valid" else known

        answers = translate(rows[role], read, pl.Boolean)
        self.problems.cells(
            rows.filter(rows[role].is_not_null() & answers.is_null()),
            role,
            "intake.yes_or_no",
            role_name=role,
        )
        return answers

    def _attempt(self, text: str) -> str | None:
        """The resit of a retake is a resit. "?" where no word of the text is known."""
        words = self.vocabulary
        found = {attempt for part in text.split(JOINT) for attempt in words.attempts.find(part)}
        # A column such as 重修重考 may only say yes.
        found |= {"retake" for part in text.split(JOINT) if words.answers.get(part) and not part.isdigit()}
        number = parse_number(text)
        if not found and number is not None and number >= 1:
            return "first" if number == 1 else "retake"
        harmless = plain(text) in words.blanks or words.flags.find(text) or words.answers.get(text) is False
        return next((a for a in ("resit", "retake", "first") if a in found), None if harmless else "?")
