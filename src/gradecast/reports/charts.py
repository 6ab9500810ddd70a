"""Plotly figures as plain dictionaries. Every chart goes through `chart`, which keeps its data on the page."""

import html
from collections.abc import Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Chart = dict[str, Any]

INK, GREY, PALE, RED = "#1c2530", "#6b7683", "#dfe4ea", "#c62f26"
FONT = 'system-ui, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif'
# Plotly's default toolbar has a button that uploads the chart, and so students' data.
CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "modeBarButtons": [["toImage"]],
}


def chart(traces: Sequence[Mapping[str, Any]], x: Mapping[str, Any], y: Mapping[str, Any], **layout: Any) -> Chart:
    """`x` and `y` are Plotly axes, whose `title` is plain text."""

    def axis(given: Mapping[str, Any]) -> dict[str, Any]:
        title = {"text": as_text(given.get("title", "")), "standoff": 8}
        return {
            "gridcolor": "#eef1f4",
            "zeroline": False,
            "automargin": True,
            "fixedrange": True,
            **given,
            "title": title,
        }

    base = {
        "font": {"family": FONT, "size": 13, "color": INK},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hovermode": "closest",
        "xaxis": axis(x),
        "yaxis": axis(y),
    }
    return {"data": list(traces), "layout": base | layout, "config": CONFIG}


def level_line(mark: float) -> dict[str, object]:
    line = {"color": GREY, "width": 1, "dash": "dot"}
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": mark, "y1": mark, "line": line}


def as_text(text: str) -> str:
    """Plotly reads tags and links in any label."""
    return html.escape(text, quote=False)


def hover(texts: Iterable[str]) -> dict[str, Any]:
    return {"hovertext": [as_text(text) for text in texts], "hoverinfo": "text"}


def plotly_script() -> bytes:
    """From Plotly's own package, which is not imported: that would take longer than drawing."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("plotly")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()
