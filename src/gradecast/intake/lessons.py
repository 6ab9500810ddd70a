"""Putting lessons in order by their labels: numbers, weeks or dates. The order of the rows says nothing."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import polars as pl

from gradecast.intake.problems import Problems
from gradecast.intake.vocabulary import Vocabulary, plain
from gradecast.records.questionnaire import CLASS

NUMERALS = "一二三四五六七八九"
COUNTED = re.compile(f"(?<=[第周期])[{NUMERALS}十]+")
DATE = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)日?(?:[ t]0?0:00(?::00(?:\.0+)?)?)?")
YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
NO_YEAR = re.compile(r"(\d\d?)[月/](\d\d?)日?")
MONTH_NAME = re.compile(r"\d[ -]?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?![a-z]| [a-z])")
# An autumn term runs on into January and February.
AUTUMN, WINTER = 9, 2


def order_lessons(rows: pl.DataFrame, vocabulary: Vocabulary, problems: Problems) -> pl.DataFrame:
    """Spell each `lesson` one way, with its `term` if there are several, and add its `turn` among all lessons."""
    texts = rows["lesson"].drop_nulls().unique().to_list()
    spelt = dict(zip(texts, _dates_spelt_alike(texts), strict=True))
    term = pl.col("term") if rows["term"].n_unique() > 1 else pl.lit(None, pl.String)
    rows = rows.with_columns(pl.col("lesson").replace(spelt), term=term)
    label = pl.concat_str("term", "lesson", separator=" ", ignore_nulls=True)
    rows = rows.with_columns(pl.col("term", "lesson").fill_null(""), label=label)
    months = [int(found[1]) for text in spelt.values() if (found := NO_YEAR.fullmatch(text))]
    wraps = bool(months) and min(months) <= WINTER and max(months) >= AUTUMN
    pairs = rows.select("term", "lesson").unique().rows()
    keys = [(vocabulary.term(term) or "", *_shape_and_numbers(lesson, wraps)) for term, lesson in pairs]
    turns = {key: turn for turn, key in enumerate(sorted({(term, numbers) for term, _, numbers in keys}))}
    known = pl.DataFrame(
        [(*pair, shape, turns[term, numbers]) for pair, (term, shape, numbers) in zip(pairs, keys, strict=True)],
        {"term": pl.String, "lesson": pl.String, "shape": pl.String, "turn": pl.Int64},
        orient="row",
    )
    rows = rows.join(known, on=["term", "lesson"], maintain_order="left")
    firsts = rows.unique([*CLASS, "label"], keep="first", maintain_order=True)
    shape, course = pl.col("shape"), [*CLASS, "term"]
    odd = shape.is_null() | (shape != shape.mode().sort().first().over(course))
    unordered = firsts.filter((odd & (pl.len().over(course) > 1)) | (pl.len().over(*CLASS, "turn") > 1))
    problems.cells(unordered, "lesson", "responses.lesson_order", "label")
    return rows.with_columns(lesson="label").drop("term", "label", "shape")


def _dates_spelt_alike(texts: list[str]) -> Iterable[str]:
    """Whether the day or the month comes first is settled by a number over 12, if anywhere."""
    pairs = [(int(found[1]), int(found[2])) for text in texts if (found := YEAR_LAST.fullmatch(text))]
    day_first, month_first = (any(pair[place] > 12 for pair in pairs) for place in (0, 1))
    for text in texts:
        if found := DATE.fullmatch(plain(text)):
            yield f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}"
        elif (found := YEAR_LAST.fullmatch(text)) and day_first != month_first:
            day, month = (found[1], found[2]) if day_first else (found[2], found[1])
            yield f"{found[3] if len(found[3]) == 4 else '20' + found[3]}-{month:0>2}-{day:0>2}"
        else:
            yield _date_in_words(text) or text


def _date_in_words(text: str) -> str | None:
    spaced = " ".join(re.split(r"[\s,-]+", text))
    for spelling in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"):
        with suppress(ValueError):
            return datetime.strptime(spaced, spelling).date().isoformat()
    return None


def _shape_and_numbers(label: str, wraps: bool) -> tuple[str | None, tuple[int, ...]]:
    """The shape is what stands before the first number, or None where the numbers give no order."""
    text = COUNTED.sub(lambda found: str(_chinese_number(found[0])), plain(label))
    numbers = [int(digits) for digits in re.findall(r"\d{1,18}", text)]
    if not numbers or YEAR_LAST.match(text) or MONTH_NAME.search(text):
        return None, tuple(numbers)
    if NO_YEAR.fullmatch(text):
        return (None if numbers[0] > 12 else "month"), (
            numbers[0] + 12 * (wraps and numbers[0] < AUTUMN - 1),
            numbers[1],
        )
    return ("date" if DATE.match(text) else re.split(r"\d", text)[0].strip()), tuple(numbers)


def _chinese_number(text: str) -> int:
    tens, ten, units = text.rpartition("十")
    return (10 * (NUMERALS.find(tens[:1]) + 1) if ten else 0) + (NUMERALS.find(units[0]) + 1 if units else 0)
