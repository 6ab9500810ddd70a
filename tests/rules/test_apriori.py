from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gradecast import InputError
from gradecast.rules import frequent_itemsets


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.sampled_from("abcdef")), max_size=150), st.integers(1, 100), st.sampled_from([None, 1, 2, 4])
)
def test_itemsets_equal_those_found_by_trying_every_set(baskets, percent, size):
    counts = {
        frozenset(items): sum(set(items) <= set(basket) for basket in baskets)
        for length in range(1, (size or 6) + 1)
        for items in combinations("abcdef", length)
    }
    right = {items: n / len(baskets) for items, n in counts.items() if n and n * 100 >= percent * len(baskets)}
    found = frequent_itemsets(baskets, percent / 100, size)
    assert (dict(found), len(found)) == (right, len(right))


def test_a_support_too_low_to_finish_is_refused():
    with pytest.raises(InputError, match="too many itemsets"):
        frequent_itemsets([range(20_000)], 0.5)
