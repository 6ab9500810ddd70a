"""Writing files whole or not at all, and never over the user's input."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gradecast.messages import InputError, Message

Writer = Callable[[BinaryIO], object]


def check_targets(paths: Iterable[Path], inputs: Collection[Path]) -> None:
    """Refuse, before any work is done, a file that could not or should not be written."""
    for path in paths:
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise InputError(Message("output.no_folder", file=str(path)))
        if path.is_file():
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(Message("output.is_input", file=str(path)))
            try:
                # Windows replaces no file that Excel has open.
                path.open("r+b").close()
            except OSError as error:
                raise _unwritable(path, error) from None


def write_files(writers: Mapping[Path, Writer]) -> None:
    """Each file is written beside its place, and none is moved there until all are complete."""
    drafts: dict[Path, Path] = {}
    try:
        for number, (path, write) in enumerate(writers.items()):
            drafts[path] = path.with_name(f".gradecast-{os.getpid()}-{number}.part")
            with flushed(drafts[path]) as file:
                write(file)
        for path, draft in drafts.items():
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def flushed(path: Path) -> Iterator[BinaryIO]:
    """A new file, which is on the disk afterwards. Otherwise a power cut could leave its new name on nothing."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def flush_names(folder: Path) -> None:
    """A new or changed name is on the disk only once its folder is. Windows has no way to ask for that."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(Message("output.cannot_write", file=str(path), why=error.strerror or str(error)))
