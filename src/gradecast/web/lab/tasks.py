"""The lab's long work. A study's folder holds its findings, and a training's also its model file."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.utils import timezone

from gradecast import lab
from gradecast.api.lab import predict as predict_rows
from gradecast.api.lab import train as train_network
from gradecast.api.models import open_model, save_model
from gradecast.api.result import Result
from gradecast.intake.tables import read_table
from gradecast.messages import InputError, Language, Message
from gradecast.records.settings import Settings
from gradecast.reports.prediction_report import prediction_report
from gradecast.reports.training_report import training_report
from gradecast.web import store
from gradecast.web.jobs.queue import Commit, Work
from gradecast.web.lab.models import Sheet, Study
from gradecast.web.pages.uploads import KEPT


def read(work: Work, number: int) -> Commit:
    sheet = Sheet.objects.get(pk=number)
    work.progress(Message("forecast.stage_reading"), 0, 1)
    with _beside(sheet):
        table = read_table(sheet.file, (), Settings(), sheet.sheet or None)
    return lambda: Sheet.objects.filter(pk=number).update(columns=list(table.columns), rows=table.cells.height)


def train(work: Work, number: int) -> Commit:
    study = Study.objects.get(pk=number)
    with _beside(study.sheet):
        shared: dict[str, Any] = {"sheet": study.sheet.sheet or None, "config": Settings(), "progress": work.progress}
        result = train_network(study.sheet.file, study.target, jobs=1, **shared, **study.options)
    commit = _keep(work, study, result)
    save_model(result, model_file(work.folder))
    return commit


def predict(work: Work, number: int) -> Commit:
    study = Study.objects.get(pk=number)
    assert study.model
    with _beside(study.sheet):
        shared: dict[str, Any] = {"sheet": study.sheet.sheet or None, "config": Settings(), "progress": work.progress}
        result = predict_rows(model_file(study.model.folder), study.sheet.file, **shared, **study.options)
    return _keep(work, study, result)


def result_of(study: Study, lang: Language) -> Result[Any]:
    kind: Any = lab.Prediction if study.model else lab.Training
    model, _ = open_model(model_file((study.model or study).folder))
    details = replace(store.load(study.folder, "findings", kind), model=model)
    notes = store.load(study.folder, "notes", tuple)
    return Result(
        details, prediction_report if study.model else training_report, lang, notes, (Path(study.sheet.file),)
    )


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


def _keep(work: Work, study: Study, result: Result[Any]) -> Commit:
    store.save(work.folder, "findings", replace(result.details, model=None))
    store.save(work.folder, "notes", result.input_notes)
    return lambda: Study.objects.filter(pk=study.pk).update(folder=work.folder)
