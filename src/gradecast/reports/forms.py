"""The forms that a report can be written in, chosen by a file's extension."""

from functools import partial
from pathlib import Path
from typing import BinaryIO

from gradecast.messages import InputError, Message
from gradecast.reports.files import Writer
from gradecast.reports.plain import write_csv, write_json
from gradecast.reports.report import Report

CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".csv": "text/csv; charset=utf-8",
    ".json": "application/json",
}
EXTENSIONS = tuple(CONTENT_TYPES)


def check_form(path: Path) -> None:
    if path.suffix.lower() not in EXTENSIONS:
        raise InputError(Message("output.unknown_form", file=str(path), kinds=EXTENSIONS))


def writer(report: Report, path: Path) -> Writer:
    check_form(path)
    return partial(write_report, report, path.suffix.lower())


def write_report(report: Report, extension: str, file: BinaryIO) -> None:
    # Jinja and XlsxWriter are imported only by a run that needs them.
    if extension == ".html":
        from gradecast.reports.pages import render

        file.write(render(report).encode())
    elif extension == ".xlsx":
        from gradecast.reports.workbook import write_workbook

        write_workbook(report, file)
    elif extension == ".json":
        write_json(report, file)
    else:
        write_csv(report.tables[0].frame, file)
