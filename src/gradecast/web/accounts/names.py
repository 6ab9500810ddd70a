"""How the files name staff, and which teachers' names they show to be shared."""

from collections import defaultdict

import polars as pl

from gradecast.web.accounts.models import username_of

# A cell may name several people, and a person by name and number: 张伟(1024)、李娜.
PERSON = r"[^,;/、|()\[\]]+"
# One person with all that is said of them: 张伟(1024), or 1024/张伟/教授.
ENTRY = r"[^,;、|]+"
STAFF_NUMBER = r"\d{3}"


def tight(name: str) -> str:
    """One spelling for a name, however it was spaced."""
    return "".join(username_of(name).split())


def named_in(cells: pl.Series) -> pl.DataFrame:
    """Each different `cell`, with each `name` or number in it, spelt as by `tight`."""
    texts = _tight_cells(cells)
    parts = texts.with_columns(pl.col("name").str.extract_all(PERSON)).explode("name")
    return pl.concat([texts, parts]).drop_nulls().unique()


def names(cells: pl.Series, person: str) -> pl.Expr:
    """Whether a row's cell in this column names the person."""
    return pl.col(cells.name).is_in(named_in(cells).filter(name=tight(person))["cell"].implode())


def with_two_numbers(cells: pl.Series) -> set[str]:
    """The names that stand beside one staff number here, and beside another there."""
    entries = _tight_cells(cells).select(pl.col("name").str.extract_all(ENTRY)).explode("name")
    parts = pl.col("name").str.extract_all(PERSON)
    is_number = pl.element().str.contains(STAFF_NUMBER)
    entries = entries.select(name=parts.list.filter(~is_number), number=parts.list.filter(is_number))
    pairs = entries.filter(pl.col("number").list.len() == 1).explode("number").explode("name").drop_nulls().unique()
    return set(pairs.filter(pl.col("name").is_duplicated())["name"])


def shared_teachers(teaching: pl.DataFrame) -> pl.DataFrame:
    """The `name`, `course` and `college` of each row of `teaching` whose `teacher` may be either of two people.

    That is so if a name has two staff numbers, or if its classes fall into groups with no course or college in common.
    With two numbers the college settles nothing, and is null.
    """
    rows = teaching.join(named_in(teaching["teacher"]), left_on="teacher", right_on="cell")
    rows = rows.select("name", "course", "college").unique().sort(pl.all())
    groups = defaultdict[str, list[set[str]]](list)
    for name, colleges in rows.drop_nulls().group_by("name", "course").agg("college").drop("course").iter_rows():
        apart = [group for group in groups[name] if group.isdisjoint(colleges)]
        groups[name] = [*apart, set(colleges).union(*(group for group in groups[name] if group not in apart))]
    numbered = pl.col("name").is_in(list(with_two_numbers(teaching["teacher"])))
    split = pl.col("name").is_in([name for name, found in groups.items() if len(found) > 1])
    return rows.filter(numbered | split).with_columns(pl.when(~numbered).then("college"))


def _tight_cells(cells: pl.Series) -> pl.DataFrame:
    texts = cells.drop_nulls().unique().to_frame("cell")
    return texts.with_columns(name=pl.col("cell").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", ""))
