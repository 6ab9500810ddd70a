"""The lab's long work. A study's folder holds its findings, and a training's also its model file."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from gradecast import lab
from gradecast.api import lab as commands
from gradecast.api.models import open_model, save_model
from gradecast.api.result import Result
from gradecast.intake.tables import read_table
from gradecast.messages import InputError, Language, Message
from gradecast.records.settings import Settings
from gradecast.reports.contest_report import contest_report
from gradecast.reports.prediction_report import prediction_report
from gradecast.reports.training_report import training_report
from gradecast.web import store
from gradecast.web.jobs.queue import Commit, Work
from gradecast.web.lab.models import Sheet, Study
from gradecast.web.pages.uploads import KEPT

COMMANDS: dict[str, Callable[..., Result[Any]]] = {
    "train": commands.train,
    "sweep": commands.sweep,
    "compare": commands.compare,
}
REPORTS: dict[str, tuple[Any, Any]] = {
    "train": (lab.Training, training_report),
    "predict": (lab.Prediction, prediction_report),
    "sweep": (lab.Contest, partial(contest_report, "sweep")),
    "compare": (lab.Contest, partial(contest_report, "compare")),
}


def read(work: Work, number: int) -> Commit:
    sheet = Sheet.objects.get(pk=number)
    work.progress(Message("forecast.stage_reading"), 0, 1)
    with _beside(sheet):
        table = read_table(sheet.file, (), Settings(), sheet.sheet or None)
    return lambda: Sheet.objects.filter(pk=number).update(columns=list(table.columns), rows=table.cells.height)


def run(work: Work, number: int) -> Commit:
    study = Study.objects.get(pk=number)
    options = {name: value for name, value in study.options.items() if name != "command"}
    options |= {"sheet": study.sheet.sheet or None, "config": Settings(), "progress": work.progress}
    with _beside(study.sheet):
        if study.model:
            result: Result[Any] = commands.predict(model_file(study.model.folder), study.sheet.file, **options)
        else:
            result = COMMANDS[study.command](study.sheet.file, study.target, jobs=1, **options)
    found = result.details
    store.save(work.folder, "findings", found if isinstance(found, lab.Contest) else replace(found, model=None))
    store.save(work.folder, "notes", result.input_notes)
    if isinstance(found, lab.Training):
        save_model(result, model_file(work.folder))
    return lambda: Study.objects.filter(pk=study.pk).update(folder=work.folder)


def result_of(study: Study, lang: Language) -> Result[Any]:
    kind, report = REPORTS[study.command]
    details = store.load(study.folder, "findings", kind)
    if kind is not lab.Contest:
        details = replace(details, model=open_model(model_file((study.model or study).folder))[0])
    return Result(details, report, lang, store.load(study.folder, "notes", tuple), (Path(study.sheet.file),))


def model_file(folder: str) -> Path:
    return store.place(folder) / "network.model"


def clear_old_uploads() -> None:
    old = Sheet.objects.filter(created__lt=timezone.now() - KEPT).exclude(upload="")
    old.filter(studies=None).delete()
    old.update(upload="")


@contextmanager
def _beside(sheet: Sheet) -> Iterator[None]:
    """Messages then name the file as its owner does."""
    if not sheet.upload:
        raise InputError(Message("study.upload_gone"))
    with chdir(store.place(sheet.upload)):
        yield
