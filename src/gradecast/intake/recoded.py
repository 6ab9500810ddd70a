"""Courses that changed their code."""

from collections.abc import Mapping
from itertools import pairwise

import polars as pl

from gradecast.messages import Message
from gradecast.records.terms import clock
from gradecast.records.transcript import Transcript

# A yearly course is next offered two terms on.
LONGEST_GAP = 2


def apply_merges(courses: pl.Series, merges: Mapping[str, str]) -> pl.Series:
    """Replace each old code by its newest, following a chain of changes to its end."""

    def newest(code: str) -> str:
        seen = [code]
        while seen[-1] in merges and merges[seen[-1]] not in seen:
            seen.append(merges[seen[-1]])
        return min(seen) if seen[-1] in merges else seen[-1]

    return courses.replace({code: newest(code) for code in merges}) if merges else courses


def propose_merges(transcript: Transcript) -> list[Message]:
    """Pairs of codes with one name, where the first sittings of one end as the other's start."""
    namesakes = transcript.courses.filter(pl.col("course_name").is_duplicated()).drop_nulls("course_name")
    spans = (
        transcript.marks.filter(pl.col("course").is_in(namesakes["course"].implode()), attempt="first")
        .group_by("course")
        .agg(start=pl.col("term").min(), end=pl.col("term").max())
        .join(namesakes, on="course")
        .sort("course_name", "start", "course")
    )
    return [
        Message(
            "intake.recoded",
            name=old["course_name"],
            old=old["course"],
            new=new["course"],
            term=transcript.label(new["start"]),
        )
        for old, new in pairwise(spans.iter_rows(named=True))
        if old["course_name"] == new["course_name"] and 0 < clock(new["start"]) - clock(old["end"]) <= LONGEST_GAP
    ]
