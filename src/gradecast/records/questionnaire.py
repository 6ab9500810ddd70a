"""A lesson questionnaire, and the answers to one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from gradecast.messages import Language
from gradecast.records.settings import Section

# Every questionnaire has these two among its problems.
NO_PROBLEM, OTHER_PROBLEM = "none", "other"
# A class is one teacher's course.
CLASS = ("teacher", "course")
LESSON = (*CLASS, "lesson")


@dataclass(frozen=True, kw_only=True)
class Worded(Section):
    code: str
    zh: str = ""
    en: str = ""

    def text(self, lang: Language) -> str:
        """A school that works in one language need not write the other."""
        return (self.zh if lang == "zh" else self.en) or self.zh or self.en or self.code


@dataclass(frozen=True, kw_only=True)
class Item(Worded):
    """A statement to score. A low score points to `problem`. Agreeing with a `reversed` one is bad news."""

    problem: str = OTHER_PROBLEM
    reversed: bool = False


@dataclass(frozen=True, kw_only=True)
class Problem(Worded):
    """An answer to "what was the main difficulty?". `words` tie other questionnaires' wordings to it."""

    words: Sequence[str] = ()


@dataclass(frozen=True)
class Questionnaire(Section):
    """`choices` are the scores that can be ticked, in rising order."""

    items: Sequence[Item]
    choices: Sequence[float] = (0, 2, 4, 6, 8, 10)
    problems: Sequence[Problem] = ()

    @property
    def low(self) -> float:
        return float(self.choices[0])

    @property
    def high(self) -> float:
        return float(self.choices[-1])

    @property
    def midpoint(self) -> float:
        return (self.low + self.high) / 2

    @property
    def span(self) -> float:
        return self.high - self.low

    def problem_in(self, text: str) -> str:
        """The problem that a wording speaks of, by the longest of the problems' words in it."""
        found = [(len(word), p.code) for p in self.problems for word in p.words if word.casefold() in text.casefold()]
        return max(found, key=lambda pair: pair[0], default=(0, OTHER_PROBLEM))[1]


@dataclass(frozen=True)
class Responses:
    """A row per answer sheet, with no name and no time.

    `rows` has `teacher course lesson`, the lesson's `turn` in time, `problem`, `topics` (a list of those not
    followed), `comment`, an `author` that is only a number, and the `score_columns`: one for each item of the
    questionnaire, where high means "agree". A file without lessons has "" for each.
    """

    rows: pl.DataFrame
    questionnaire: Questionnaire
    course_names: Mapping[str, str] = field(default_factory=dict)

    @property
    def score_columns(self) -> list[str]:
        return [score_column(number) for number in range(len(self.questionnaire.items))]

    @property
    def scores(self) -> pl.DataFrame:
        """The score columns, with reversed items turned round so that high is good."""
        form = self.questionnaire
        turned = [name for name, item in zip(self.score_columns, form.items, strict=True) if item.reversed]
        return self.rows.select(self.score_columns).with_columns(-pl.col(turned) + form.low + form.high)


def score_column(number: int) -> str:
    return f"score_{number}"
