"""Who takes what in the term to be forecast: from a roster, from enrolled rows, or inferred."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from gradecast.forecasting.history import enrolments, in_history_order
from gradecast.forecasting.inferred_roster import infer_roster
from gradecast.messages import InputError, Message
from gradecast.records.terms import clock, next_term
from gradecast.records.transcript import BARELY_BEGUN, Transcript

# A roster further ahead of the last marks than this many terms is more likely a slip than meant.
LONGEST_GAP = 2
# Rows without a result for under this share of last term's students are strays, and not the term's roster.
STRAY_SHARE = 0.05


@dataclass(frozen=True)
class Roster:
    """`rows` holds the enrolments of all earlier terms, and those of `term` with their results wiped."""

    term: str
    source: Literal["given", "enrolled", "inferred", "uploads"]
    rows: pl.DataFrame
    notes: tuple[Message, ...] = ()


def choose_term(transcript: Transcript, term: str | None, given: pl.DataFrame | None) -> str:
    """The term asked for; else the roster's; else the first with results to come; else the next one."""
    finished = transcript.finished_terms
    if not finished:
        raise InputError(Message("forecast.no_marks"))
    named = sorted(given["term"].drop_nulls().unique()) if given is not None else []
    if term and named and term not in named:
        raise InputError(Message("forecast.roster_lacks_term", term=term, terms=named))
    pending = [t for t in (named or transcript.terms) if t > finished[-1]]
    if not term:
        term = next(iter(pending or named[-1:]), next_term(finished[-1]))
        if clock(term) - clock(finished[-1]) > LONGEST_GAP:
            raise InputError(
                Message(
                    "forecast.far_ahead", term=transcript.label(term), last=transcript.label(finished[-1]), code=term
                )
            )
    if term <= finished[0]:
        raise InputError(Message("forecast.nothing_before", term=transcript.label(term)))
    return term


def find_roster(transcript: Transcript, term: str, given: pl.DataFrame | None) -> Roster:
    """`given` is a roster's rows in the shape of marks; a null term is this one."""
    everything = enrolments(transcript).with_columns(likelihood=1.0)
    earlier, rows = everything.filter(pl.col("term") < term), everything.filter(term=term)
    del everything
    source: Literal["given", "enrolled", "inferred"] = "enrolled"
    notes: tuple[Message, ...] = ()
    recent = [name for name in transcript.terms if name < term and clock(term) - clock(name) <= 1]
    lately = earlier.filter(pl.col("term").is_in(recent)).select("student").unique()
    if given is not None:
        taking = given.filter(pl.col("term").fill_null(term) == term, pl.col("attempt") != "resit")
        rows, source = taking.filter(~pl.col("status").is_in(["void", "exempt"])), "given"
        rows = rows.sort(pl.col("status") == "withdrawn", maintain_order=True)
        rows = rows.unique(["student", "course"], keep="first")
    elif _are_strays(rows, lately.height) and term not in transcript.finished_terms:
        (rows, notes), source = infer_roster(transcript, earlier, term), "inferred"
    if rows.is_empty():
        raise InputError(Message("forecast.empty_roster", term=transcript.label(term)))
    if source != "inferred" and (absent := lately.join(rows, on="student", how="anti").height) > lately.height / 2:
        notes = (Message("forecast.partial_roster", count=absent, total=lately.height),)
    usual = (
        earlier.select("course", "term", "credits")
        .drop_nulls("credits")
        .unique()
        .sort("term", "credits")
        .unique("course", keep="last")
    )
    rows = pl.concat([earlier.clear(), rows], how="diagonal").select(earlier.columns)
    rows = rows.join(usual.select("course", usual="credits"), on="course", how="left").with_columns(
        *(pl.lit(None, earlier.schema[name]).alias(name) for name in ("grade", "failed", "cleared_in")),
        pl.coalesce("credits", "usual"),
        pl.col("likelihood").fill_null(1),
        term=pl.lit(term),
    )
    return Roster(term, source, in_history_order(pl.concat([earlier, rows.drop("usual")])), notes)


def _are_strays(rows: pl.DataFrame, students: int) -> bool:
    return rows["student"].n_unique() <= (BARELY_BEGUN if rows["failed"].count() else STRAY_SHARE) * students
