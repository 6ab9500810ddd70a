"""Association rules. Arrays in, arrays out, nothing about education."""

from gradecast.rules.apriori import Itemsets, frequent_itemsets
from gradecast.rules.baskets import Baskets

__all__ = ["Baskets", "Itemsets", "frequent_itemsets"]
