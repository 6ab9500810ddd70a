"""Rules beside mlxtend's, rules left in shuffled data, and how soon a hopeless support is refused."""

import time
from pathlib import Path

import pandas as pd
import polars as pl
from mlxtend.frequent_patterns import apriori
from mlxtend.frequent_patterns import association_rules as peer_rules
from mlxtend.preprocessing import TransactionEncoder

from benchmarks.timing import best_of, data_folder, print_table
from gradecast import InputError
from gradecast.api.patterns import association_rules

SHUFFLES = 20
TEN_POINTS = {"scale": "0-10", "pass_mark": 5}


def beside_the_peer(file: Path, support: float, size: int) -> list[object]:
    """From the file to every rule of one outcome at a confidence of 0.8. The peer also lists rules of several."""
    start = time.process_time()
    encoder = TransactionEncoder()
    table = encoder.fit_transform([line.split() for line in file.read_text().splitlines()])
    itemsets = apriori(pd.DataFrame(table, columns=encoder.columns_), support, use_colnames=True, max_len=size)
    theirs = peer_rules(itemsets, min_threshold=0.8 - 1e-12, return_metrics=["support", "confidence", "lift"])
    seconds = time.process_time() - start
    theirs = theirs[theirs["consequents"].map(len) == 1]
    lifts = {(given, *then): lift for given, then, lift in theirs[["antecedents", "consequents", "lift"]].to_numpy()}

    def ours(prune: bool) -> pl.DataFrame:
        return association_rules(file, support=support, confidence=0.8, max_size=size, prune=prune).table

    rows = ours(False)["if", "then", "lift"].rows()
    same = len(rows) == len(lifts) and all(abs(lifts[frozenset(a.split(" and ")), b] - x) < 1e-9 for a, b, x in rows)
    every, pruned = (best_of(3, lambda prune=prune: ours(prune)) for prune in (False, True))
    timings = [f"{every:.2f}", f"{pruned:.2f}", f"{seconds:.2f}"]
    return [f"{file.name}, {support:.0%}, up to {size}", f"{len(rows):,}", same, ours(True).height, *timings]


def shuffled(name: str, table: pl.DataFrame, **options: object) -> list[object]:
    """A transcript's marks are shuffled within each course; a table's columns each on their own."""

    def mixed(seed: int) -> pl.DataFrame:
        if options["kind"] == "transcript":
            return table.with_columns(pl.col("grade").shuffle(seed).over("course"))
        return table.select(pl.col(column).shuffle(1000 * seed + n) for n, column in enumerate(table.columns))

    runs = [association_rules(mixed(seed), **options).summary for seed in range(SHUFFLES)]
    candidates = sum(run["found"] for run in runs) // SHUFFLES
    real = association_rules(table, **options).table.height
    return [name, f"{real:,}", f"{candidates:,}", sum(run["rules"] for run in runs)]


def refusal(file: Path, support: float) -> list[object]:
    start = time.process_time()
    try:
        association_rules(file, support=support, max_size=99)
    except InputError as error:
        workable = error.problems[0].params["workable"]
        seconds = time.process_time() - start
        count = association_rules(file, support=workable, max_size=99).summary["itemsets"]
        return [file.name, support, f"{seconds:.1f}", workable, f"{count:,}"]
    return [file.name, support, "finished", "", ""]


def main() -> None:
    data = data_folder(__doc__)
    chess, mushroom = data / "baskets/chess.dat", data / "baskets/mushroom.dat"
    print_table(
        ["Baskets", "Rules", "Identical", "After pruning", "CPU seconds, all", "Pruned", "mlxtend"],
        [beside_the_peer(chess, 0.7, 6), beside_the_peer(mushroom, 0.2, 6)],
    )
    rows = [
        shuffled(name, pl.read_csv(data / "transcripts" / name), kind="transcript", **TEN_POINTS)
        for name in ("uit.csv", "ufcg.csv")
    ]
    rows += [
        shuffled(name, pl.read_csv(data / "tables" / name), kind="table") for name in ("kalboard.csv", "attendance.csv")
    ]
    print_table(["Data", "Rules", "Candidates in a shuffle", f"Rules in {SHUFFLES} shuffles together"], rows)
    print_table(
        ["Baskets", "Support", "CPU seconds to refuse", "Suggested", "Its itemsets"],
        [refusal(chess, 0.01), refusal(mushroom, 0.001)],
    )


if __name__ == "__main__":
    main()
