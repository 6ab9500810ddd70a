"""The simulated university's programmes and courses."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gradecast.messages import LANGUAGES, Language

STAGES = 8
EVERYONE = -1


@cache
def catalogue() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))


def pick(pair: list[str], lang: Language) -> str:
    return pair[LANGUAGES.index(lang)]


def programme_table(count: int, lang: Language) -> pl.DataFrame:
    """Past the catalogue's own, programmes repeat with a number."""
    listed, rows = catalogue()["programmes"], []
    for number in range(count):
        round_, entry = number // len(listed), listed[number % len(listed)]
        suffix = f" {round_ + 1}" if round_ else ""
        rows.append(
            {
                "code": entry["code"] + (chr(65 + round_ // 26) + chr(65 + round_ % 26) if round_ else ""),
                "programme": pick(entry["name"], lang) + suffix,
                "college": pick(entry["college"], lang) + suffix,
                "topics": [pick(topic, lang) + suffix for topic in entry["topics"]],
            }
        )
    return pl.DataFrame(rows)


def course_table(programmes: pl.DataFrame, lang: Language, rng: np.random.Generator) -> pl.DataFrame:
    """`owner` is a programme's number or `EVERYONE`; `after` is the code of the course that it builds on."""
    rows = [{**entry, "name": pick(entry["name"], lang), "owner": EVERYONE} for entry in catalogue()["common"]]
    stages = np.repeat(np.arange(STAGES), catalogue()["per_term"]).tolist()
    for owner, (prefix, topics) in enumerate(programmes.select("code", "topics").iter_rows()):
        previous: dict[str, str] = {}
        slots = ((form, topic) for form in catalogue()["forms"] for topic in topics)
        for number, (stage, (form, topic)) in enumerate(zip(stages, slots, strict=True), 1):
            code, name = f"{prefix}{stage // 2 + 1}{number:02}", pick(form["name"], lang).format(topic)
            level = form["level"] + rng.normal(0, 3)
            rows.append(
                {
                    **form,
                    "code": code,
                    "name": name,
                    "stage": stage,
                    "owner": owner,
                    "level": level,
                    "after": previous.get(topic),
                }
            )
            previous[topic] = code
    return pl.DataFrame(rows, infer_schema_length=None).with_columns(
        pl.col("elective", "turns_hard").fill_null(False), pl.col("marking").fill_null("marks")
    )


def people(count: int, lang: Language, rng: np.random.Generator) -> list[str]:
    """Names put together at random."""
    surnames, syllables = ([pick(pair, lang) for pair in catalogue()[key]] for key in ("surnames", "syllables"))
    parts = zip(rng.choice(surnames, count), *rng.choice(syllables, (2, count)), strict=True)
    return [f"{surname}{' ' * (lang == 'en')}{(one + two).title()}" for surname, one, two in parts]
