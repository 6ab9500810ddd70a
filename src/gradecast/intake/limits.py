"""How large a file may be. Each limit is about twice what all years of a very large university need in one file."""

from gradecast.messages import InputError, Message

MEGABYTE = 2**20
LIMITS = {
    "megabytes": 1_000,
    "unpacked_megabytes": 1_500,
    # HTML and XML are parsed into a tree, at some fifteen times their size.
    "markup_megabytes": 300,
    "rows": 10_000_000,
    "columns": 2_000,
    "cells": 200_000_000,
    # A workbook's sheet is held as one rectangle while it is read.
    "sheet_cells": 60_000_000,
}


def check_limit(file: str, **amounts: float) -> None:
    for name, amount in amounts.items():
        if amount > LIMITS[name]:
            raise InputError(Message(f"intake.limit_{name}", file=file, limit=LIMITS[name]))
