"""Matching the people in uploads to enrolled students: by number, or else by a name that only one of them has."""

import re
from dataclasses import dataclass, replace

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.identifiers import match_spelling
from gradecast.intake.vocabulary import plain
from gradecast.records.in_term import InTerm
from gradecast.records.transcript import SITTING, Transcript

# A column headed Student may hold names.
_NAMED = pl.col("by_name") | ~pl.col("student").str.contains(r"\d")
UNMATCHED = ("file", "student", "name", "course", "term", "mismatch")


@dataclass(frozen=True)
class Matched:
    """`records` holds only enrolled students. `unmatched` has the others, each with its `mismatch`.

    That is `unknown_student`, `unknown_name`, `shared_name`, `not_enrolled` or `dropped`.
    """

    records: InTerm
    unmatched: pl.DataFrame


def number_the_named(records: InTerm) -> InTerm:
    """A log has only names. Give them the numbers that a gradebook of the same course has for them."""
    people = records.people
    numbered = people.filter(~pl.col("by_name"))
    found = _by_name(people.filter("by_name"), numbered).filter(candidates=1)
    ids = numbered["student"]
    records = _renamed(records, found)
    known = records.people.join(
        found.select("course", "term", student="number"), on=SITTING, how="semi", nulls_equal=True
    )
    others = records.people.join(known, on=SITTING, how="anti", nulls_equal=True)
    records = replace(records, people=pl.concat([known.with_columns(by_name=False), others]))
    # One file may have kept the leading zeros that another lost.
    return records.each(
        lambda rows: rows.with_columns(match_spelling(rows["student"], ids.filter(ids.str.starts_with("0"))))
    )


def match_students(records: InTerm, transcript: Transcript, enrolled: pl.DataFrame) -> Matched:
    """`enrolled` has `student course term status`. A record with no course needs only a student of that term.

    Terms in which nobody is `enrolled` are left out, and their people are not listed.
    """
    known, terms = transcript.students["student"], enrolled["term"].unique().implode()
    records = records.each(
        lambda rows: rows.with_columns(match_spelling(rows["student"], known)).filter(pl.col("term").is_in(terms))
    )
    taking = enrolled.filter(pl.col("status").ne_missing("withdrawn")).select(SITTING)
    taking = pl.concat([taking, taking.with_columns(course=pl.lit(None, pl.String)).unique()])
    strangers = records.people.filter(_NAMED, ~pl.col("student").is_in(known.implode()))
    named = _by_name(strangers, taking.join(transcript.students.select("student", "name"), on="student"))
    records = _renamed(records, named.filter(candidates=1))

    def among(rows: pl.DataFrame) -> pl.Expr:
        return pl.struct(SITTING).is_in(rows.select(pl.struct(SITTING)).to_series().implode())

    mismatch = (
        pl.when(among(named.filter(pl.col("candidates") > 1)))
        .then(pl.lit("shared_name"))
        .when(among(enrolled))
        .then(pl.lit("dropped"))
        .when(pl.col("student").is_in(known.implode()))
        .then(pl.lit("not_enrolled"))
        .when("by_name")
        .then(pl.lit("unknown_name"))
        .otherwise(pl.lit("unknown_student"))
    )
    unmatched = records.people.join(taking, on=SITTING, how="anti", nulls_equal=True)
    unmatched = unmatched.with_columns(mismatch=mismatch, student=pl.when(~pl.col("by_name")).then("student"))
    return Matched(
        records.each(lambda rows: rows.join(taking, on=SITTING, how="semi", nulls_equal=True, maintain_order="left")),
        unmatched.select(UNMATCHED).unique().sort(pl.all()),
    )


def _by_name(named: pl.DataFrame, numbered: pl.DataFrame) -> pl.DataFrame:
    """For each of `named`, how many `candidates` of its course and term have its name, and one's `number`."""
    numbered = numbered.join(named, on=["course", "term"], how="semi", nulls_equal=True)
    ours = numbered.select("course", "term", number="student", key=translate(numbered["name"], _key, pl.String))
    # Platforms put the family name first or last.
    spellings = pl.concat(
        named.select(*SITTING, key=translate(named["student"], read, pl.String))
        for read in (_key, lambda name: _key(name, turn=1), lambda name: _key(name, turn=-1))
    )
    pairs = spellings.join(ours.drop_nulls("key"), on=["course", "term", "key"], nulls_equal=True)
    return pairs.group_by(SITTING).agg(pl.col("number").min(), candidates=pl.col("number").n_unique())


def _key(name: str, turn: int = 0) -> str:
    parts = re.split(r"[ ,·]+", plain(name))
    return "".join(parts[turn:] + parts[:turn])


def _renamed(records: InTerm, found: pl.DataFrame) -> InTerm:
    def rename(rows: pl.DataFrame) -> pl.DataFrame:
        theirs = found.select(pl.col(*SITTING, "number").cast(rows.schema["student"]))
        numbers = rows.select(SITTING).join(theirs, on=SITTING, how="left", nulls_equal=True, maintain_order="left")
        return rows.with_columns(student=pl.coalesce(numbers["number"], "student"))

    return records.each(rename) if found.height else records
