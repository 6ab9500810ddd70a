from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from gradecast import InputError
from gradecast.api.patterns import association_rules
from gradecast.rules import frequent_itemsets
from gradecast.rules.associations import Search
from gradecast.rules.chance import FisherTest
from gradecast.rules.findings import basket_rules
from tests.cli.test_commands import run
from tests.files import text_file


def pairs(result):
    return set(result.table.select("if", "then").rows())


def test_the_p_value_is_a_close_bound_from_above():
    rng = np.random.default_rng(0)
    size, outcomes, cases = 500, rng.integers(1, 500, 2000), rng.integers(1, 500, 2000)
    hits = rng.integers(np.maximum(0, outcomes + cases - size), np.minimum(outcomes, cases) + 1)
    ours = FisherTest(size).log_p(hits, cases, outcomes, np.array(size))
    exact = np.log(hypergeom.sf(hits - 1, size, outcomes, cases))
    assert (ours >= exact - 1e-8).all()
    assert (ours - exact)[exact < np.log(1e-4)].max() < 0.06


def test_unpruned_rules_equal_those_found_by_trying_every_one():
    rng = np.random.default_rng(1)
    baskets = [{"a", *(item for item in "bcdef" if rng.random() < 0.5)} for _ in range(150)]
    purchases = pl.DataFrame([(n, item) for n, b in enumerate(baskets) for item in b], ["basket", "item"], orient="row")
    found = basket_rules(purchases, Search(0.1, 0.5, 4, prune=False))

    def share(*items):
        return sum(set(items) <= basket for basket in baskets) / 150

    right = {
        (given, then): pytest.approx((both, both / share(*given), both / share(*given) / share(then)))
        for size in (1, 2, 3)
        for given in combinations("abcdef", size)
        for then in set("abcdef") - set(given)
        if (both := share(*given, then)) >= 0.1 and both / share(*given) >= 0.5 - 1e-12
    }
    names, rows = found.items["subject"], found.rules["conditions", "outcome", "support", "confidence", "lift"].rows()
    assert {(tuple(names[given]), names[then]): tuple(figures) for given, then, *figures in rows} == right


@pytest.fixture
def planted():
    """Failing needs both low coursework and evening classes. `twin` repeats `mode`, and `noise` means nothing."""
    rng = np.random.default_rng(2)
    work, evening = rng.integers(40, 101, 1500), rng.random(1500) < 0.5
    fails = rng.random(1500) < np.where((work < 60) & evening, 0.9, 0.05)
    return pl.DataFrame(
        {
            "student": np.arange(20230001, 20231501),
            "sex": np.where(fails, "f", "m"),
            "coursework": work,
            "mode": np.where(evening, "evening", "day"),
            "twin": np.where(evening, "late", "early"),
            "noise": rng.choice(list("xyz"), 1500),
            "final": np.where(fails, rng.integers(20, 60, 1500), rng.integers(60, 101, 1500)),
        }
    )


def test_a_planted_rule_is_found_once_and_without_idle_conditions(planted):
    result = association_rules(planted, then="final<60", cuts="60,85")
    both = "coursework 40 to 59 and mode = evening"
    assert pairs(result) == {(given, "final < 60") for given in ("coursework 40 to 59", "mode = evening", both)}
    cases = planted.filter(pl.col("coursework") < 60, mode="evening")
    hits, all_hits = ((frame["final"] < 60).sum() for frame in (cases, planted))
    row = result.table.filter(pl.col("if") == both).select("support", "confidence", "lift").row(0)
    assert row == pytest.approx((hits / 1500, hits / len(cases), hits / len(cases) / (all_hits / 1500)))


def test_the_order_of_rows_does_not_matter(planted):
    shuffled = planted.sample(fraction=1, shuffle=True, seed=1)
    assert association_rules(planted).table.equals(association_rules(shuffled).table)


def test_shuffled_columns_give_almost_no_rule(planted):
    tables = (
        planted.select(pl.col(n).shuffle(7 * run + k) for k, n in enumerate(planted.columns)) for run in range(10)
    )
    results = [association_rules(table, kind="table").details for table in tables]
    assert min(found.tally["found"] for found in results) > 300
    # One search in twenty may report a coincidence.
    assert sum(found.rules.height > 0 for found in results) <= 1


def test_a_blank_outcome_counts_for_nothing():
    table = pl.DataFrame({"a": ["x"] * 60 + ["y"] * 40, "b": ["p"] * 30 + [None] * 30 + ["q"] * 40})
    row = association_rules(table, then="b=p").table.select("if", "support", "confidence", "lift").row(0)
    assert row == ("a = x", pytest.approx(30 / 70), 1, pytest.approx(70 / 30))


def transcript(*groups):
    """Each group is a number of students, and their (course, term, grade)."""
    students = [marks for count, marks in groups for _ in range(count)]
    rows = [(f"s{n}", *mark) for n, marks in enumerate(students) for mark in marks]
    return pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row")


def test_a_course_rule_counts_its_own_students_and_looks_only_back():
    def took(first, second):
        return [("Calculus I", "2023-1", first), ("Calculus II", "2023-2", second)]

    marks = transcript(
        (30, took(45, 50)), (10, took(45, 65)), (6, took(75, 50)), (54, took(75, 65)), (99, took(45, 0)[:1])
    )
    result = association_rules(marks)
    assert result.table["sentence"].to_list() == [
        "Of 40 students who failed Calculus I, 30 (75%) failed Calculus II, against 36% of all who took it."
    ]
    assert result.details.links["earlier", "later", "kind"].rows() == [("Calculus I", "Calculus II", "fail")]
    for then in ("calculus ii", "Calculus II=fail", "Calculus II＝不及格", "Calculus II<60"):
        assert pairs(association_rules(marks, then=then)) == pairs(result)
    assert pairs(association_rules(marks, then="Calculus I")) == set()


def test_merely_having_taken_a_course_is_no_rule_about_its_marks():
    """Those who take Law fail Statistics more, whatever they got in Law."""
    law = [(25, [("Law", "2023-1", mark), ("Stats", "2023-2", later)]) for mark in (50, 75) for later in (50, 75)]
    assert pairs(association_rules(transcript(*law, (300, [("Art", "2023-1", 75), ("Stats", "2023-2", 75)])))) == set()


def test_the_same_term_counts_only_when_asked():
    marks = transcript(*((40, [("A", "2023-1", m), ("B", "2023-1", m), ("C", "2023-2", 75)]) for m in (50, 75)))
    assert pairs(association_rules(marks)) == set()
    assert ("failed A", "failed B") in pairs(association_rules(marks, same_term=True))


BASKETS = [["tea", "milk", "bun"], ["tea", "milk"], ["beer"], ["beer", "bun"], ["nuts", "beer", "bun"]] * 20


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        ([" ".join(basket) + " " for basket in BASKETS], ()),
        ([",".join(basket) for basket in BASKETS], ()),
        ([",".join([*basket, "", ""][:3]) for basket in BASKETS], ()),
        (["order,item", *(f"{n},{item}" for n, b in enumerate(BASKETS) for item in b)], ("--kind", "baskets")),
    ],
)
def test_baskets_in_any_layout(lines, options):
    result = run("rules", text_file("\n".join(lines)), "--then", "milk", *options)
    assert [line.split(",")[:5] for line in result.stdout.splitlines()] == [
        ["if", "then", "support", "confidence", "lift"],
        ["tea", "milk", "0.4", "1", "2.5"],
    ]


def test_a_refusal_names_a_support_that_works():
    rng = np.random.default_rng(3)
    baskets = [np.flatnonzero(row).tolist() for row in rng.random((200, 600)) < 0.3]
    with pytest.raises(InputError) as refusal:
        frequent_itemsets(baskets, 0.005)
    assert len(frequent_itemsets(baskets, refusal.value.problems[0].params["workable"])) >= 600


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--support", "5"), "such as 0.05"),
        (("--confidence", "80"), "from 0 to 1"),
        (("--then", "nothing"), "nothing"),
        (("--then", "mode=night"), "day, evening"),
        (("--then", "final<low"), "holds numbers"),
        (("--cuts", "a,b"), "--cuts"),
    ],
)
def test_bad_options_are_explained(planted, options, said):
    planted.write_csv("table.csv")
    result = run("rules", "table.csv", *options)
    assert (result.exit_code, said in result.stderr) == (2, True)


def test_a_faulty_transcript_is_refused_and_not_taken_for_a_table():
    result = run("rules", text_file("student,course,term,grade\n1,A,2023-1,70\n2,A,2023-1,seventy\n"))
    assert (result.exit_code, "seventy" in result.stderr) == (2, True)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_form_is_written_with_or_without_rules(school, lang, tmp_path):
    for name, support in (("some", 0.02), ("none", 1)):
        result = association_rules(school.grades, support=support, lang=lang)
        result.save(*(f"{name}.{form}" for form in ("html", "xlsx", "csv", "json")))
        assert ('id="graph"' in (tmp_path / f"{name}.html").read_text("utf-8")) == (name == "some")
