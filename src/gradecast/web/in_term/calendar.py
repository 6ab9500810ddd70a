"""When each term starts, and which week of which term it is."""

from dataclasses import dataclass
from datetime import date

import polars as pl
from django.utils import timezone

from gradecast.records.in_term import WEEK
from gradecast.web.imports.records import Records
from gradecast.web.in_term.models import Term, Upload

# By then the exams have been sat, and only the marks are still to come.
LAST_WEEK = 20


@dataclass(frozen=True)
class Calendar:
    starts: dict[str, date]
    today: date

    @classmethod
    def load(cls) -> "Calendar":
        """Of several dates for one term, the last to be given stands."""
        given = Upload.objects.filter(kind=Upload.Kind.CALENDAR, state=Upload.State.APPLIED).order_by("decided", "pk")
        starts = {t: date.fromisoformat(d) for some in given.values_list("holds", flat=True) for t, d in some.items()}
        held = Term.objects.exclude(today=None).values_list("today", flat=True).first()
        return cls(dict(sorted(starts.items())), held or timezone.localdate())

    @property
    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(list(self.starts.items()), {"term": pl.String, "start": pl.Date}, orient="row")

    def week(self, term: str) -> int:
        """The week that is running; 0 before the term, and where its start is not known."""
        days = (self.today - self.starts[term]).days if term in self.starts else -1
        return min(max(days // WEEK + 1, 0), LAST_WEEK)

    def term_now(self, records: Records) -> str | None:
        """Of the terms with a roster and no results, the last that has begun; or else the first."""
        waiting: list[str] = records.terms.filter(~pl.col("finished"))["term"].to_list()
        return max(filter(self.week, waiting), default=min(waiting, default=None))
