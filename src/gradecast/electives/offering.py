"""The term that lists are for, the students who get one, and what is on offer."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from gradecast.messages import InputError, Message
from gradecast.records.plans import OFFERS
from gradecast.records.terms import clock, next_term, number_of
from gradecast.records.transcript import Transcript

# A term with under this share of the students of the one before holds strays, and has not begun.
STRAY_SHARE = 0.05


def choose_term(transcript: Transcript, offers: pl.DataFrame, term: str | None) -> str:
    """The term asked for; else the first that has not begun, or the offer list's own if it lacks that one."""
    named = offers["term"].drop_nulls().unique().sort().to_list()
    if term is None:
        sizes = transcript.marks.group_by("term").agg(size=pl.col("student").n_unique()).sort("term")
        begun = sizes.filter((pl.col("size") >= STRAY_SHARE * pl.col("size").shift()).fill_null(True))
        term = next_term(begun["term"][-1])
        unfinished = [name for name in named if name > max(transcript.finished_terms, default="")]
        if unfinished and term not in named:
            term = unfinished[0]
    if named and term not in named and not offers["term"].null_count():
        raise InputError(Message("electives.offers_lack_term", term=transcript.label(term), terms=named))
    return term


def known_before(transcript: Transcript, term: str) -> Transcript:
    """A finished term is advised on from the marks before it."""
    if term > max(transcript.finished_terms, default=""):
        return transcript
    marks = transcript.marks.filter(pl.col("term") < term)
    if marks.is_empty():
        raise InputError(Message("forecast.nothing_before", term=transcript.label(term)))
    return replace(transcript, marks=marks)


def current_students(transcript: Transcript, term: str) -> pl.DataFrame:
    """Those whom the register shows as present; without it, those with a course in the last year up to `term`."""
    terms = [name for name in transcript.terms if name <= term]
    last = max((name for name in terms if name < term), default=term)
    lately = [name for name in terms if clock(last) - clock(name) < 2]
    active = transcript.marks.filter(pl.col("term").is_in(lately))["student"].unique()
    return transcript.students.filter(pl.col("present").fill_null(pl.col("student").is_in(active.implode())))


def usual_offers(transcript: Transcript, term: str) -> tuple[pl.DataFrame, str]:
    """The courses of `term` if it is over; else of its season last time; else of the last term. And which term."""
    terms = [name for name in transcript.terms if name < term]
    same = [name for name in terms if number_of(name) == number_of(term)]
    source = term if term in transcript.finished_terms else max(same or terms, default=term)
    ran = transcript.marks.filter(pl.col("term").is_in([source, term]), pl.col("attempt") != "resit")
    courses = ran.filter(~pl.col("status").is_in(["void", "exempt"])).select(pl.col("course").unique().sort())
    return pl.concat([pl.DataFrame(schema=OFFERS), courses], how="diagonal"), source


def offers_in(offers: pl.DataFrame, terms: Sequence[str]) -> pl.DataFrame:
    """A row that names no term holds for all."""
    return offers.filter(pl.col("term").is_in(terms).fill_null(True))


def total_seats(offers: pl.DataFrame) -> pl.DataFrame:
    """`course seats`, null for no limit. A course's rows for several programmes each repeat the seats they share."""
    return offers.group_by("course").agg(pl.when(pl.col("seats").null_count() == 0).then(pl.col("seats").max()))
