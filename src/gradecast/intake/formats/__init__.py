"""Files to grids. A file's form is told from its first bytes, because extensions lie."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from gradecast.intake.formats.delimited import read_delimited
from gradecast.intake.formats.frames import frame_grid, read_parquet
from gradecast.intake.grid import Grid
from gradecast.intake.limits import MEGABYTE, check_limit
from gradecast.messages import InputError, Message
from gradecast.records.decoding import decode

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
        data = path.read_bytes()
    except FileNotFoundError:
        raise InputError(Message("intake.no_such_file", file=file)) from None
    except OSError as error:
        raise InputError(Message("records.unreadable", file=file, why=error.strerror)) from None
    grids = [grid for grid in _read_bytes(file, data, encoding) if _has_text(grid)]
    if not grids:
        raise InputError(Message("intake.empty_file", file=file))
    return grids


def _read_bytes(file: str, data: bytes, encoding: str | None) -> list[Grid]:
    # The workbook and markup readers are imported only for a file that needs them.
    if data.startswith((ZIP, OLE)):
        from gradecast.intake.formats.workbooks import read_workbook

        return read_workbook(file, data, packed=data.startswith(ZIP))
    if data.startswith(PARQUET):
        return [read_parquet(file, data)]
    if data.startswith(NOT_TABLES):
        raise InputError(Message("intake.not_a_table", file=file, kinds=EXTENSIONS))
    try:
        text = decode(data, encoding).lstrip("\ufeff")
    except UnicodeError:
        raise InputError(Message("intake.bad_encoding", file=file)) from None
    except LookupError:
        raise InputError(Message("intake.unknown_encoding", encoding=encoding)) from None
    if text[:1000].lstrip().startswith("<"):
        from gradecast.intake.formats.markup import read_markup

        return read_markup(file, text)
    return [read_delimited(file, text)]


def _has_text(grid: Grid) -> bool:
    return any(grid.cells[name].count() for name in grid.columns)
