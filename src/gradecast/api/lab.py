"""Networks on any table: `train`, `predict`, `sweep` and `compare`."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any, TypeVar, Unpack, cast

import polars as pl

from gradecast import lab
from gradecast.api.models import Paths, Trained, model_targets, open_model, save_model
from gradecast.api.options import Context, Names, Options, as_list
from gradecast.api.result import Result
from gradecast.api.tables import OpenTable
from gradecast.intake.formats import Source, source_files
from gradecast.lab.encoding import NumberInput, require_columns
from gradecast.lab.parallel import sharing_work
from gradecast.messages import InputError, Message, Progress
from gradecast.reports.contest_report import contest_report
from gradecast.reports.prediction_report import prediction_report
from gradecast.reports.training_report import training_report

Details = TypeVar("Details")
ALL_CORES = -1


class LabOptions(Options, total=False):
    """Each is the option of the same name. A list may be given as on the command line: `hidden="20,10"`."""

    inputs: Names
    leave_out: Names
    categories: Names
    blanks: Names
    sheet: str | None
    classes: bool
    full_marks: float | None
    preset: str | None
    hidden: int | str | Sequence[int] | None
    transfers: Names
    trainer: str | None
    start: str | None
    epochs: int | None
    goal: float | None
    rate: float | None
    patience: int | None
    split: str | Sequence[float] | None
    seed: int
    jobs: int | None
    cluster: str | None


def train(
    table: Source,
    target: str,
    *,
    model: str | os.PathLike[str] | None = None,
    weights: Paths = (),
    **options: Unpack[LabOptions],
) -> Result[lab.Training]:
    """Train a network to predict `target`, and test it on rows that it has not seen.

    `model` is the file to save it in, and `weights` are `.mat` or `.json` files. `predict` also takes the result.
    """
    targets = model_targets(model, weights, source_files(table))
    opened, training = _run(lab.train, table, target, None, options)
    held_out = training.held_out.with_columns(row=opened.table.rows.gather(training.held_out["row"]))
    result = opened.result(replace(training, held_out=held_out), training_report, targets)
    save_model(training.model, model, weights=weights)
    return result


def predict(
    model: Trained, table: Source, *, sheet: str | None = None, blanks: Names = None, **options: Unpack[Options]
) -> Result[lab.Prediction]:
    """The table's rows in order and as they were written, with `predicted`, `low`, `high` and `outside`."""
    context, (trained, files) = Context.of(options), open_model(model)
    roles = trained.encoder.inputs
    opened = OpenTable.of(table, [role.name for role in roles], context, sheet, blanks)
    names = {role.name: opened.table.find(role.name) for role in roles}
    numbers = [names[role.name] for role in roles if isinstance(role, NumberInput)]
    with opened.naming_the_file():
        require_columns(opened.table.cells, names.values(), "lab.model_needs_columns")
    typed = opened.table.typed([*names.values()], numbers, words=set(names.values()) - set(numbers))
    with opened.naming_the_file():
        inputs = pl.DataFrame([typed[found].alias(name) for name, found in names.items()])
        prediction = lab.predict(trained, inputs, shown=opened.table.cells)
    return opened.result(prediction, prediction_report, files)


def sweep(table: Source, target: str, *, runs: int | None = None, **options: Unpack[LabOptions]) -> Result[lab.Contest]:
    """Try hidden sizes and pairs of transfer functions, and choose on validation rows."""
    opened, contest = _run(lab.sweep, table, target, runs, options)
    return opened.result(contest, partial(contest_report, "sweep"))


def compare(
    table: Source, target: str, *, runs: int | None = None, **options: Unpack[LabOptions]
) -> Result[lab.Contest]:
    """Try trainers, starts, the radial-basis network and the blend on the same rows."""
    opened, contest = _run(lab.compare, table, target, runs, options)
    return opened.result(contest, partial(contest_report, "compare"))


def _run(
    job: Callable[[pl.DataFrame, str, lab.Options, Progress], Details],
    table: Source,
    target: str,
    runs: int | None,
    options: LabOptions,
) -> tuple[OpenTable, Details]:
    own = LabOptions.__annotations__.keys() - Options.__annotations__.keys()
    context = Context.of(cast(Options, {name: value for name, value in options.items() if name not in own}))
    settings, named = _settings(options, runs), options.get("inputs")
    opened = OpenTable.of(table, [target, *as_list(named)], context, options.get("sheet"), options.get("blanks"))
    target, inputs = opened.table.find(target), opened.find_all(named, "inputs")
    examples = opened.examples(target, inputs, options.get("leave_out"), options.get("categories"))
    settings = replace(settings, inputs=tuple(name for name in inputs if name in examples.columns))
    # The cells as text take several times the memory of the numbers, and are no longer needed.
    opened = replace(opened, table=replace(opened.table, cells=opened.table.cells.clear()))
    with sharing_work(cluster=options.get("cluster")), opened.naming_the_file():
        return opened, job(examples, target, settings, context.progress)


def _settings(options: LabOptions, runs: int | None) -> lab.Options:
    known = {field.name for field in fields(lab.Options)} - {"inputs"}
    given: dict[str, Any] = {name: value for name, value in options.items() if name in known and value is not None}
    for name, kind, example in (("hidden", int, "20,10"), ("split", float, "70/15/15")):
        if isinstance(text := given.get(name), str):
            try:
                given[name] = [kind(piece) for piece in re.split("[,，/:：]", text)]
            except ValueError:
                raise InputError(Message("lab.bad_list", option=name, text=text, example=example)) from None
        if name in given:
            given[name] = (given[name],) if isinstance(given[name], int | float) else tuple(given[name])
    if "transfers" in given:
        given["transfers"] = tuple(as_list(given["transfers"]))
    return lab.Options(**{"jobs": ALL_CORES, "runs": runs, **given})
