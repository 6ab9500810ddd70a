"""Log lines that say what broke and where, and nothing about whom."""

import logging
import os
import traceback


class Impersonal(logging.Formatter):
    """A request is named by its route, and an exception by its type: paths and messages may quote records.

    Only Gradecast's own lines keep their words. A library's is named by the place that wrote it.
    """

    def format(self, record: logging.LogRecord) -> str:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        if record.name.startswith("gradecast."):
            text = str(record.msg)
        else:
            text = f"/{match.route}" if match else f"{record.filename}, line {record.lineno}"
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {text}"
        if not record.exc_info or not record.exc_info[1]:
            return line
        _, error, trace = record.exc_info
        return f"{line}\n{''.join(traceback.format_tb(trace))}{type(error).__qualname__}{_code(error)}"


def _code(error: BaseException) -> str:
    """What the system or the database calls it."""
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f": {os.strerror(error.errno)}"
    code = getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None)
    return f": {code}" if code else ""
