"""Rows that describe the same sitting: counted once where they agree, and never chosen between unasked."""

import polars as pl

from gradecast.intake.problems import SHOWN, Problems
from gradecast.messages import Message
from gradecast.records.coded import is_repeated
from gradecast.records.course_records import recurring_courses
from gradecast.records.scale import Scale
from gradecast.records.settings import Duplicates
from gradecast.records.transcript import ATTEMPT, HAS_RESULT, SITTING, failed

KEY = (*SITTING, "attempt")
RESULT = ("status", "grade")
DETAILS = ("credits", "section", "teacher", "course_type", "grade_point")
WEIGHED = (*KEY, *RESULT, *DETAILS, "id", "reason", "instead", "unlabelled", "block", "row", "column", "cell", "label")


def label_attempts(rows: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    """Where the file does not say, a course taken again after a fail is a retake, and any other a first."""
    if not rows["attempt"].null_count():
        return rows
    results = rows.select(*SITTING, *RESULT)
    fails = results.filter(failed(scale)).group_by("student", "course").agg(first_fail=pl.col("term").min())
    if fails.height:
        sat = rows.select(*SITTING, attempt=pl.col("attempt").fill_null("first"), passed=~failed(scale)).drop_nulls()
        fails = fails.filter(~pl.col("course").is_in(recurring_courses(sat).implode()))
    first_fail = results.join(fails, on=["student", "course"], how="left", maintain_order="left")["first_fail"]
    again = (pl.col("term") > first_fail).fill_null(False)
    inferred = pl.when(again).then(pl.lit("retake", ATTEMPT)).otherwise(pl.lit("first", ATTEMPT))
    return rows.with_columns(
        unlabelled=pl.col("attempt").is_null().all().over("block"), attempt=pl.coalesce("attempt", inferred)
    )


def merge_duplicates(rows: pl.DataFrame, policy: Duplicates, problems: Problems) -> pl.DataFrame:
    """Add `reason`: null for a row that counts, else why it does not, with the row that does in `instead`."""
    rows = rows.with_columns(reason=pl.lit(None, pl.String), instead=pl.lit(None, pl.UInt32)).with_row_index("id")
    crowded = is_repeated(rows.select(SITTING))
    if not crowded.any():
        return rows
    # The roles that no file has would each be copied again and again.
    group = rows.drop(name for name in rows.columns if name not in WEIGHED).filter(crowded)
    live = pl.col("reason").is_null()

    # The same result twice. The row that says most about itself is the one kept.
    filled = pl.sum_horizontal(pl.col(DETAILS).is_not_null())
    group = group.sort(filled, "id", descending=[True, False])
    group = _yield_to(
        group,
        pl.lit(True),
        (*KEY, *RESULT),
        pl.col("id") != pl.col("id").first().over(*KEY, *RESULT),
        "duplicate",
    )
    if "unlabelled" in group.columns:
        group = _yield_to(group, ~pl.col("unlabelled"), (*SITTING, *RESULT), pl.col("unlabelled"), "duplicate")

    # A result takes the place of the blank or the deferral that an earlier export showed.
    group = _yield_to(group, HAS_RESULT, KEY, pl.col("status").is_in(["enrolled", "deferred"]), "superseded")
    settled = ~pl.col("status").is_in(["enrolled", "void"])
    group = _yield_to(group, settled, KEY, pl.col("status") == "enrolled", "superseded")

    # A course can be resat twice, so resits conflict only where no one sheet shows them all.
    counts = pl.col("status").is_in(["void", "withdrawn"]).not_()
    results = (live & counts).sum().over(KEY)
    in_one_sheet = pl.struct(RESULT).filter(counts).n_unique().over(*KEY, "block")
    group = group.with_columns(in_one_sheet=in_one_sheet)
    repeated = (pl.col("attempt") != "first") & (pl.col("in_one_sheet").max().over(KEY) >= results)
    if "unlabelled" in group.columns:
        repeated &= ~pl.col("unlabelled")
    group = group.with_columns(conflict=live & counts & (results > 1) & ~repeated)
    if group["conflict"].any():
        group = _resolve(group, policy, problems)
    decided = ("id", "attempt", "reason", "instead")
    return rows.with_columns(rows.select(decided).update(group.select(decided), on="id"))


def _yield_to(group: pl.DataFrame, winner: pl.Expr, key: tuple[str, ...], loser: pl.Expr, reason: str) -> pl.DataFrame:
    """Set aside each live `loser` in favour of the first live `winner` with the same key."""
    live = pl.col("reason").is_null()
    winners = group.filter(live & winner).unique(key, keep="first").select(*key, winner="id")
    group = group.join(winners, on=key, how="left", nulls_equal=True, maintain_order="left")
    yields = live & loser & (pl.col("winner") != pl.col("id"))
    return group.with_columns(
        reason=pl.when(yields).then(pl.lit(reason)).otherwise("reason"),
        instead=pl.when(yields).then("winner").otherwise("instead"),
    ).drop("winner")


def _resolve(group: pl.DataFrame, policy: Duplicates, problems: Problems) -> pl.DataFrame:
    conflict = pl.col("conflict")
    if policy == "ask":
        firsts = group.filter(conflict).sort("id").unique(KEY, keep="first", maintain_order=True)
        for key in firsts.head(SHOWN).select(KEY).iter_rows(named=True):
            one, other = group.filter(conflict, **key).sort("id").head(2).iter_rows(named=True)
            problems.add(
                Message(
                    "intake.conflict",
                    student=one["student"],
                    course=one["course"],
                    term=one["label"],
                    one=one["cell"] or one["status"],
                    one_place=problems.place(one, "grade"),
                    other=other["cell"] or other["status"],
                    other_place=problems.place(other, "grade"),
                )
            )
        problems.count_rest(firsts.height)
        return group
    merit = [pl.col("status").is_in(["pass", "exempt"]), pl.col("grade").fill_null(-1)]
    group = group.sort("id" if policy == "last" else merit, descending=True)
    if policy != "resit":
        return _yield_to(group, conflict, KEY, conflict, "overruled")
    lowest = pl.col("id").filter(conflict).last().over(KEY)
    later = conflict & (pl.col("id") != lowest)
    return group.with_columns(attempt=pl.when(later).then(pl.lit("resit", ATTEMPT)).otherwise("attempt"))
