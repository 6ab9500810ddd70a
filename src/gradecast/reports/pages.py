"""A report as one HTML file that fetches and sends nothing.

Rows and Plotly's script are embedded compressed, so that a whole university's report can still be mailed.
Each list's first page is also plain HTML, for a reader without scripts.
"""

import base64
import gzip
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gradecast.reports.charts import Chart, plotly_script
from gradecast.reports.listing import TONES, Listing
from gradecast.reports.report import Report

TEMPLATES = Path(__file__).with_name("templates")
SCRIPT_WORDS = ("search", "all", "export", "previous", "next", "showing", "no_match")


def render(report: Report) -> str:
    words = report.words
    listings: list[dict[str, Any]] = []
    charts: list[Chart] = []

    def add_listing(listing: Listing) -> dict[str, Any]:
        listings.append(listing.view(words))
        return listings[-1]

    def add_chart(chart: Chart) -> int:
        charts.append(chart)
        return len(charts) - 1

    def payload() -> Markup:
        said = {name: words(f"report.script_{name}") for name in SCRIPT_WORDS}
        data = {"listings": listings, "charts": charts, "words": said, "tones": TONES}
        return _packed(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode())

    return (
        _environment()
        .get_template(report.template)
        .render(
            report.page(),
            report=report,
            t=words,
            tones=TONES,
            add_listing=add_listing,
            add_chart=add_chart,
            payload=payload,
            plotly=lambda: _packed_plotly() if charts else "",
        )
    )


def make_environment(folders: Sequence[Path]) -> Environment:
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "auto_reload": False}
    return Environment(loader=FileSystemLoader(folders), autoescape=True, undefined=StrictUndefined, **options)


@cache
def _environment() -> Environment:
    return make_environment([TEMPLATES, TEMPLATES.with_name("static")])


@cache
def _packed_plotly() -> Markup:
    return _packed(plotly_script())


def _packed(data: bytes) -> Markup:
    return Markup(base64.b64encode(gzip.compress(data, compresslevel=3, mtime=0)).decode())
