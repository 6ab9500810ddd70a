"""Columns that are dropped on import: identity-card numbers, IP addresses and passwords."""

import re

import polars as pl

from gradecast.intake.vocabulary import header_key, load_words

IDENTITY_CARD = r"[1-9]\d{5}(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d{4}[\dxX]"
# An octet has no leading zero, which tells an address from most numbers with dots between their thousands.
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
IP_ADDRESS = rf"({_OCTET}\.){{3}}{_OCTET}|([\da-fA-F]{{1,4}}:){{7}}[\da-fA-F]{{1,4}}|[\da-fA-F:]{{2,}}::[\da-fA-F:]*"
SECRET = rf"""^['="]*({IDENTITY_CARD}|{IP_ADDRESS})\b"""
# Under any header, a column is dropped when this share of its cells look like one. Others may hold a passport's.
SECRET_SHARE = 0.3


def is_secret(header: str, cells: pl.Series) -> bool:
    if re.search("|".join(load_words("tables")["secret_headers"]), header_key(header)):
        return True
    return cells.dtype == pl.String and cells.str.contains(SECRET).sum() > SECRET_SHARE * cells.count()
