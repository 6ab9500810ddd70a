"""Finding the scale, and putting numbers and grade words on it."""

import polars as pl

from gradecast.intake.cells import translate
from gradecast.intake.problems import Problems
from gradecast.intake.vocabulary import Vocabulary
from gradecast.messages import InputError, Message
from gradecast.records.scale import Scale
from gradecast.records.settings import Marks
from gradecast.records.transcript import STATUS

# Marks are taken to be out of 100 only where they are too high for every other common scale.
HIGHEST_OTHER_SCALE = 50
# A sheet or a course with this many marks, all of them this low, is on a scale of its own.
STRAY_MARKS, STRAY_HIGHEST = 10, 10


def find_scale(rows: pl.DataFrame, settings: Marks, problems: Problems) -> Scale | None:
    """The scale that the settings give, else the 100-point scale if the marks leave no doubt."""
    numbers = rows.select("block", "row", "column", "course", "grade", "number").filter(pl.col("number") > 0)
    try:
        scale = Scale.parse(settings.scale or "0-100", settings.pass_mark)
    except InputError as error:
        problems.add(*error.problems)
        return None
    if settings.scale or numbers.is_empty():
        return scale
    number = pl.col("number")
    highest, median = numbers.select(number.max(), median=number.median()).row(0)
    if highest <= HIGHEST_OTHER_SCALE or (median <= HIGHEST_OTHER_SCALE / 2 and numbers.height >= STRAY_MARKS):
        top = next((top for top in (4, 5, 10, 20, 30) if highest <= top), 100)
        problems.add(
            Message(
                "intake.unclear_scale",
                place=problems.place(numbers.row(numbers["number"].arg_max() or 0, named=True), "grade"),
                highest=highest,
                example=f"--scale 0-{top} --pass-mark {top * (0.6 if top == 100 else 0.5):g}",
            )
        )
        return None
    for group in ("block", "course"):
        ranges = numbers.group_by(group).agg(pl.len(), number.max())
        strays = ranges.filter(pl.col("len") >= STRAY_MARKS, number <= STRAY_HIGHEST)[group]
        if len(strays):
            problems.cells(
                numbers.filter(pl.col(group).is_in(strays.implode())).head(1), "grade", "intake.mixed_scales"
            )
            break
    return scale


def settle_grades(rows: pl.DataFrame, scale: Scale, vocabulary: Vocabulary, problems: Problems) -> pl.DataFrame:
    """Turn `grade` from text into the mark on the scale."""
    in_five_levels = pl.col("word").is_in(vocabulary.five_level_words).any().over("course")
    as_level = pl.col("word").replace_strict(vocabulary.five_levels, default=None, return_dtype=pl.String)
    if vocabulary.five_levels and rows["word"].is_in(list(vocabulary.five_levels)).any():
        rows = rows.with_columns(word=pl.when(in_five_levels).then(pl.coalesce(as_level, "word")).otherwise("word"))

    def value(word: str) -> float | None:
        meaning = vocabulary.grades.get(word)
        if meaning is None or isinstance(meaning, str):
            return None
        return meaning if word in vocabulary.own_grades else scale.from_hundred(meaning)

    stated = pl.coalesce("number", translate(rows["word"], value, pl.Float64))
    own_hundred = pl.col("hundred_point_grade") if scale.high == 100 else pl.lit(None)
    rows = rows.rename({"grade": "cell"}).with_columns(
        grade=pl.when(stated.is_not_null()).then(pl.coalesce(own_hundred, stated))
    )
    graded = pl.col("grade").is_not_null() & (pl.col("status") != "void")
    rows = rows.with_columns(status=pl.when(graded).then(pl.lit("graded", STATUS)).otherwise("status"))
    outside = rows.filter(graded, ~pl.col("grade").is_between(scale.low, scale.high))
    problems.cells(outside, "grade", "intake.outside_scale", "cell", scale=str(scale))
    return rows
