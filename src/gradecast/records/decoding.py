"""Bytes to text."""

import io
from typing import BinaryIO

import chardet

# What Chinese and Western spreadsheets and editors save. An unrestricted detector guesses wrong more often.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
# More than the detector weighs.
SAMPLE_BYTES = 2**20


def open_text(stream: BinaryIO, encoding: str | None = None) -> io.TextIOWrapper:
    """Reading it raises UnicodeError where the bytes are not text in the given or detected encoding."""
    stream.seek(0)
    head = stream.read(SAMPLE_BYTES)
    stream.seek(0)
    encoding = encoding or chardet.detect(head, include_encodings=ENCODINGS, no_match_encoding="gb18030")["encoding"]
    return io.TextIOWrapper(stream, encoding or "utf-8", newline="")


def decode(data: bytes, encoding: str | None = None) -> str:
    return open_text(io.BytesIO(data), encoding).read()
