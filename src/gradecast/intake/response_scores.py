"""The scores of an evaluation: numbers or options in words, and the scale that they are on."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from gradecast.intake.cells import parse_number
from gradecast.intake.vocabulary import load_words, plain
from gradecast.messages import InputError, Message
from gradecast.records.questionnaire import Questionnaire

# A. or 1、 before an option's words, and (5分) or a face after them.
DECORATION = re.compile(r"^\(?(?:[a-j](?=[.、):])|\d+)[.、):\s-]*\(?|[\s(]*(?:\d+分?)?\)?$")
FIVE_POINTS = (1.0, 5.0)
# A longer scale is shown in ten steps.
MOST_STEPS = 10


@dataclass(frozen=True)
class Meanings:
    """What a column's different texts are: numbers, or words with their place from 0 (worst) to 1 (best)."""

    numbers: Mapping[str, float]
    words: Mapping[str, tuple[str, float]]
    unread: Sequence[str]

    @classmethod
    def of(cls, cells: pl.Series, blanks: frozenset[str], options: Sequence[str]) -> "Meanings":
        levels = [[option] for option in options] or load_words("responses")["options"]["levels"]
        places = {plain(word): place / (len(levels) - 1) for place, words in enumerate(levels) for word in words}
        numbers, words, unread = {}, {}, []
        for text in cells.drop_nulls().unique():
            folded = plain(text)
            if (word := folded if folded in places else DECORATION.sub("", folded)) in places:
                words[text] = (word, places[word])
            elif folded in blanks:
                continue
            elif (number := parse_number(re.sub(" ?(分|星|points?)$", "", folded))) is not None:
                numbers[text] = number
            else:
                unread.append(text)
        return cls(numbers, words, unread)

    def are_scores(self, cells: pl.Series) -> bool:
        """Whether most of what is written is."""
        texts = cells.cast(pl.String)
        return texts.is_in([*self.numbers, *self.words]).sum() > texts.is_in(self.unread).sum()

    def rival_words(self) -> list[str]:
        """Two options that would get one score, as 满意 and 基本满意 would."""
        found = sorted(set(self.words.values()))
        return [word for word, place in found if sum(place == other for _, other in found) > 1]

    def scores(self, cells: pl.Series, low: float, high: float, low_is_best: bool) -> pl.Series:
        values = {text: low + high - number if low_is_best else number for text, number in self.numbers.items()}
        values |= {text: round(low + place * (high - low), 9) for text, (_, place) in self.words.items()}
        known = pl.Series(list(values), dtype=pl.String), pl.Series(list(values.values()), dtype=pl.Float64)
        return cells.replace_strict(*known, default=None, return_dtype=pl.Float64).cast(pl.Float64)


def parse_bounds(text: str) -> tuple[float, float]:
    found = re.fullmatch(r"(-?\d{1,4}(?:\.\d+)?) ?(?:[-~]|to|到|至) ?\+?(-?\d{1,4}(?:\.\d+)?)", plain(text))
    if not found or float(found[1]) >= float(found[2]):
        raise InputError(Message("records.bad_scale", scale=text))
    return float(found[1]), float(found[2])


def find_bounds(numbers: set[float], form: Questionnaire, own_form: bool, levels: int) -> tuple[float, float] | None:
    """The scale, where the scores leave little doubt of it. `levels` counts the options, if there are words."""
    if own_form:
        return (form.low, form.high) if numbers <= set(form.choices) else None
    if levels:
        return (1.0, float(levels)) if numbers <= set(range(1, levels + 1)) else None
    if numbers <= set(form.choices):
        return form.low, form.high
    least, most = min(numbers), max(numbers)
    if least >= FIVE_POINTS[0] and most == FIVE_POINTS[1]:
        return FIVE_POINTS
    # Up to 7 may be a seven-point scale, and a lowest score of 1 may be that of 1-10.
    return (form.low, form.high) if least >= form.low and least != 1 and 7 < most <= form.high else None


def choices_on(low: float, high: float, scores: set[float], form: Questionnaire) -> Sequence[float]:
    if (low, high) == (form.low, form.high) and scores <= set(form.choices):
        return form.choices
    steps = int(high - low) if (high - low).is_integer() and high - low <= MOST_STEPS else MOST_STEPS
    return [round(low + (high - low) * step / steps, 9) for step in range(steps + 1)]
