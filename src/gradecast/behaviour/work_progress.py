"""What each student's coursework showed by the end of a week."""

import polars as pl

from gradecast.behaviour.classes import COVERED_SHARE, Classes, standing

ITEM = ("class", "item")
# An item that counts for nothing towards the mark still says something, as much as this share of a usual one.
LEAST_WEIGHT = 0.1
# The share of a class that must have worked ahead, for not having done so to say anything.
AHEAD_SHARE = 0.2
HANDED, EXCUSED = pl.col("handed"), pl.col("status").eq_missing("excused")


def work_progress(coursework: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    """A `row` for each student with any work to show. Scores are shares of full marks."""
    work = with_item_figures(known_work(coursework, classes))
    weight, gap, rank, score = pl.col("weight"), pl.col("gap"), pl.col("rank"), pl.col("share")
    due, missed, expected = pl.col("is_due"), pl.col("is_due") & ~HANDED, pl.col("expected")
    # Missing what everybody handed in says more than missing what few did.
    miss = missed * pl.col("turnout")
    midterm = pl.col("kind") == "midterm"

    def weighted(value: pl.Expr) -> pl.Expr:
        return ((value * weight).sum() / weight.filter(value.is_not_null()).sum()).fill_nan(None)

    progress = work.group_by("row", maintain_order=True).agg(
        work_set=(expected & ~midterm).sum(),
        work_missed=(expected & ~midterm & ~HANDED).sum(),
        work_marked=score.filter(~midterm).count(),
        midterm_missed=(expected & midterm & ~HANDED).any(),
        work_handed=HANDED.sum(),
        work_late=(HANDED & pl.col("late")).sum(),
        work_score=pl.when(~midterm).then(score).mean(),
        work_class_score=pl.when(~midterm).then(score - gap).mean(),
        score_gap=weighted(gap),
        lowest_gap=gap.min(),
        score_rank=weighted(rank),
        first_rank=rank.drop_nulls().first(),
        last_rank=rank.drop_nulls().last(),
        rank_with_misses=weighted(pl.col("rank_with_misses")),
        misses=miss.sum(),
        miss_share=miss.filter(due).mean(),
        miss_weight=weighted(pl.when(due).then(miss)),
        last_miss=miss.filter(expected).last(),
        hand_in_rank=pl.col("hand_in_rank").mean(),
        last_hand_in_rank=pl.col("hand_in_rank").drop_nulls().last(),
        days_late=(pl.col("submitted_day") - pl.col("due_day")).clip(-28, 28).mean(),
        late_share=pl.col("late").filter(HANDED).mean(),
        work_ahead=(HANDED & ~due).sum(),
        work_idle=classes.last_day - pl.col("known").filter(HANDED).max().fill_null(0),
        midterm_score=pl.when(midterm).then(score).mean(),
        midterm_class_score=pl.when(midterm).then(score - gap).mean(),
        midterm_gap=pl.when(midterm).then(gap).mean(),
        work_day=pl.col("seen").max(),
    )
    # Before anything is due, those who have not worked ahead have no rows, and that is what there is to know.
    ahead = work.filter(~due.any().over("class"), pl.col("due_day").is_not_null())
    waiting = classes.covered(ahead, AHEAD_SHARE).join(progress, on="row", how="anti")
    waiting = waiting.select("row", work_handed=0, work_ahead=0, work_idle=classes.last_day)
    return pl.concat([progress, waiting], how="diagonal_relaxed")


def known_work(coursework: pl.DataFrame, classes: Classes) -> pl.DataFrame:
    """A row per student and item as things stood: later work is not `handed` in, and has no score.

    That a row exists can give the future away, so one that is not handed in stays only if it had to be there.
    """
    last = classes.last_day
    work = classes.place(coursework.drop_nulls("course"))
    known = classes.known_on("submitted_day", pl.min_horizontal("due_day", "as_of_day"))
    taken = pl.when(pl.col("as_of_day") <= last).then("as_of_day")
    handed = (pl.col("status").is_in(["scored", "submitted"]) & (known <= last)).fill_null(False)
    work = work.with_columns(handed=handed, known=pl.when(handed).then(known), taken=taken)
    if work["as_of_day"].count():
        # Of several snapshots, the latest one so far; a later one only for what it shows to have been done by now.
        settled = ((HANDED | EXCUSED) & pl.col("taken").is_not_null()).any().over("row", "item")
        work = work.sort(HANDED & ~settled, "taken", -pl.col("as_of_day"), maintain_order=True)
        work = work.unique(["row", "item"], keep="last")
    # A snapshot cannot show that work due after it was missed.
    overdue = pl.col("due_day") <= pl.col("taken").fill_null(last)
    work = work.filter(HANDED.any().over(ITEM))
    work = work.filter(HANDED | EXCUSED | overdue.fill_null(pl.col("whole_class")))

    # A long table that never says "missing" lists only what was handed in.
    lists_all = pl.col("whole_class") | pl.col("status").is_in(["missing", "blank"])
    items = work.filter(~lists_all.any().over("class"), HANDED, overdue.fill_null(True))
    items = items.group_by(ITEM).agg(pl.col("kind", "out_of", "weight", "due_day").max())
    unlisted = classes.covered(work.filter(HANDED)).select("row", "class", "size").join(items, on="class")
    unlisted = unlisted.join(work, on=["row", "item"], how="anti").with_columns(handed=False)
    work = pl.concat([work, unlisted], how="diagonal").filter(~EXCUSED)
    return work.select(
        *("row", "class", "size", "item", "kind", "out_of", "weight", "due_day", "handed", "known"),
        score=pl.when(HANDED).then("score"),
        late=HANDED & pl.col("late"),
        submitted_day=pl.when(HANDED).then("submitted_day"),
        overdue=overdue,
        seen=pl.max_horizontal("known", "taken"),
    ).sort("row", "item")


def with_item_figures(work: pl.DataFrame) -> pl.DataFrame:
    """Each piece of work beside the class's, in the order in which it was set."""
    # Where full marks are not stated, the best score stands in for them, or 100 if it looks like a percentage.
    best = pl.col("score").max().over(ITEM)
    full = pl.coalesce(pl.col("out_of").replace(0, None), pl.when(best.is_between(50, 100, "right")).then(100), best)
    weight = pl.col("weight") / pl.col("weight").filter(HANDED).mean().over("class")
    work = work.with_columns(
        share=(pl.col("score") / full).fill_nan(None).clip(0, 1.2),
        turnout=HANDED.mean().over(ITEM),
        weight=weight.fill_nan(None).fill_null(1).clip(LEAST_WEIGHT, 10),
        order=pl.coalesce("due_day", pl.col("known").median().over(ITEM)),
    )
    most = pl.col("turnout") >= COVERED_SHARE
    work = work.with_columns(is_due=pl.col("overdue").fill_null(most))
    share, marked = pl.col("share"), pl.col("share").count().over(ITEM) > 0
    work = work.with_columns(
        with_misses=pl.when(pl.col("is_due") & marked).then(pl.when(HANDED).then(share).otherwise(0))
    )
    return work.with_columns(
        expected=pl.col("is_due") & most,
        gap=share - share.mean().over(ITEM),
        rank=standing(share, *ITEM),
        rank_with_misses=standing(pl.col("with_misses"), *ITEM),
        hand_in_rank=standing(pl.col("submitted_day"), *ITEM),
    ).sort("row", "order", "item")
