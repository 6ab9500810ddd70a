"""Each item's scores: in one lesson, against the class's earlier lessons, and over all of them."""

import polars as pl

from gradecast.feedback.uncertainty import COVERAGE, padded, t_quantile
from gradecast.records.questionnaire import CLASS, LESSON, Questionnaire, Responses

# "Many" scored an item low when this share did. In any finding, one or two students are not many.
MANY_SHARE, MANY_STUDENTS = 0.3, 3
# A smaller change, as a share of the scale, is not worth a teacher's time however sure it is.
LEAST_CHANGE = 0.1
# Each item is tested after every lesson, so a fall or a trend must be surer than a recovery, which is looked for.
SURE_OF_CHANGE, SURE_OF_RECOVERY = 0.975, 0.95
HISTORY_LESSONS, TREND_LESSONS = 4, 3
# Sums of decimal scores miss the midpoint in their last digits.
DIGITS = 9
SERIES = (*CLASS, "item")


def count_scores(responses: Responses) -> pl.DataFrame:
    """How many `students` gave each `score` to each `item` of each lesson."""
    lessons = responses.rows.select(*LESSON, "turn")
    which = lessons.select(place=pl.struct(LESSON).rle_id())
    codes = pl.Enum([item.code for item in responses.questionnaire.items])
    counts = pl.concat(
        which.with_columns(score=scores)
        .drop_nulls()
        .group_by("place", "score")
        .agg(students=pl.len().cast(pl.Int64))
        .with_columns(item=pl.lit(code, codes))
        for code, scores in zip(codes.categories, responses.scores, strict=True)
    )
    named = lessons.hstack(which).unique("place").join(counts, on="place")
    return named.select(*LESSON, "turn", "item", "score", "students").sort(*CLASS, "turn", "item", "score")


def distributions(counts: pl.DataFrame, form: Questionnaire) -> pl.DataFrame:
    """The counts, with a score between two choices put with the lower one."""
    choices = pl.Series(form.choices, dtype=pl.Float64)
    score = choices.gather(choices.search_sorted(counts["score"].round(DIGITS), "right").clip(1) - 1)
    grouped = counts.with_columns(score=score).group_by(*LESSON, "item", "score", maintain_order=True)
    return grouped.agg(pl.col("students").sum())


def lesson_items(counts: pl.DataFrame, form: Questionnaire) -> pl.DataFrame:
    """A row per lesson and item. Nothing in it depends on a later lesson."""
    count, mean = pl.col("responses"), pl.col("mean")
    centre, variance = padded(count, pl.col("total"), pl.col("squares"), form)
    margin = t_quantile((1 + COVERAGE) / 2, count) * variance.sqrt()
    rows = _judged(counts, [*LESSON, "turn", "item"], form).with_columns(
        low=pl.min_horizontal(centre - margin, mean).clip(form.low),
        high=pl.max_horizontal(centre + margin, mean).clip(None, form.high),
        variance=variance,
    )
    rows = _with_falls(rows.sort(*SERIES, "turn"), form)
    rows = _with_recovery(rows.with_columns(flagged=pl.any_horizontal("weak", "many_low", "fell")))
    return rows.drop("total", "squares", "step").sort(*CLASS, "turn", "item")


def class_items(counts: pl.DataFrame, by_lesson: pl.DataFrame, form: Questionnaire) -> pl.DataFrame:
    """A row per class and item, over all its lessons. `change` is that of a weighted line through their means."""
    weight, mean = pl.col("responses"), pl.col("mean")
    step = pl.int_range(pl.len()).over(SERIES)
    steps = by_lesson.with_columns(step=step - (step * weight).sum().over(SERIES) / weight.sum().over(SERIES))
    # Each lesson's part in the line's rise from the first lesson to the last.
    part = weight * pl.col("step") / (weight * pl.col("step") ** 2).sum().over(SERIES) * (pl.len().over(SERIES) - 1)
    lines = (
        steps.with_columns(part=part)
        .group_by(SERIES)
        .agg(
            lessons=pl.len(),
            change=(pl.col("part") * mean).sum(),
            doubt=(pl.col("part") ** 2 * pl.col("variance")).sum(),
        )
    )
    change, enough = pl.col("change"), pl.col("lessons") >= TREND_LESSONS
    clear = _is_clear(change.abs(), pl.col("doubt"), weight - 2, SURE_OF_CHANGE, form)
    trend = pl.when(~clear).then(pl.lit("steady")).when(change > 0).then(pl.lit("rising")).otherwise(pl.lit("falling"))
    return (
        _judged(counts, list(SERIES), form)
        .join(lines, on=SERIES)
        .with_columns(change=pl.when(enough).then(change.round(DIGITS)), trend=pl.when(enough).then(trend))
        .drop("total", "squares", "doubt")
        .sort(SERIES)
    )


def _judged(counts: pl.DataFrame, keys: list[str], form: Questionnaire) -> pl.DataFrame:
    score, students = pl.col("score"), pl.col("students")
    sums = counts.with_columns(
        responses=students,
        total=score * students,
        squares=score**2 * students,
        scored_low=students * (score.round(DIGITS) < form.midpoint),
    )
    mean, share = pl.col("total") / pl.col("responses"), pl.col("scored_low") / pl.col("responses")
    return (
        sums.group_by(keys)
        .agg(pl.col("responses", "total", "squares", "scored_low").sum())
        .with_columns(
            mean=mean.round(DIGITS),
            weak=mean.round(DIGITS) < form.midpoint,
            low_share=share,
            many_low=(share.round(DIGITS) >= MANY_SHARE) & (pl.col("scored_low") >= MANY_STUDENTS),
        )
    )


def _with_falls(rows: pl.DataFrame, form: Questionnaire) -> pl.DataFrame:
    """`usual` is the mean of the last few lessons. `step` counts a series' lessons, so that shifts stay inside it."""

    def earlier(name: str) -> pl.Expr:
        backs = range(1, HISTORY_LESSONS + 1)
        return pl.sum_horizontal(pl.when(pl.col("step") >= back).then(pl.col(name).shift(back)) for back in backs)

    count, total = earlier("responses"), earlier("total")
    usual = pl.when(count > 0).then(total / count)
    variance = pl.col("variance") + padded(count, total, earlier("squares"), form)[1]
    freedom = pl.min_horizontal(count, "responses")
    fell = _is_clear(usual - pl.col("mean"), variance, freedom, SURE_OF_CHANGE, form)
    rows = rows.with_columns(step=pl.int_range(pl.len()).over(SERIES))
    return rows.with_columns(usual=usual.round(DIGITS), fell=(count > 0) & fell.fill_null(False))


def _with_recovery(rows: pl.DataFrame) -> pl.DataFrame:
    """What became of an item that was flagged last time. Slipping out of the flags by chance is no recovery."""

    def before(name: str) -> pl.Expr:
        return pl.when(pl.col("step") > 0).then(pl.col(name).shift())

    flagged, freedom = pl.col("flagged"), pl.min_horizontal("responses", before("responses"))
    margin = t_quantile(SURE_OF_RECOVERY, freedom) * (pl.col("variance") + before("variance")).sqrt()
    rose = pl.col("mean") - before("mean") > margin
    outcome = pl.when(flagged).then(pl.lit("still")).when(rose).then(pl.lit("recovered")).otherwise(pl.lit("unclear"))
    position = pl.int_range(pl.len())
    last_clear = pl.when(~flagged).then(position).when(pl.col("step") == 0).then(position - 1).forward_fill()
    return rows.with_columns(
        previous=before("mean"), recovery=pl.when(before("flagged")).then(outcome), streak=position - last_clear
    )


def _is_clear(change: pl.Expr, variance: pl.Expr, freedom: pl.Expr, sure: float, form: Questionnaire) -> pl.Expr:
    return (change.round(DIGITS) >= LEAST_CHANGE * form.span) & (change > t_quantile(sure, freedom) * variance.sqrt())
