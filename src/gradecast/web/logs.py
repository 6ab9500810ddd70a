"""Log lines that say what broke and where, and nothing about whom."""

import logging
import traceback


class Impersonal(logging.Formatter):
    """A request is named by its route, and an exception by its type: paths and messages may quote records."""

    def format(self, record: logging.LogRecord) -> str:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        text = f"/{match.route}" if match else str(record.msg)
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {text}"
        if not record.exc_info or not record.exc_info[0]:
            return line
        kind, _, trace = record.exc_info
        return f"{line}\n{''.join(traceback.format_tb(trace))}{kind and kind.__qualname__}"
