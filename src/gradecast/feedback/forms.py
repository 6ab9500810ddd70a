"""The questionnaire and the catalogue of measures: the built-in ones, or an office's edited copies."""

import os
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from gradecast.messages import InputError, Message
from gradecast.records.questionnaire import NO_PROBLEM, OTHER_PROBLEM, Item, Problem, Questionnaire, Worded
from gradecast.records.settings import Section, read_toml

QUESTIONNAIRE_FILE, MEASURES_FILE = (Path(__file__).with_name(f"{name}.toml") for name in ("questionnaire", "measures"))
# What a measure for topics that were not followed is about.
TOPICS = "topics"


@dataclass(frozen=True, kw_only=True)
class Measure(Worded):
    """`about` holds codes of problems or items, or `TOPICS`."""

    about: Sequence[str]


@dataclass(frozen=True)
class Measures(Section):
    measures: Sequence[Measure]


def load_questionnaire(given: str | os.PathLike[str] | Questionnaire | None = None) -> Questionnaire:
    """One that lists no problems gets the built-in ones."""
    if given is None:
        return _default_questionnaire()
    form, file = (given, "Questionnaire") if isinstance(given, Questionnaire) else (None, str(given))
    form, usual = form or read_toml(Path(file), Questionnaire), _default_questionnaire().problems
    lacking = {NO_PROBLEM, OTHER_PROBLEM} - {problem.code for problem in form.problems}
    problems = [*form.problems, *(p for p in usual if p.code in lacking)] if form.problems else usual
    faults = _repeated(form.items, file) + _repeated(problems, file)
    if not form.items or len(form.choices) < 2 or list(form.choices) != sorted(set(form.choices)):
        faults.append(Message("responses.bad_questionnaire", file=file))
    faults += _unknown([item.problem for item in form.items], [problem.code for problem in problems], file)
    if faults:
        raise InputError(*faults)
    return replace(form, problems=problems)


def load_measures(given: str | os.PathLike[str] | Measures | None, *forms: Questionnaire) -> Measures:
    """An office's measures must be about something in one of the `forms`, or they would never be given."""
    if given is None:
        return _default_measures()
    catalogue, file = (given, "Measures") if isinstance(given, Measures) else (None, str(given))
    catalogue = catalogue or read_toml(Path(file), Measures)
    known = [*dict.fromkeys(entry.code for form in forms for entry in (*form.problems, *form.items)), TOPICS]
    named = [code for measure in catalogue.measures for code in measure.about]
    if faults := _repeated(catalogue.measures, file) + _unknown(named, known, file):
        raise InputError(*faults)
    return catalogue


def _repeated(entries: Sequence[Worded], file: str) -> list[Message]:
    counts = Counter(entry.code for entry in entries)
    return [Message("responses.repeated_code", file=file, code=code) for code, count in counts.items() if count > 1]


def _unknown(codes: Sequence[str], known: Sequence[str], file: str) -> list[Message]:
    strangers = [code for code in dict.fromkeys(codes) if code not in known]
    return [Message("responses.unknown_code", file=file, code=code, known=known) for code in strangers]


# The built-in files skip `read_toml`, whose checker takes longer to import than a class takes to analyse.
@cache
def _default_questionnaire() -> Questionnaire:
    read = tomllib.loads(QUESTIONNAIRE_FILE.read_text(encoding="utf-8"))
    return Questionnaire([Item(**e) for e in read["items"]], read["choices"], [Problem(**e) for e in read["problems"]])


@cache
def _default_measures() -> Measures:
    return Measures([Measure(**e) for e in tomllib.loads(MEASURES_FILE.read_text(encoding="utf-8"))["measures"]])
