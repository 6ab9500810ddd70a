"""The items that rules are made of, and what a search of any source found."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from difflib import get_close_matches
from typing import Literal

import numpy as np
import polars as pl

from gradecast.messages import InputError, Message
from gradecast.rules.apriori import fewest_baskets, frequent_itemsets
from gradecast.rules.associations import Search, find_rules
from gradecast.rules.baskets import Baskets
from gradecast.rules.questions import Survey

Relation = Literal["has", "is", "between", "band", "under", "up_to", "over", "from", "failed", "passed"]
ITEMS = {"subject": pl.String, "relation": pl.String, "value": pl.String, "low": pl.Float64, "high": pl.Float64}


@dataclass(frozen=True)
class Item:
    """Something that is true of a basket. `is` takes a `value`; `between` includes both bounds, `band` only the low."""

    subject: str
    relation: Relation = "has"
    value: str | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Findings:
    """`rules` and `tally` are those of `Associations`; their item numbers are rows of `items`.

    `itemsets` is the number of frequent itemsets, where all the rules come from one set of baskets.
    """

    source: Literal["transcript", "table", "baskets"]
    baskets: int
    search: Search
    items: pl.DataFrame
    rules: pl.DataFrame
    tally: dict[str, int]
    notes: tuple[Message, ...] = ()
    itemsets: int | None = None


def item_table(items: Sequence[Item]) -> pl.DataFrame:
    return pl.DataFrame(list(map(astuple, items)), ITEMS, orient="row")


def basket_rules(purchases: pl.DataFrame, search: Search, then: str | None = None) -> Findings:
    """Rules among plain items, from a row per `basket` and `item`. `then` names the one outcome that is wanted."""
    purchases = purchases.select(pl.col("basket").rank("dense") - 1, "item").unique()
    size, counts = purchases["basket"].n_unique(), purchases["item"].value_counts().sort("item")
    if then is not None and then not in counts["item"]:
        near = get_close_matches(then, counts["item"].to_list(), 5) or counts["item"].head(5).to_list()
        raise InputError(Message("rules.no_such_item", item=then, near=near))
    names = counts.filter(pl.col("count") >= fewest_baskets(search.support, size))["item"]
    pairs = purchases.join(names.to_frame().with_row_index("number"), on="item")
    basket, item = (pairs[name].to_numpy().astype(np.intp) for name in ("basket", "number"))
    outcomes = [number for number, name in enumerate(names) if then in (None, name)]
    baskets = Baskets.of_pairs(basket, item, range(len(names)), size)
    found = find_rules(Survey(baskets.bits, size, np.arange(len(names)), outcomes), search)
    itemsets = None if then else len(frequent_itemsets(baskets, search.support, search.max_size))
    items = item_table([Item(name) for name in names])
    return Findings("baskets", size, search, items, found.rules, found.tally, itemsets=itemsets)
