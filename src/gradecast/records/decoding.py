"""Bytes to text."""

import chardet

# What Chinese and Western spreadsheets and editors save. An unrestricted detector guesses wrong more often.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")


def decode(data: bytes, encoding: str | None = None) -> str:
    """Raises UnicodeError where the bytes are not text in the given or detected encoding."""
    encoding = encoding or chardet.detect(data, include_encodings=ENCODINGS, no_match_encoding="gb18030")["encoding"]
    return data.decode(encoding or "utf-8")
