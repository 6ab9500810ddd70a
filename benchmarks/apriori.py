"""Apriori beside mlxtend, from lists of items to itemsets, which must be the same."""

import time

import pandas as pd
import polars as pl
from mlxtend.frequent_patterns import apriori
from mlxtend.preprocessing import TransactionEncoder

from benchmarks.timing import best_of, data_folder, print_table
from gradecast.nets import one_thread
from gradecast.rules import frequent_itemsets


def compare(name: str, baskets: list[list[str]], support: float, size: int | None) -> list[object]:
    encoder = TransactionEncoder()
    table = pd.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
    # The peer is timed from its own ready-made table, and in the faster of its two modes.
    theirs = []
    for low_memory in (False, True):
        start = time.process_time()
        found = apriori(table, support, use_colnames=True, max_len=size, low_memory=low_memory)
        theirs.append(time.process_time() - start)
    itemsets = dict(frequent_itemsets(baskets, support, size))
    same = itemsets.keys() == set(found["itemsets"]) and all(
        abs(itemsets[items] - share) < 1e-12 for items, share in zip(found["itemsets"], found["support"], strict=True)
    )
    ours = best_of(5, lambda: frequent_itemsets(baskets, support, size))
    return [name, f"{len(itemsets):,}", same, f"{ours:.3f}", f"{min(theirs):.2f}", f"{min(theirs) / ours:.0f}x"]


def main() -> None:
    data = data_folder(__doc__)
    marks = pl.read_csv(data / "transcripts/uit.csv")
    band = (pl.col("grade") >= 5).cast(pl.Int8) + (pl.col("grade") >= 7.5)
    items = marks.group_by("student").agg(item=pl.format("{} {}", "course", band).unique())["item"].to_list()
    rows = [compare("uit.csv, three bands a course, 3%, up to 4", items, 0.03, 4)]
    for name, support in (("chess.dat", 0.7), ("mushroom.dat", 0.2)):
        baskets = [line.split() for line in (data / "baskets" / name).read_text().splitlines()]
        rows.append(compare(f"{name}, {support:.0%}", baskets, support, None))
    print_table(["Baskets", "Itemsets", "Identical", "CPU seconds", "mlxtend", "Ratio"], rows)


if __name__ == "__main__":
    with one_thread():
        main()
