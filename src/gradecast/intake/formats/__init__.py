"""Files to grids. A file's form is told from its first bytes, because extensions lie."""

import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from gradecast.intake.formats.delimited import SAMPLE_CHARACTERS, read_delimited
from gradecast.intake.formats.frames import frame_grid, read_parquet
from gradecast.intake.grid import Grid
from gradecast.intake.limits import MEGABYTE, check_limit
from gradecast.messages import InputError, Message
from gradecast.records.decoding import open_text

Source = str | os.PathLike[str] | pl.DataFrame
# Grids that were read before stand for their files.
Sources = Source | Sequence[Source] | Sequence[Grid]
EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
ZIP, OLE, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
NOT_TABLES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"Rar!", b"7z\xbc\xaf", b"\x1f\x8b", b"\x7fELF")


def read_grids(sources: Sources, encoding: str | None = None) -> list[Grid]:
    """Every sheet of every file, folder or data frame. The problems of all files are raised together."""
    grids, problems = list[Grid](), list[Message]()
    for source in _expand(sources):
        try:
            if isinstance(source, Path):
                grids += _read_file(source, encoding)
            else:
                grids.append(source if isinstance(source, Grid) else frame_grid(source))
        except InputError as error:
            problems += error.problems
    if problems or not grids:
        raise InputError(*problems or [Message("intake.no_files")])
    return grids


def source_files(sources: Sources) -> list[Path]:
    return [source for source in _expand(sources) if isinstance(source, Path)]


def _expand(sources: Sources) -> Iterator[Any]:
    for source in sources if isinstance(sources, list | tuple) else [sources]:
        if not isinstance(source, str | os.PathLike):
            yield source
        elif (path := Path(source)).is_dir():
            # Excel's lock files start with ~$, and other programs' with a dot.
            found = [p for p in path.rglob("[!.~]*") if p.suffix.lower() in EXTENSIONS and p.is_file()]
            if not found:
                raise InputError(Message("intake.empty_folder", folder=str(path), kinds=EXTENSIONS))
            yield from sorted(found)
        else:
            yield path


def _read_file(path: Path, encoding: str | None) -> list[Grid]:
    file = str(path)
    try:
        check_limit(file, megabytes=path.stat().st_size / MEGABYTE)
        with path.open("rb") as opened:
            # A pipe cannot be read twice.
            stream = opened if opened.seekable() else io.BytesIO(opened.read())
            grids = [grid for grid in _read_stream(file, stream, encoding) if _has_text(grid)]
    except FileNotFoundError:
        raise InputError(Message("intake.no_such_file", file=file)) from None
    except OSError as error:
        raise InputError(Message("records.unreadable", file=file, why=error.strerror)) from None
    if not grids:
        raise InputError(Message("intake.empty_file", file=file))
    return grids


def _read_stream(file: str, stream: BinaryIO, encoding: str | None) -> list[Grid]:
    start = stream.read(max(map(len, NOT_TABLES)))
    stream.seek(0)
    # The workbook and markup readers are imported only for a file that needs them.
    if start.startswith((ZIP, OLE)):
        from gradecast.intake.formats.workbooks import read_workbook

        return read_workbook(file, stream.read(), packed=start.startswith(ZIP))
    if start.startswith(PARQUET):
        return [read_parquet(file, stream.read())]
    if start.startswith(NOT_TABLES):
        raise InputError(Message("intake.not_a_table", file=file, kinds=EXTENSIONS))
    try:
        text = open_text(stream, encoding)
    except LookupError:
        raise InputError(Message("intake.unknown_encoding", encoding=encoding)) from None
    try:
        with text:
            return _read_text(file, text)
    except UnicodeError:
        raise InputError(Message("intake.bad_encoding", file=file)) from None


def _read_text(file: str, text: io.TextIOWrapper) -> list[Grid]:
    head = text.read(2 * SAMPLE_CHARACTERS).lstrip("\ufeff")
    if head[:1000].lstrip().startswith("<"):
        from gradecast.intake.formats.markup import read_markup

        return read_markup(file, head + text.read())
    return [read_delimited(file, head, text)]


def _has_text(grid: Grid) -> bool:
    return any(grid.coded[name].count() for name in grid.columns)
