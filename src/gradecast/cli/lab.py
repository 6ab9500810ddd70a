"""`train`, `predict`, `sweep` and `compare`."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import gradecast
from gradecast.cli.forecasts import Cluster
from gradecast.cli.jobs import job
from gradecast.cli.options import Seed, help_text, option
from gradecast.messages import Message

if TYPE_CHECKING:
    from gradecast import Result

Command = TypeVar("Command", bound=Callable[..., Any])
# The shared options that only a transcript needs.
OF_TRANSCRIPTS = ("scale", "pass_mark", "column", "duplicates")


def _reading(name: str, metavar: str) -> Any:
    return option(name, metavar=metavar, panel="panel_reading")


def _network(name: str, metavar: str) -> Any:
    return option(name, metavar=metavar, panel="panel_network")


Table = Annotated[Path, typer.Argument(help=help_text("table"), metavar="TABLE")]
Target = Annotated[str, option("target", metavar="COLUMN")]
Runs = Annotated[int | None, option("runs", metavar="N")]
Sheet = Annotated[str | None, _reading("sheet", "NAME")]
Blanks = Annotated[str | None, _reading("blanks", "WORD,WORD")]
# What `train`, `sweep` and `compare` all take.
LEARNING = {
    "inputs": Annotated[str | None, option("inputs", metavar="A,B")],
    "leave_out": Annotated[str | None, option("leave_out", metavar="A,B")],
    "classes": Annotated[bool, option("classes", "--classes")],
    "split": Annotated[str | None, option("split", metavar="70/15/15")],
    "full_marks": Annotated[float | None, option("full_marks", metavar="MARK")],
    "seed": Seed,
    "jobs": Annotated[int | None, option("jobs", metavar="N")],
    "cluster": Cluster,
    "preset": Annotated[str | None, _network("preset", "NAME")],
    "hidden": Annotated[str | None, _network("hidden", "N,N")],
    "transfers": Annotated[str | None, _network("transfers", "F,F")],
    "trainer": Annotated[str | None, _network("trainer", "NAME")],
    "start": Annotated[str | None, _network("start", "NAME")],
    "epochs": Annotated[int | None, _network("epochs", "N")],
    "goal": Annotated[float | None, _network("goal", "LOSS")],
    "rate": Annotated[float | None, _network("rate", "RATE")],
    "patience": Annotated[int | None, _network("patience", "N")],
    "categories": Annotated[str | None, _reading("categories", "A,B")],
    "blanks": Blanks,
    "sheet": Sheet,
}
DEFAULTS = {"classes": False, "seed": 0}


def _learning(function: Command) -> Command:
    """Give a command the `LEARNING` options, which reach it in `**shared`."""
    *own, rest = inspect.signature(function).parameters.values()
    more = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=DEFAULTS.get(name), annotation=kind)
        for name, kind in LEARNING.items()
    ]
    vars(function)["__signature__"] = inspect.Signature([*own, *more, rest])
    return function


@job(*OF_TRANSCRIPTS)
@_learning
def train(
    context: typer.Context,
    table: Table,
    target: Target,
    model: Annotated[Path | None, option("save_model", metavar="FILE")] = None,
    weights: Annotated[list[Path] | None, option("weights", metavar="FILE")] = None,
    **shared: Any,
) -> "Result[Any]":
    from gradecast.api.models import model_targets

    model_targets(model, weights or (), [table], reports=[Path(path) for path in context.params["output"] or ()])
    result = gradecast.train(table, target, model=model, weights=weights or (), **shared)
    return result if model else replace(result, input_notes=(*result.input_notes, Message("training.not_saved")))


@job(*OF_TRANSCRIPTS)
def predict(
    model: Annotated[Path, typer.Argument(help=help_text("model"), metavar="MODEL")],
    table: Table,
    blanks: Blanks = None,
    sheet: Sheet = None,
    **shared: Any,
) -> "Result[Any]":
    return gradecast.predict(model, table, sheet=sheet, blanks=blanks, **shared)


@job(*OF_TRANSCRIPTS)
@_learning
def sweep(table: Table, target: Target, runs: Runs = None, **shared: Any) -> "Result[Any]":
    return gradecast.sweep(table, target, runs=runs, **shared)


@job(*OF_TRANSCRIPTS)
@_learning
def compare(table: Table, target: Target, runs: Runs = None, **shared: Any) -> "Result[Any]":
    return gradecast.compare(table, target, runs=runs, **shared)


COMMANDS = (train, predict, sweep, compare)
