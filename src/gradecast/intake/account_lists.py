"""Lists of the people who may sign in to the site. A person may have a row for each of their classes or roles."""

import re
from typing import Any

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.formats import Sources
from gradecast.intake.identifiers import read_identifiers
from gradecast.intake.problems import Problems
from gradecast.intake.simple_tables import one_row_each, read_rows
from gradecast.intake.vocabulary import Vocabulary, load_words, plain
from gradecast.records.settings import Settings

LONGEST = 100
ADDRESS = r"^[\w+'.-]+@[\w-]+(\.[\w-]+)+$"


def read_account_list(sources: Sources) -> pl.DataFrame:
    """`username`, `role` and `also_teaches`; then whichever details the list gives for anyone."""
    vocabulary = Vocabulary(Settings().words, "accounts")
    rows, problems = read_rows(sources, list(_words("headers")), ["username", "account_role"], Settings(), vocabulary)
    rows = rows.with_columns(
        read_identifiers(rows, "username", problems).str.to_lowercase(),
        roles=translate(rows["account_role"], _roles_in, pl.String),
        aid=translate(rows["sees_aid"], vocabulary.answers.get, pl.Boolean),
    ).drop_nulls("username")
    _check(rows, problems)
    roles = pl.col("roles").str.split(",")
    others = roles.list.set_difference(["teacher"])
    rows = rows.with_columns(account_role=others.list.first(), sees_aid="aid", teaches=roles.list.contains("teacher"))
    people = one_row_each(rows, "username", ("name", "account_role", "college", "email", "sees_aid"), problems)
    gathered = rows.group_by("username").agg(pl.col("teaches").any(), pl.col("assigned").drop_nulls().str.join(","))
    people = people.join(gathered, on="username", maintain_order="left").select(
        "username",
        *(name for name in ("name", "college", "email", "sees_aid") if people[name].count()),
        *([pl.col("assigned")] if rows["assigned"].count() else []),
        role=pl.col("account_role").fill_null("teacher"),
        also_teaches=pl.col("teaches") & pl.col("account_role").is_in(["office", "counsellor"]).fill_null(False),
    )
    return people


def split_list(text: str) -> list[str]:
    """The classes or courses in one cell."""
    return sorted({item.strip() for item in re.split(r"[,，;；、\n]", text)} - {""})


def _check(rows: pl.DataFrame, problems: Problems) -> None:
    problems.cells(rows.filter(pl.col("roles").is_null()), "account_role", "account.unknown_role")
    problems.cells(rows.filter(~pl.col("email").str.contains(ADDRESS)), "email", "account.bad_address")
    unclear = rows.filter(pl.col("sees_aid").is_not_null(), pl.col("aid").is_null())
    problems.cells(unclear, "sees_aid", "account.yes_or_no")
    for role in ("username", "name", "college", "email"):
        problems.cells(rows.filter(pl.col(role).str.len_chars() > LONGEST), role, "account.too_long", most=LONGEST)


def _roles_in(text: str) -> str | None:
    """One role, or one beside `teacher`, with commas between them."""
    known = {word: role for role, words in _words("roles").items() for word in words}
    roles = {known.get(word.strip(), "") for word in re.split(r"[,;/、+兼]", plain(text))}
    if plain(text) in known:
        return known[plain(text)]
    return None if "" in roles or len(roles - {"teacher"}) > 1 else ",".join(sorted(roles))


def _words(part: str) -> dict[str, list[Any]]:
    words: dict[str, list[Any]] = load_words("accounts")[part]
    return words
