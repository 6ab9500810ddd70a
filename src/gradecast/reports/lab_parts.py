"""What the lab's reports have in common."""

import math
from collections.abc import Sequence

from gradecast.messages import Message
from gradecast.nets import Recipe
from gradecast.reports.report import Style

# Notes that bear on whether the figures can be believed, and so also stand at the top of a page.
CAUTIONS = ("leak", "leak_formula", "few_rows", "maybe_classes", "none_better", "linear_network", "rows_outside")


def cautions(notes: Sequence[Message]) -> list[Message]:
    return [note for note in notes if note.code.removeprefix("lab.") in CAUTIONS]


def decimals_for(error: float) -> int:
    """Enough to show an error of this size to three figures."""
    return min(max(2 - math.floor(math.log10(error)), 0), 8) if error > 0 else 2


def score_styles(error: float) -> dict[str, Style]:
    """For a table of scores whose errors are about this size."""
    styles: dict[str, Style] = dict.fromkeys(("rmse", "mae"), decimals_for(error) + 1)
    styles |= dict.fromkeys(("r", "accuracy", "balanced_accuracy", "macro_f1", "brier"), 3)
    return styles | {"mape": 2, "within_3": "percent"}


def describe_network(recipe: Recipe, inputs: int, classes: int) -> Message:
    """`inputs` counts each category's flag. `classes` is 0 for a number."""
    network = recipe.network(inputs, max(classes, 1), bool(classes))
    return Message(
        "training.network",
        shape="-".join(map(str, network.sizes)),
        transfers=network.transfers,
        trainer=recipe.trainer_for(bool(classes)),
        start=recipe.start,
    )


def describe_split(rows: tuple[int, int, int]) -> Message:
    training, validation, test = rows
    code = "training.split_three" if validation else "training.split_two"
    return Message(code, training=training, validation=validation, test=test)
