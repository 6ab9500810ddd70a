"""Student numbers and course codes: undoing what spreadsheets do to them, or refusing it."""

import polars as pl

from gradecast.intake.problems import Problems, row_count
from gradecast.records.coded import different

# A spreadsheet keeps 15 digits of a number.
KEPT_DIGITS = 15
SCIENTIFIC = r"^\d(?:[.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$"


def read_identifiers(rows: pl.DataFrame, role: str, problems: Problems) -> pl.Series:
    """The role's column with one spelling for each identifier."""
    text = pl.col("text").str.normalize("NFKC").str.replace(r'^="(.*)"$', "$1").str.strip_chars_start("'‘’")
    texts = (
        rows.group_by(text=role)
        .agg(len=row_count(rows))
        .drop_nulls()
        .with_columns(id=text.str.replace(r"^(\d+)[.,]0+$", "$1").str.strip_chars())
        .filter(pl.col("id") != "")
    )
    if damaged := _damaged(texts):
        # The whole column has one cause and one cure, so it is named once.
        bad = rows.filter(pl.col(role).is_in(damaged))
        problems.cells(bad.with_columns(example=pl.col(role).first()), role, "intake.rounded_ids", "example")
    usual = pl.col("id").sort_by(pl.col("len").sum().over("id"), "id", descending=[True, False]).first()
    texts = texts.with_columns(usual=usual.over(pl.col("id").str.to_uppercase()))
    return rows[role].replace_strict(texts["text"], texts["usual"], default=None, return_dtype=pl.String)


def _damaged(texts: pl.DataFrame) -> list[str]:
    scientific = texts.filter(pl.col("id").str.contains(SCIENTIFIC))["text"].to_list()
    long = texts.filter(pl.col("id").str.contains(rf"^[1-9]\d{{{KEPT_DIGITS},40}}$"))
    # One number in ten ends in a zero by chance; it takes many such digits in all to be sure.
    lost_digits = (long["id"].str.len_chars() - KEPT_DIGITS).sum()
    if lost_digits >= 3 and all(map(_is_rounded, long["id"])):
        return [*scientific, *long["text"]]
    return scientific


def _is_rounded(number: str) -> bool:
    return not number[KEPT_DIGITS:].strip("0") or (len(number) > 17 and int(float(number)) == int(number))


def match_spelling(ids: pl.Series, known: pl.Series) -> pl.Series:
    """Spell each id as `known` does, where the two differ only in case or leading zeros."""

    def keyed(values: pl.Series) -> pl.DataFrame:
        key = pl.col("id").str.to_uppercase().str.replace(r"^0+(\d+)$", "$1")
        return different(values).to_frame("id").with_columns(key=key)

    strangers = keyed(ids).filter(~pl.col("id").is_in(known.unique().implode()))
    pairs = strangers.join(keyed(known).filter(pl.col("key").is_unique()), on="key", suffix="_known")
    return ids.replace(pairs["id"], pairs["id_known"]) if pairs.height else ids


def restore_zeros(ids: pl.Series, origin: pl.Series) -> pl.Series:
    """Give back the leading zeros that one file or sheet lost and another kept."""
    padded = ids.str.contains(r"^0\d+$")
    if not padded.any():
        return ids
    intact = origin.is_in(origin.filter(padded).unique().implode())
    return ids.zip_with(intact, match_spelling(ids, ids.filter(intact)))


def codes_for_names(courses: pl.Series, known: pl.DataFrame) -> pl.Series:
    """Replace a course's name by its code, where just one `course` of `known` has that `course_name`."""
    pairs = known.filter(pl.col("course") != pl.col("course_name"))
    codes = (
        pairs.select("course", key=pl.col("course_name").str.normalize("NFKC"))
        .unique()
        .filter(pl.col("key").is_unique())
    )
    texts = different(courses).to_frame("text").filter(~pl.col("text").is_in(pairs["course"].implode()))
    named = texts.with_columns(key=pl.col("text").str.normalize("NFKC")).join(codes, on="key")
    return courses.replace(named["text"], named["course"]) if named.height else courses
