"""Lesson evaluation: gazi.csv against pandas, small classes drawn from it, and the net against the rule."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.timing import data_folder, print_table
from gradecast.api.feedback import evaluate_lessons
from gradecast.demo.responses import TANGLED, simulate_responses

GAZI = {"teacher": "instr", "course": "class"}
ITEMS = [f"Q{number}" for number in range(1, 29)]
LESSON = ["teacher", "course", "lesson"]
# Each problem lowers its own item alone, as the rule supposes.
SINGLE = dict(zip(("unclear_slides", "off_materials", "little_gained", "too_hard"), 5 * np.eye(4), strict=True))
SEEDS = 20


def pandas_means(file: Path) -> pd.Series:
    return pd.read_csv(file).groupby(["instr", "class"])[ITEMS].mean().stack()


def gazi(file: Path) -> None:
    result, theirs = evaluate_lessons(file, columns=GAZI), pandas_means(file)
    gap = max(abs(mean - theirs[int(t), int(c), item]) for t, c, item, _, mean, *_ in result.table.rows())
    row = [result.table.height, f"{gap:.0e}", result.summary["weak"], (theirs < 3).sum(), result.summary["same_score"]]
    print_table(["Means", "Largest gap to pandas", "Under 3", "By pandas", "One score throughout"], [row])


def small_classes(file: Path, lessons: int = 6, draws: int = 20) -> None:
    """Lessons drawn from one real class differ by chance alone, and their true mean is the class's."""
    real = pl.read_csv(file).rename({"instr": "teacher", "class": "course"}).select("teacher", "course", *ITEMS)
    truth = real.unpivot(ITEMS, index=LESSON[:2], variable_name="item").group_by(*LESSON[:2], "item").mean()
    truth, rows = truth.cast({"teacher": pl.String, "course": pl.String}), []
    for size in (5, 10, 30):
        number = pl.int_range(pl.len()) // size
        drawn = pl.concat(
            part.sample(size * lessons * draws, with_replacement=True, seed=seed).with_columns(
                lesson=number % lessons, teacher=pl.format("{}/{}", "teacher", number // lessons)
            )
            for seed, part in enumerate(real.partition_by(LESSON[:2]))
        )
        found = evaluate_lessons(drawn).details
        items = found.items.with_columns(pl.col("teacher").str.head(1)).join(truth, on=[*LESSON[:2], "item"])
        shares = (
            items["value"].is_between(items["low"], items["high"]).mean(),
            items.drop_nulls("usual")["fell"].mean(),
            (found.class_items["trend"] != "steady").mean(),
        )
        rows.append([size, *(f"{share:.1%}" for share in shares)])
    print_table(["Answers a lesson", "90% range holds the mean", "False falls", "False trends"], rows)


def contest(name: str, classes: int, effects: dict = TANGLED, noise: list[float] | None = None) -> list[object]:
    runs = []
    for seed in range(SEEDS):
        rows = simulate_responses([30] * classes, 9, seed, effects)
        if noise:
            rows = rows.with_columns(
                problem=np.random.default_rng(seed).choice([*TANGLED, "none"], rows.height, p=noise)
            )
        found = evaluate_lessons(rows.drop("planted", "met"), seed=seed).details
        by_rule = evaluate_lessons(rows.drop("planted", "met", "problem")).details
        later = (
            rows.filter(pl.col("lesson") > 6).select(*LESSON[:2], pl.col("lesson").cast(pl.String), "planted").unique()
        )
        named = []
        for details in (found, by_rule):
            top = details.problems.filter(pl.col("share") >= 0.25).sort("share").unique(LESSON, keep="last")
            both = later.join(top, on=LESSON, how="left").filter(pl.col("planted") != "none")
            named.append((both["problem"].fill_null("none") == both["planted"]).mean())
        runs.append(
            [found.contest.method == "net", found.contest.net, found.contest.rule, found.contest.commonest, *named]
        )
    wins, *shares = np.nanmean(np.array(runs, float), axis=0)
    return [name, f"{wins * SEEDS:.0f} of {SEEDS}", *(f"{share:.0%}" for share in shares)]


def main() -> None:
    file = data_folder(__doc__) / "feedback/gazi.csv"
    gazi(file)
    small_classes(file)
    rows = [
        contest("Several items, 20 classes", 20),
        contest("Several items, 5 classes", 5),
        contest("One item each, 20 classes", 20, SINGLE),
        contest("Labels are noise", 20, noise=[1 / 7] * 7),
        contest("Noise, 70% of one label", 20, noise=[0.05, 0.05, 0.7, 0.05, 0.05, 0.05, 0.05]),
    ]
    print_table(["Simulated", "Net takes over", "Net", "Rule", "Commonest", "Planted found", "By the rule alone"], rows)


if __name__ == "__main__":
    main()
