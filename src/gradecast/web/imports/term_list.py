"""The terms that are held, as a list."""

import polars as pl

from gradecast.records.transcript import Transcript
from gradecast.reports.report import Table
from gradecast.web.pages.lists import Rows


def term_rows(terms: pl.DataFrame, transcript: Transcript) -> Rows:
    frame = terms.reverse().with_columns(pl.col("^(marks|enrolled)$").replace(0, None))
    table = Table("terms", frame, {"fail_rate": "percent"}, term_labels=transcript.term_labels)
    return Rows(table, ("term", "students", "courses", "marks", "enrolled", "fail_rate"), page_rows=10)
