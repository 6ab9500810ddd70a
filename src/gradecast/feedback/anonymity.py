"""The five-answer minimum, applied once: what may not be shown is removed before anything is worked out.

Hiding small groups afterwards would leave them in the totals, where subtraction finds them. Here no total, history,
trend or network ever holds them.
"""

from dataclasses import dataclass, replace

import polars as pl

from gradecast.records.questionnaire import LESSON, OTHER_PROBLEM, Responses

MINIMUM = 5
# Among fewer scores than this, giving one score throughout says little.
SCORES_FOR_SAMENESS = 3


@dataclass(frozen=True)
class Publishable:
    """`responses` may be summed in any way by lesson. Its rows are sorted by content, have no `author`, and gain
    `same`: whether the student gave one score throughout. `lessons` has every lesson's `turn`, withheld or not.
    """

    responses: Responses
    lessons: pl.DataFrame


def publishable(responses: Responses) -> Publishable:
    """Blank each question that fewer than five students answered in a lesson, and drop lessons with no score left."""
    scores, listed = responses.score_columns, [problem.code for problem in responses.questionnaire.problems]
    scored = pl.sum_horizontal(pl.col(scores).is_not_null())
    same = pl.when(scored >= SCORES_FOR_SAMENESS).then(pl.min_horizontal(scores) == pl.max_horizontal(scores))
    # A difficulty in a student's own words is as personal as a comment, unless several use the same words.
    shared = pl.col("problem").is_in(listed) | (pl.col("author").n_unique().over("problem") >= MINIMUM)
    rows = (
        _blank_scarce(responses.rows, [*scores, "problem", "comment"])
        .filter((scored > 0).any().over(LESSON))
        .filter((scored > 0) | pl.col("problem").is_not_null() | pl.col("comment").is_not_null() | _ticked_topics())
        .with_columns(
            same=same,
            problem=pl.when(shared | pl.col("problem").is_null()).then("problem").otherwise(pl.lit(OTHER_PROBLEM)),
        )
    )
    rows = _blank_scarce(rows, ["same"]).drop("author").sort("turn", *LESSON, *scores, "problem")
    lessons = responses.rows.select(*LESSON, "turn").unique().sort("teacher", "course", "turn")
    return Publishable(replace(responses, rows=rows), lessons)


def _ticked_topics() -> pl.Expr:
    """Ticking no topic is an answer too, so the topics have as many answers as their lesson."""
    return pl.col("topics").list.len().fill_null(0) > 0


def _blank_scarce(rows: pl.DataFrame, questions: list[str]) -> pl.DataFrame:
    students = rows.select(*LESSON, "author", pl.col(questions).is_not_null())
    if rows["author"].n_unique() < rows.height:
        students = students.group_by(*LESSON, "author").agg(pl.col(questions).any())
    enough = students.group_by(LESSON).agg(pl.col(questions).sum() >= MINIMUM)
    enough = rows.select(LESSON).join(enough, on=LESSON, how="left", maintain_order="left")
    return rows.with_columns(pl.when(enough[name]).then(name).alias(name) for name in questions)
