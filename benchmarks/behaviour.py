"""A real Moodle log as a model of its marks, and a large simulated log's indicators beside pandas'."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.timing import best_of, command, print_table
from gradecast.api.behaviour import profile_learners
from gradecast.behaviour.log_indicators import COUNTED, SAME_DEED, SESSION_GAP, WORDS, WRITTEN_TWICE, log_indicators
from gradecast.behaviour.traits import TRAITS
from gradecast.records.transcript import SITTING

ACTIONS = ["Course module viewed"] * 12 + ["Course viewed"] * 6 + ["Course searched", "File downloaded", "Post created"]
ACTIONS += ["A submission has been submitted.", "Discussion created", "Quiz attempt reviewed"]
KINDS = ["File", "File", "Video", "URL", "Quiz", "Forum", "System", "Assignment"]
BATCH, EVENTS_EACH, COURSES_EACH = 500_000, 200, 5
START = np.datetime64("2026-09-07", "us")


def simulated_log(rows: int) -> Iterator[pl.DataFrame]:
    """Bursts of five events, at random moments of 18 weeks, in order of time within each batch."""
    rng = np.random.default_rng(0)
    for _ in range(rows // BATCH):
        member = np.repeat(rng.integers(0, rows // EVENTS_EACH, BATCH // 5), 5)
        second = (
            np.repeat(rng.integers(0, 125 * 86_400, BATCH // 5), 5)
            + rng.integers(1, 300, (BATCH // 5, 5)).cumsum(1).ravel()
        )
        kind = pl.Series(KINDS).gather(rng.integers(0, len(KINDS), BATCH))
        yield pl.select(
            student=(20_260_000 + pl.Series(member // COURSES_EACH)).cast(pl.String),
            course="C" + pl.Series(member % 400).cast(pl.String),
            term=pl.lit("2026-1"),
            time=pl.Series(START + second * 1_000_000),
            day=pl.Series(second // 86_400 + 1, dtype=pl.Int32),
            action=pl.Series(ACTIONS).gather(rng.integers(0, len(ACTIONS), BATCH)),
            resource=kind + ": Unit " + pl.Series(rng.integers(0, 300, BATCH)).cast(pl.String),
            kind=kind,
            seconds=pl.lit(None, pl.Float64),
        ).sort("time")


def with_pandas(log):
    """The same indicators, written to be fast: text is categorical already, and each text is matched once."""
    import pandas as pd

    def meaning(column, patterns):
        texts = log[column].cat.categories.to_series()
        found = np.select([texts.str.count(f"(?i){p}") > 0 for p in patterns.values()], range(len(patterns)), np.nan)
        return pd.Series(found[log[column].cat.codes])

    deeds = list(WORDS["deeds"])
    deed = meaning("action", WORDS["deeds"])
    medium = (
        meaning("resource", WORDS["media"])
        .fillna(meaning("kind", WORDS["media"]))
        .fillna(meaning("action", WORDS["media"]))
    )
    events = pd.DataFrame(
        {
            "member": log.groupby(list(SITTING), observed=True).ngroup(),
            "second": log["time"].astype("int64") // 1_000_000,
            "day": log["day"],
            "deed": deed,
            "medium": medium.where(deed.isin([deeds.index("views"), deeds.index("downloads")])),
        }
    ).sort_values(["member", "second", "deed", "medium"])
    gap = -events.groupby("member")["second"].diff(-1)
    spent, page = gap.where(gap <= SESSION_GAP), events["deed"] == deeds.index("views")
    counts = {name: events["deed"] == deeds.index(name) for name in COUNTED}
    for name in WRITTEN_TWICE:
        again = events[counts[name]].groupby("member")["second"].diff() <= SAME_DEED
        counts[name] &= ~again.reindex(events.index, fill_value=False)
    events = events.assign(
        **counts,
        last=spent.isna(),
        minutes=spent / 60,
        on_page=spent.where(page),
        on_material=spent.where(events["medium"].notna()) / 60,
        week=(events["day"] - 1) // 7,
    )
    return events.groupby("member").agg(
        **{name: (name, "sum") for name in COUNTED},
        logins=("last", "sum"),
        active_days=("day", "nunique"),
        active_weeks=("week", "nunique"),
        study_minutes=("minutes", "sum"),
        seconds_per_page=("on_page", "mean"),
        resource_minutes=("on_material", "sum"),
        media_kinds=("medium", "nunique"),
    )


def beside_pandas(file: Path) -> list[object]:
    import pandas as pd

    log = pl.read_parquet(file)
    members = log.select(SITTING).unique().sort(pl.all())
    table = pd.DataFrame({name: log[name].to_numpy() for name in ("time", "day")})
    for name in (*SITTING, "action", "resource", "kind"):
        texts = log[name].unique().sort()
        table[name] = pd.Categorical.from_codes(
            log[name].cast(pl.Enum(texts)).to_physical().to_numpy(), texts.to_list()
        )
    ours, theirs = log_indicators(log.iter_slices(BATCH), members), with_pandas(table)
    same = all(np.allclose(ours[name].to_numpy(), theirs[name], equal_nan=True) for name in theirs)
    fast = best_of(2, lambda: log_indicators(log.iter_slices(BATCH), members))
    slow = best_of(2, lambda: with_pandas(table))
    return [f"{log.height:,}", same, f"{fast:.1f}", f"{slow:.1f}", f"{slow / fast:.1f}x"]


def pandas_from_csv(file: Path) -> None:
    """Told each column's type and the form of the times, which the command has to work out."""
    import pandas as pd

    kinds = dict.fromkeys((*SITTING, "action", "resource", "kind"), "category")
    log = pd.read_csv(file, dtype=kinds, parse_dates=["time"], date_format="%Y-%m-%d %H:%M:%S")
    with_pandas(log.assign(day=(log["time"] - START).dt.days + 1))


def moodle(data: Path) -> None:
    log, marks, rows = data / "in-term/moodle-log.csv", data / "in-term/moodle-grades.csv", []
    for target, week in (("Exam", None), ("Overall", None), ("Overall", 8), ("Overall", 4)):
        runs = [profile_learners(log, year=2018, week=week, marks=marks, target=target, seed=seed) for seed in range(3)]
        errors = pl.concat(run.tables["marks_model"] for run in runs).group_by("method", maintain_order=True).mean()
        rows.append([target, week or "all", *(f"{error:.1f}" for error in errors["rmse"])])
    print_table(["Mark", "Weeks", "Network", "Least squares", "Mean"], rows)
    table = profile_learners(log, year=2018, marks=marks, target="Exam").table
    ranks = table.select(
        pl.corr(trait, "final", method="spearman").round(2) for trait in TRAITS if trait in table.columns
    )
    print_table(ranks.columns, ranks.rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--pandas", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.pandas:
        return pandas_from_csv(given.pandas)
    if given.data:
        moodle(given.data)
    with TemporaryDirectory() as folder:
        # A child's peak memory starts at its parent's, so the children go first, and the log is written in pieces.
        stored, csv = Path(folder), Path(folder) / "simulated-log.csv"
        with csv.open("wb") as file:
            for number, batch in enumerate(simulated_log(given.rows)):
                batch.write_parquet(stored / f"{number:03}.parquet")
                batch.drop("day", "seconds").write_csv(file, include_header=not number, datetime_format="%F %T")
        costs = {
            "The command": command("behaviour", csv, "-o", stored / "out.csv"),
            "pandas, reading and aggregating": command("--pandas", csv, program=(sys.executable, "-m", __spec__.name)),
        }
        rows = [[name, f"{cost.cpu:.1f}", cost.megabytes] for name, cost in costs.items()]
        print_table([f"{given.rows:,} events from CSV", "CPU seconds", "Peak MB"], rows)
        print_table(["Events", "Identical", "CPU seconds", "pandas", "Ratio"], [beside_pandas(stored / "*.parquet")])
    return None


if __name__ == "__main__":
    main()
