"""A finished term's coursework as one mark, to set beside the exam."""

import re

import polars as pl

from gradecast.behaviour.progress import latest_totals
from gradecast.behaviour.term_so_far import TermSoFar
from gradecast.behaviour.work_progress import known_work, with_item_figures
from gradecast.intake.cells import translate
from gradecast.intake.vocabulary import header_key

# A final essay or project is coursework.
FINAL_EXAM = r"(?i)^(期末(考试|卷面|测试)?|卷面)(成绩|分)?$|期末考试|^exam$|final[ _]exam"


def without_the_exam(coursework: pl.DataFrame, target: str | None) -> pl.DataFrame:
    """The final exam is no behaviour, and a column that a network is to learn must not be among its inputs."""
    wanted = header_key(target or "")

    def is_target(item: str) -> bool:
        # An item's title has lost the full marks, or the platform's number, that its header had.
        return re.fullmatch(rf"{re.escape(header_key(item))}(\D*\d.*|real|percentage)?", wanted) is not None

    learnt = translate(coursework["item"], is_target, pl.Boolean)
    return coursework.filter(~learnt & ~pl.col("item").str.contains(FINAL_EXAM))


def coursework_marks(term: TermSoFar) -> pl.DataFrame:
    """`student course coursework exam`, as shares of full marks. `exam` is an item that is named as the final.

    A stated coursework total stands. Otherwise it is the weighted mean of the work that was not sat as an exam, in
    which missing work is zero and excused work is left out.
    """
    classes = term.classes
    work = with_item_figures(known_work(term.records.coursework, classes))
    final = pl.col("item").str.contains(FINAL_EXAM)
    share = pl.when(~final & pl.col("kind").is_in(["assignment", "quiz"])).then(pl.coalesce("with_misses", "share"))
    weight = pl.col("weight").filter(share.is_not_null())
    marks = work.group_by("row").agg(
        coursework=((share.drop_nulls() * weight).sum() / weight.sum()).fill_nan(None),
        exam=pl.col("share").filter(final).mean(),
    )
    best = pl.col("value").max().over("class")
    # Full marks that are not stated are taken for the round number at or above the best.
    full = pl.coalesce("out_of", pl.when(best > 50).then(100).otherwise((best / 10).ceil() * 10))
    stated = latest_totals(term.records.totals.filter(measure="coursework_total"), classes)
    stated = stated.select("row", stated=(pl.col("value") / full).fill_nan(None))
    rows = classes.members.join(marks, on="row", how="left").join(stated, on="row", how="left")
    return rows.select("student", "course", pl.coalesce("stated", "coursework").clip(0, 1).alias("coursework"), "exam")
