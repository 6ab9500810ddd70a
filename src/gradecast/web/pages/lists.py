"""A report's listing on a page: searched, filtered, sorted and paged on the server, by the address's query."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

import polars as pl
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone

from gradecast.reports.listing import MOST_CHOICES, Listing
from gradecast.reports.report import Table
from gradecast.reports.words import Words

# A list with no more rows than this needs no search box.
FEW_ROWS = 10
MOST_SEARCH_WORDS = 8


@dataclass(frozen=True)
class Rows(Listing):
    """`opens` makes a column's cells links: to an address with another column's value in place of `{}`, or, if
    the address is empty, to that value itself.

    With `ticks`, each row has a box that posts that column's value.
    """

    opens: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    ticks: str | None = None
    page_rows: int = 25

    @classmethod
    def of(cls, listing: Listing, **changes: Any) -> "Rows":
        """A report's listing, whose students lead to their own pages."""
        opens = {name: (student_address(), "student") for name in ("student", "name")}
        opens = opens if "student" in listing.table.frame.columns else {}
        return cls(**{**vars(listing), "page_rows": cls.page_rows, "opens": opens, **changes})


def student_address() -> str:
    return reverse("students") + "record/{}/"


@dataclass(frozen=True)
class Column:
    """Of the visible rows. `sort` is what a click on the heading asks for. A cell is its text, tone and link."""

    name: str
    heading: str
    numeric: bool
    order: str | None
    sort: str
    cells: list[tuple[str, str, str | None]]


@dataclass(frozen=True)
class ListView:
    """Each of its parameters starts with its table's name, so that the lists of one page do not mix."""

    listing: Listing
    query: QueryDict
    words: Words

    @property
    def name(self) -> str:
        return self.listing.table.name

    def param(self, key: str) -> str:
        return self.query.get(f"{self.name}.{key}", "")

    def link(self, **changes: object) -> str:
        query = self.query.copy()
        for key, value in {"page": "", **changes}.items():
            query.pop(f"{self.name}.{key}", None)
            if value:
                query[f"{self.name}.{key}"] = str(value)
        return f"?{query.urlencode()}"

    @property
    def other_params(self) -> list[tuple[str, str]]:
        """What the search form must carry along."""
        own = (f"{self.name}.{key}" for key in ("q", "page", "sort", *(f"by.{name}" for name in self.listing.filters)))
        return [(key, self.query.get(key, "")) for key in sorted(set(self.query) - set(own))]

    @property
    def searchable(self) -> bool:
        return self.listing.table.frame.height > FEW_ROWS or self.matching.height < self.listing.table.frame.height

    @cached_property
    def matching(self) -> pl.DataFrame:
        table, frame = self.listing.table, self.listing.table.frame
        for name in self.listing.filters:
            if (chosen := self.param(f"by.{name}")) and name in frame.columns:
                frame = frame.filter(pl.col(name).cast(pl.String) == chosen)
        texts = [name for name in self.listing.shown if not frame[name].dtype.is_numeric()]
        for word in self.param("q").split()[:MOST_SEARCH_WORDS]:
            cells = pl.DataFrame(replace(table, frame=frame).translated(name, self.words) for name in texts)
            found = pl.all().cast(pl.String).str.contains(f"(?i){pl.escape_regex(word[:100])}")
            frame = frame.filter(cells.select(pl.any_horizontal(found)).to_series()) if texts else frame.clear()
        return frame

    @cached_property
    def order(self) -> pl.Series:
        """The numbers of the matching rows, as sorted."""
        name, rows = self.param("sort").removeprefix("-"), self.matching
        if name not in self.listing.shown:
            return pl.int_range(rows.height, eager=True)
        key, falling = self.listing.sort_by.get(name, name), self.param("sort").startswith("-")
        return rows.select(pl.arg_sort_by(key, descending=falling, nulls_last=True, maintain_order=True)).to_series()

    @property
    def pages(self) -> int:
        return max(1, -(-self.matching.height // self.listing.page_rows))

    @property
    def page(self) -> int:
        return min(int(self.param("page")), self.pages) if re.fullmatch(r"[1-9][0-9]{0,8}", self.param("page")) else 1

    @property
    def first(self) -> int:
        return (self.page - 1) * self.listing.page_rows

    @cached_property
    def visible(self) -> pl.DataFrame:
        if not self.param("sort"):
            return self.matching.slice(self.first, self.listing.page_rows)
        return self.matching[self.order.slice(self.first, self.listing.page_rows)]

    @cached_property
    def columns(self) -> list[Column]:
        return [self._column(name) for name in self.listing.shown]

    def _column(self, name: str) -> Column:
        listing, rows = self.listing, self.visible
        numeric = rows[listing.sort_by.get(name, name)].dtype.is_numeric() and listing.table.styles.get(name) != "word"
        order = {name: "ascending", f"-{name}": "descending"}.get(self.param("sort"))
        address, source = listing.opens.get(name, ("", "")) if isinstance(listing, Rows) else ("", "")
        texts = replace(listing, table=replace(listing.table, frame=rows)).texts(name, self.words)
        tone = listing.tones.get(name)
        tones = [""] * rows.height if tone is None else rows.with_columns(tone.fill_null("").alias("\n"))["\n"]
        links = [_filled(address, value) for value in rows[source]] if source else [None] * rows.height
        falling = order == "ascending" if order else numeric
        sort = f"-{name}" if falling else name
        return Column(
            name,
            listing.table.heading(name, self.words),
            numeric,
            order,
            sort,
            list(zip(texts, tones, links, strict=True)),
        )

    @property
    def menus(self) -> list[dict[str, Any]]:
        table, menus = self.listing.table, []
        for name in (name for name in self.listing.filters if name in table.frame.columns):
            key = pl.col(self.listing.sort_by.get(name, name)).min().alias("\n")
            values = table.frame.lazy().drop_nulls(name).group_by(name).agg(key).sort("\n", name).select(name).collect()
            chosen = self.param(f"by.{name}")
            if values.height > MOST_CHOICES:
                values = values.filter(pl.col(name).cast(pl.String) == chosen)
            if chosen or values.height + bool(values.height and table.frame[name].has_nulls()) > 1:
                texts = replace(table, frame=values).translated(name, self.words)
                choices = list(zip(values[name].cast(pl.String), texts, strict=True))
                menus.append({"name": name, "heading": table.heading(name, self.words), "choices": choices})
        return menus

    @property
    def ticks(self) -> list[Any] | None:
        column = self.listing.ticks if isinstance(self.listing, Rows) else None
        return self.visible[column].to_list() if column else None

    @property
    def exported(self) -> Table:
        """Every matching row, with the columns that the page shows or filters by, and no others."""
        frame = self.matching[self.order]
        filters = (name for name in self.listing.filters if name in frame.columns and frame[name].count())
        return replace(self.listing.table, frame=frame.select(list(dict.fromkeys([*self.listing.shown, *filters]))))

    def picked(self, posted: QueryDict) -> pl.DataFrame:
        """The rows that a bulk action is for. Only rows of the list can be picked, whatever is posted."""
        assert isinstance(self.listing, Rows)
        assert self.listing.ticks
        if posted.get("every"):
            return self.matching
        return self.listing.table.frame.filter(pl.col(self.listing.ticks).cast(pl.String).is_in(posted.getlist("tick")))


def frame_of(rows: QuerySet[Any], **columns: tuple[str, Any] | Any) -> pl.DataFrame:
    """Fields of a query as columns, each given as its type or as a field and its type. Times become local text."""
    specs = {name: spec if isinstance(spec, tuple) else (name, spec) for name, spec in columns.items()}
    # Read as text, since Django takes far longer over a date than Polars.
    dated = {name: kind for name, (_, kind) in specs.items() if kind in (pl.Date, pl.Datetime)}
    fields = (Cast(field, TextField()) if name in dated else field for name, (field, _) in specs.items())
    schema = {name: pl.String if name in dated else kind for name, (_, kind) in specs.items()}
    frame = pl.DataFrame(list(rows.values_list(*fields)), schema, orient="row")
    moment = pl.col([name for name, kind in dated.items() if kind is pl.Datetime]).str.head(19)
    moment = moment.str.to_datetime("%F %T", time_zone="UTC").dt.convert_time_zone(timezone.get_current_timezone_name())
    day = pl.col([name for name, kind in dated.items() if kind is pl.Date]).str.to_date("%F")
    return frame.with_columns(pl.col(pl.String).replace("", None)).with_columns(moment.dt.to_string("%F %R"), day)


def _filled(address: str, value: object) -> str | None:
    if value is None or not address:
        return None if value is None else str(value)
    return address.replace("{}", quote(str(value), safe=""))
