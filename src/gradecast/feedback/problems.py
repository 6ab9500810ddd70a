"""The problem that each student met: by the lowest-item rule, or by the `teaching-problems` net once it is better."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from gradecast.feedback.items import DIGITS, MANY_STUDENTS
from gradecast.feedback.uncertainty import t_quantile
from gradecast.lab.presets import PRESETS
from gradecast.nets import Examples, one_thread
from gradecast.nets.arrays import Floats
from gradecast.records.questionnaire import CLASS, LESSON, NO_PROBLEM, OTHER_PROBLEM, Questionnaire, Responses

# A problem or a topic is a finding when this share of the class met it.
FINDING_SHARE = 0.25
# The latest lessons, with about this share of the stated difficulties, are kept for the contest.
LATER_SHARE = 0.3
LEAST_EARLIER, LEAST_LATER, LEAST_LATER_LESSONS = 100, 50, 3
# How sure a win over each rival must be. One over the commonest answer shows that the labels are not noise, and a
# site holds the contest again after every round, so luck there must be rare.
SURE_OF_WIN = {"rule": 0.95, "commonest": 0.99}
# More examples than this no longer improve so small a net.
MOST_EXAMPLES = 4_000
RECIPE, VALIDATION_SHARE = replace(PRESETS["teaching-problems"].recipe, epochs=100, patience=10), 0.15

Verdict = Literal["no_labels", "too_few", "not_better", "better"]


@dataclass(frozen=True)
class Contest:
    """The shares of the `later` stated difficulties that each method got right. The net learnt from the `earlier`.

    `commonest` always names the difficulty stated most often. A net that has learnt only that can beat the rule.
    """

    verdict: Verdict
    earlier: int = 0
    later: int = 0
    later_lessons: int = 0
    net: float | None = None
    rule: float | None = None
    commonest: float | None = None

    @property
    def method(self) -> Literal["net", "rule"]:
        return "net" if self.verdict == "better" else "rule"


def find_problems(responses: Responses, seed: int) -> tuple[pl.DataFrame, Contest]:
    """Each lesson's problems: the `share` estimated from everyone's scores, and how many `stated` it."""
    form, scores = responses.questionnaire, responses.scores.to_numpy()
    listed = [problem.code for problem in form.problems]
    codes = [*listed, *sorted(set(responses.rows["problem"].drop_nulls().unique()) - set(listed))]
    scored = ~np.isnan(scores).all(axis=1)
    rows, scores = responses.rows.select(*LESSON, "turn", "problem").filter(scored), scores[scored]
    chances, contest = _hold_contest(rows, scores, lowest_item_rule(scores, form, codes), codes, seed)
    names = {f"chance_{number}": code for number, code in enumerate(codes)}
    estimates = (
        rows.with_columns(pl.Series(name, column) for name, column in zip(names, chances.T, strict=True))
        .group_by(*LESSON, "turn")
        .agg(pl.col(list(names)).mean().round(DIGITS), responses=pl.len())
        .unpivot(list(names), index=[*LESSON, "turn", "responses"], variable_name="problem", value_name="share")
        .with_columns(pl.col("problem").replace_strict(names, return_dtype=pl.String))
    )
    stated = responses.rows.drop_nulls("problem").group_by(*LESSON, "problem").agg(stated=pl.len())
    # Students who name a problem are believed, though no item points to it.
    students = pl.max_horizontal(pl.col("share") * pl.col("responses"), "stated")
    found = is_finding(students) & (pl.col("problem") != OTHER_PROBLEM)
    problems = (
        estimates.join(stated, on=[*LESSON, "problem"], how="left")
        .with_columns(stated=pl.when(pl.col("stated").count().over(LESSON) > 0).then(pl.col("stated").fill_null(0)))
        .filter(pl.col("problem") != NO_PROBLEM, students >= 0.5)
        .with_columns(found=found)
    )
    return problems.sort(*CLASS, "turn", -students, "problem"), contest


def is_finding(students: pl.Expr) -> pl.Expr:
    students = students.round(DIGITS - 3)
    return (students >= FINDING_SHARE * pl.col("responses")) & (students >= MANY_STUDENTS)


def lowest_item_rule(scores: Floats, form: Questionnaire, codes: Sequence[str]) -> Floats:
    """`(students, problems)`: the problem of the lowest item, if that is under the midpoint. Ties share the student."""
    least = np.nanmin(scores, axis=1, keepdims=True)
    lowest = (scores == least) & (least < form.midpoint)
    points_to = np.array([[item.problem == code for code in codes] for item in form.items], float)
    chances: Floats = lowest @ points_to / np.maximum(lowest.sum(axis=1, keepdims=True), 1)
    chances[:, codes.index(NO_PROBLEM)] += ~lowest.any(axis=1)
    return chances


def _hold_contest(
    rows: pl.DataFrame, scores: Floats, by_rule: Floats, codes: Sequence[str], seed: int
) -> tuple[Floats, Contest]:
    """Everyone's chances by the winner. The net in use is the very one that was judged, and saw no later lesson."""
    labels = pl.col("problem").cast(pl.Enum(codes)).to_physical()
    stated = rows.with_row_index("row").drop_nulls("problem").with_columns(label=labels)
    if stated.is_empty():
        return by_rule, Contest("no_labels")
    is_later = pl.col("turn") >= pl.col("turn").quantile(1 - LATER_SHARE, "higher").clip(pl.col("turn").min() + 1)
    earlier, later = stated.filter(~is_later), stated.filter(is_later)
    sizes = (earlier.height, later.height, later.n_unique(LESSON))
    if any(np.less(sizes, (LEAST_EARLIER, LEAST_LATER, LEAST_LATER_LESSONS))):
        return by_rule, Contest("too_few", *sizes)
    # A skipped item is taken to be like the student's others.
    inputs = np.where(np.isnan(scores), np.nanmean(scores, axis=1, keepdims=True), scores)
    rng = np.random.default_rng(seed)
    examples = Examples(inputs[earlier["row"].to_numpy()], np.eye(len(codes))[earlier["label"].to_numpy()], True)
    training, validation = examples[rng.permutation(len(examples))[:MOST_EXAMPLES]].hold_out(VALIDATION_SHARE, rng)
    with one_thread():
        by_net = RECIPE.fit(training, validation, seed).predictor.predict(inputs)
    row, label = later["row"].to_numpy(), later["label"].to_numpy()
    hits = later.select(LESSON).with_columns(
        net=(by_net[row].argmax(axis=1) == label).astype(float),
        rule=by_rule[row, label],
        commonest=(label == examples.targets.sum(axis=0).argmax()).astype(float),
    )
    wins = all(_beats(hits, rival, sure) for rival, sure in SURE_OF_WIN.items())
    shares = hits.select(pl.col("net", "rule", "commonest").mean().round(DIGITS)).row(0)
    return by_net if wins else by_rule, Contest("better" if wins else "not_better", *sizes, *shares)


def _beats(hits: pl.DataFrame, rival: str, sure: float) -> bool:
    """A paired test. Students of one lesson answer alike, so the doubt between lessons counts where it is larger."""
    gain = pl.col("net") - pl.col(rival)
    lessons = hits.with_columns(gap=gain - gain.mean()).group_by(LESSON, maintain_order=True)
    sums = lessons.agg(gain=gain.sum(), between=pl.col("gap").sum() ** 2, within=(pl.col("gap") ** 2).sum())
    variance = pl.max_horizontal(pl.col("between").sum() * pl.len() / (pl.len() - 1), pl.col("within").sum())
    return bool(sums.select(pl.col("gain").sum() > t_quantile(sure, pl.len() - 1) * variance.sqrt()).item())
