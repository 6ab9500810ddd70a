"""Blank workbooks to fill in, and a commented settings file."""

from functools import partial
from pathlib import Path
from typing import BinaryIO

from gradecast.reports.files import Writer
from gradecast.reports.words import Words
from gradecast.reports.workbook import HEADER, open_workbook

# For each kind of table: the columns that it needs, and those that it may have.
FORMS = {
    "transcript": (
        ("student", "course", "term", "grade"),
        ("name", "course_name", "credits", "attempt", "course_type", "section", "teacher", "remark"),
    ),
    "roster": (("student", "course"), ("term", "course_name", "credits", "section", "teacher")),
    "register": (
        ("student",),
        ("name", "college", "programme", "class", "cohort", "student_status", "counsellor", "aid", "entrance_score"),
    ),
    "calendar": (("term", "start"), ()),
    "coursework": (("student", "course", "item", "score"), ("term", "out_of", "weight", "due", "submitted")),
    "attendance": (("student", "date", "presence"), ("course", "term")),
    "activity": (("student", "course", "time", "action"), ("resource", "seconds")),
}
NUMBERS = ("grade", "credits", "entrance_score", "score", "out_of", "weight", "seconds")


def blank_forms(words: Words) -> dict[str, Writer]:
    """Each file's name and its writer."""
    settings = (Path(__file__).with_name("templates") / f"settings.{words.lang}.toml").read_bytes()
    writers: dict[str, Writer] = {f"{kind}.xlsx": partial(_write_form, kind, words) for kind in FORMS}
    return writers | {"gradecast.toml": lambda file: file.write(settings)}


def _write_form(kind: str, words: Words, file: BinaryIO) -> None:
    needed, optional = FORMS[kind]
    with open_workbook(file) as book:
        sheet = book.add_worksheet(words(f"form.{kind}"))
        # As text, Excel neither drops an id's zeros nor turns 2023-1 into a date.
        text = book.add_format({"num_format": "@"})
        for index, role in enumerate((*needed, *optional)):
            sheet.set_column(index, index, 18, None if role in NUMBERS else text)
            sheet.write_string(
                0, index, words(f"form.header_{role}"), book.add_format(HEADER | {"bold": role in needed})
            )
            hint = words("form.needed" if role in needed else "form.optional") + " " + words(f"form.hint_{role}")
            sheet.data_validation(0, index, 1, index, {"validate": "any", "input_message": hint})
        sheet.freeze_panes(1, 0)
