"""XLSX, XLS and ODS."""

import io
import math
import struct
import zipfile
import zlib

import fastexcel
import polars as pl
from lxml import etree

from gradecast.intake.formats.package import Package
from gradecast.intake.grid import Grid
from gradecast.intake.limits import check_limit
from gradecast.messages import InputError, Message

# Office wraps a password-protected XLSX in an OLE file with a stream of this name.
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
DAMAGE = (
    fastexcel.FastExcelError,
    ValueError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
    etree.XMLSyntaxError,
    KeyError,
    EOFError,
)


def read_workbook(file: str, data: bytes, packed: bool) -> list[Grid]:
    protected = InputError(Message("intake.password", file=file))
    if not packed and ENCRYPTED in data:
        raise protected
    if not packed and _is_cut_short(data):
        raise InputError(Message("intake.damaged", file=file))
    try:
        shown = Package(file, zipfile.ZipFile(io.BytesIO(data))).inspect() if packed else {}
        book = fastexcel.read_excel(data)
        names = book.sheet_names
        return [
            Grid.of_frame(file, name if len(names) > 1 or _is_named(name) else None, cells)
            for name in names
            if (cells := _cells(file, book, name, shown.get(name, {}))).height
        ]
    except InputError:
        raise
    except DAMAGE as error:
        if "password" in str(error).lower():
            raise protected from None
        if "Cell limit exceeded" in str(error):
            check_limit(file, sheet_cells=math.inf)
        raise InputError(Message("intake.damaged", file=file)) from None


def _is_cut_short(data: bytes) -> bool:
    """Whether an OLE file lacks sectors that its own table lists. The loader would panic, or read only a part."""
    if len(data) < 1024:
        return True
    size, (tables,) = 1 << data[30], struct.unpack_from("<I", data, 44)
    present, listed = -(-len(data) // size) - 1, (tables - 1) * (size // 4)
    places = struct.unpack_from(f"<{min(tables, 109)}I", data, 76)
    if 0 < tables <= len(places):
        last = data[(places[-1] + 1) * size :][:size]
        listed += -(-len(last.rstrip(b"\xff")) // 4) if len(last) == size else size
    return max(places, default=present) >= present or listed > present


def _is_named(sheet: str) -> bool:
    return not sheet.lower().startswith(("sheet", "工作表"))


def _cells(file: str, book: fastexcel.ExcelReader, name: str, shown: dict[int, dict[int, str]]) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, dtypes="string", skip_rows=0, schema_sample_rows=1)
    check_limit(file, columns=sheet.width)
    frame = sheet.to_polars()
    # The reader leaves out empty columns on the left; cells are named by their true place.
    found = {info.absolute_index: frame[info.name] for info in sheet.selected_columns}
    columns = []
    for index in range(max(found, default=-1) + 1):
        column = found.get(index, pl.repeat(None, frame.height, dtype=pl.String, eager=True))
        if texts := {row: text for row, text in shown.get(index, {}).items() if row < frame.height}:
            column = column.scatter(list(texts), list(texts.values()))
        columns.append(column.alias(str(index)))
    return pl.DataFrame(columns)
