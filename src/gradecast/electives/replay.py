"""Making past terms' lists again, from what was known before each, to see how many real choices they held."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from gradecast.electives.advice import Adviser, Curriculum
from gradecast.electives.baselines import baseline_lists
from gradecast.electives.menus import course_types
from gradecast.electives.offering import known_before, usual_offers
from gradecast.electives.takings import KEY, TAKEN
from gradecast.messages import Message, Progress
from gradecast.records.settings import Settings
from gradecast.records.terms import number_of
from gradecast.records.transcript import Transcript

OURS = "recommender"
METHODS = (OURS, "ease", "popularity")
# Students with this many courses behind them are past the first year's fixed plan.
EXPERIENCED = 15
SCORES: dict[str, Any] = {
    "term": pl.String,
    "method": pl.String,
    "students": pl.Int64,
    "recall": pl.Float64,
    "experienced": pl.Int64,
    "recall_experienced": pl.Float64,
    "mark_gap": pl.Float64,
}


def replayable(transcript: Transcript) -> list[str]:
    return [term for term in transcript.finished_terms[1:] if number_of(term) <= 2]


def replay(
    transcript: Transcript,
    curriculum: Curriculum,
    terms: Sequence[str],
    top: int,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> pl.DataFrame:
    """A frame that follows `SCORES`, for each term and for `all`. Required courses are left out, as is the forecast."""
    parts = []
    for done, term in enumerate(terms):
        progress(Message("electives.stage_replay"), done, len(terms))
        before = known_before(transcript, term)
        chosen = new_electives(transcript, term)
        # Which courses are required is in the plan, and known before the term starts.
        types = course_types(replace(transcript, marks=transcript.marks.filter(term=term)))[0]
        offers = usual_offers(transcript, term)[0].join(chosen, on="course", how="semi")
        offers = offers.join(types.filter("required"), on="course", how="anti")
        chosen = chosen.join(offers, on="course", how="semi")
        if chosen.is_empty():
            continue
        students = transcript.students.join(chosen, on="student", how="semi")
        adviser = Adviser(before, curriculum, term, students, offers, settings, seed)
        for method in METHODS:
            lists = (
                adviser.entries(top).filter(pl.col("due").is_null())
                if method == OURS
                else plain_lists(adviser, method, top)
            )
            parts.append(judge(lists, chosen, before).with_columns(term=pl.lit(term), method=pl.lit(method)))
    if not parts:
        return pl.DataFrame(schema=SCORES)
    rows = pl.concat(parts)
    return summarise(pl.concat([rows.with_columns(term=pl.lit("all")), rows]), "term", "method").cast(pl.Schema(SCORES))


def new_electives(transcript: Transcript, term: str) -> pl.DataFrame:
    """`student course`: the courses, not marked as required, that students took in `term` and never before."""
    marks = transcript.marks.filter(TAKEN)
    now = marks.filter(pl.col("course_type").ne_missing("required"), term=term).select(KEY).unique()
    return now.join(marks.filter(pl.col("term") < term), on=KEY, how="anti")


def plain_lists(adviser: Adviser, method: str, top: int) -> pl.DataFrame:
    """`student course`, by a baseline."""
    takings = adviser.takings
    students = np.concatenate([menu.students for menu in adviser.menus])
    offered = np.any([menu.open for menu in adviser.menus], axis=0)
    lists = baseline_lists(method, takings.between(0, takings.count_before(adviser.term)), students, offered, top)
    row, place = np.nonzero(lists >= 0)
    return pl.DataFrame([takings.students.gather(students[row]), takings.courses.gather(lists[row, place])])


def judge(lists: pl.DataFrame, chosen: pl.DataFrame, before: Transcript) -> pl.DataFrame:
    """For each student who chose anything: the share of it that was listed, and how easy list and choice were.

    A course's ease is its earlier mean mark, in standard deviations of such means.
    """
    means = before.marks.group_by("course", maintain_order=True).agg(ease=pl.col("grade").mean()).drop_nulls()
    means = means.with_columns(pl.col("ease") / pl.col("ease").std())
    lists = lists.select(KEY).sort(KEY)

    def eased(rows: pl.DataFrame, name: str) -> pl.DataFrame:
        rows = rows.join(means, on="course").sort(KEY)
        return rows.group_by("student").agg(pl.col("ease").sum().alias(name), pl.len().alias(f"{name}_count"))

    hits = chosen.join(lists.with_columns(listed=True), on=KEY, how="left")
    rows = hits.group_by("student").agg(recall=pl.col("listed").count() / pl.len())
    behind = before.marks.group_by("student").agg(experienced=pl.col("course").n_unique() >= EXPERIENCED)
    for more in (behind, eased(lists, "listed"), eased(chosen, "chosen")):
        rows = rows.join(more, on="student", how="left")
    return rows.with_columns(pl.col("experienced").fill_null(False)).sort("student")


def summarise(judged: pl.DataFrame, *key: str) -> pl.DataFrame:
    listed, chosen = (pl.col(name).sum() / pl.col(f"{name}_count").sum() for name in ("listed", "chosen"))
    gap = listed - chosen
    return judged.group_by(key, maintain_order=True).agg(
        students=pl.len(),
        recall=pl.col("recall").mean().round(6),
        experienced=pl.col("experienced").sum(),
        recall_experienced=pl.col("recall").filter("experienced").mean().round(6),
        mark_gap=pl.when(gap.is_finite()).then(gap.round(6)),
    )
