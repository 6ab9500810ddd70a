"""Model files and exported weights, on disk."""

import os
from collections.abc import Collection, Sequence
from operator import methodcaller
from pathlib import Path

from gradecast import lab
from gradecast.api.result import Result
from gradecast.intake.formats import EXTENSIONS
from gradecast.lab.model_file import MAX_BYTES
from gradecast.messages import InputError, Message
from gradecast.reports.files import check_targets, write_files

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
# A model's file, what `train` returned, or the model itself.
Trained = str | os.PathLike[str] | Result[lab.Training] | lab.Model
EXPORTS = {".mat": lab.weights_mat, ".json": lab.weights_json}


def save_model(trained: Trained, model: str | os.PathLike[str] | None = None, *, weights: Paths = ()) -> None:
    """Write the `model` file that `predict` reads, and `weights` as `.mat` or `.json`: all of them, or none."""
    found, inputs = open_model(trained)
    model_targets(model, weights, inputs)
    contents = {path: EXPORTS[path.suffix.lower()](found) for path in _paths(weights)}
    if model is not None:
        contents[Path(model)] = lab.dump_model(found)
    write_files({path: methodcaller("write", data) for path, data in contents.items()})


def open_model(trained: Trained) -> tuple[lab.Model, tuple[Path, ...]]:
    """The model, and the files that it came from."""
    if isinstance(trained, lab.Model):
        return trained, ()
    if isinstance(trained, Result):
        return trained.details.model, trained.inputs
    try:
        with Path(trained).open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)
    except FileNotFoundError:
        raise InputError(Message("intake.no_such_file", file=str(trained))) from None
    except OSError as error:
        raise InputError(Message("records.unreadable", file=str(trained), why=error.strerror)) from None
    return lab.load_model(data, str(trained)), (Path(trained),)


def model_targets(
    model: str | os.PathLike[str] | None, weights: Paths, inputs: Collection[Path], reports: Sequence[Path] = ()
) -> list[Path]:
    """The files to be written, refused before any training if they could not or should not be."""
    targets = [*_paths(model or ()), *_paths(weights), *reports]
    check_targets(targets, inputs)
    for path in _paths(weights):
        if path.suffix.lower() not in EXPORTS:
            raise InputError(Message("output.unknown_form", file=str(path), kinds=list(EXPORTS)))
    # Under such a name it would most likely replace some other table.
    if model is not None and Path(model).suffix.lower() in (*EXTENSIONS, ".mat", ".html"):
        raise InputError(Message("lab.model_name", file=str(model)))
    places = [path.resolve() for path in targets]
    for path, place in zip(targets, places, strict=True):
        if places.count(place) > 1:
            raise InputError(Message("lab.named_twice", file=str(path)))
    return targets


def _paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
