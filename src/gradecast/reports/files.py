"""Writing files whole or not at all, and never over the user's input."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

from gradecast.messages import InputError, Message

Writer = Callable[[BinaryIO], object]


def check_targets(paths: Iterable[Path], inputs: Collection[Path]) -> None:
    """Refuse, before any work is done, a file that could not or should not be written."""
    for path in paths:
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise InputError(Message("output.no_folder", file=str(path)))
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(Message("output.is_input", file=str(path)))


def write_files(writers: Mapping[Path, Writer]) -> None:
    """Each file is written beside its place, and none is moved there until all are complete."""
    drafts: dict[Path, Path] = {}
    try:
        for number, (path, write) in enumerate(writers.items()):
            drafts[path] = path.with_name(f".gradecast-{os.getpid()}-{number}.part")
            with drafts[path].open("wb") as file:
                write(file)
        for path, draft in drafts.items():
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise InputError(Message("output.cannot_write", file=str(path), why=error.strerror or str(error))) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
