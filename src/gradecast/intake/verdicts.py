"""A column such as 是否及格. Where it contradicts the mark, the registrar knows of a rule that we do not."""

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.problems import Problems
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import Message
from gradecast.records.scale import Scale
from gradecast.records.transcript import STATUS, failed

# More exceptions than this, and than this share of the rows, point to another pass mark.
FEW, FEW_SHARE = 10, 0.02


def follow_verdicts(
    rows: pl.DataFrame, scale: Scale, vocabulary: Vocabulary, problems: Problems
) -> tuple[pl.DataFrame, list[Message]]:
    """Such a row becomes a pass or a fail without a mark, and keeps its mark as a note."""
    if not rows["is_passed"].count():
        return rows, []

    def read(text: str) -> bool | None:
        answer = vocabulary.answers.get(text)
        return vocabulary.passes(text) if answer is None else answer

    said, fails = pl.lit(translate(rows["is_passed"], read, pl.Boolean)), failed(scale)
    # Beside a resit's column, or a fail that was made up later, the verdict is on the course and not on this sitting.
    of_the_course = pl.struct("block", "row").is_duplicated() | (said & (~fails).any().over("student", "course"))
    differs = rows.select(
        ((pl.col("status") == "graded") & (said == fails) & ~of_the_course).fill_null(False)
    ).to_series()
    if not differs.any():
        return rows, []
    count, first = int(differs.sum()), rows.filter(differs).row(0, named=True)
    about = {"count": count, "place": problems.place(first, "grade"), "mark": first["grade"]}
    if count > max(FEW, FEW_SHARE * rows["is_passed"].count()):
        problems.add(Message("intake.many_verdicts", pass_mark=scale.pass_mark, **about))
    verdict = pl.when(fails).then(pl.lit("pass", STATUS)).otherwise(pl.lit("fail", STATUS))
    return rows.with_columns(
        status=pl.when(differs).then(verdict).otherwise("status"),
        note=pl.when(differs).then("cell").otherwise("note"),
        grade=pl.when(~differs).then("grade"),
    ), [Message("intake.verdicts", **about)]
