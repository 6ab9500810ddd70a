"""A school's warning regulation, ready to apply."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gradecast.messages import InputError, Message
from gradecast.records.conditions import Condition, Values, parse_condition
from gradecast.records.measures import Measure
from gradecast.records.settings import Level, Regulation, Settings

EXAMPLES = Path(__file__).with_name("example_regulations")
DEFAULT = "credits-owed"


@dataclass(frozen=True)
class Rulebook:
    """Levels, mildest first. `example` names the shipped example, unless the school wrote its own."""

    names: tuple[str, ...]
    conditions: tuple[Condition, ...]
    yearly: bool
    example: str | None

    @classmethod
    def of(cls, settings: Settings) -> "Rulebook":
        regulation, example = settings.regulation or DEFAULT, None
        if isinstance(regulation, str):
            example, regulation = regulation, example_regulation(regulation)
        names = tuple(level.name for level in regulation.levels)
        if not names or len(set(names)) < len(names) or not all(names):
            raise InputError(Message("standing.bad_levels"))
        conditions = tuple(parse_condition(level.when) for level in regulation.levels)
        return cls(names, conditions, regulation.round == "year", example)

    @property
    def measures(self) -> set[Measure]:
        return {bound.measure for condition in self.conditions for bound in condition.bounds()}

    def uses(self, name: str) -> bool:
        return any(measure.name == name for measure in self.measures)

    def severity(self, values: Values) -> NDArray[np.int8]:
        """0 for no warning, else the number of the most severe level whose condition holds."""
        known = {measure: values(measure) for measure in self.measures}
        severity = np.zeros(np.broadcast_shapes(*(value.shape for value in known.values())), np.int8)
        for number, condition in enumerate(self.conditions, 1):
            np.copyto(severity, number, where=condition.holds(known.__getitem__))
        return severity


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.toml"))


def example_regulation(name: str) -> Regulation:
    if name not in example_names():
        raise InputError(Message("standing.unknown_regulation", name=name, known=example_names()))
    table = tomllib.loads((EXAMPLES / f"{name}.toml").read_text(encoding="utf-8"))["regulation"]
    return Regulation(tuple(Level(**level) for level in table["levels"]), table.get("round", "term"))
