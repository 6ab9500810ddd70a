"""Training curves, predicted against actual, factors, the confusion matrix and a sweep's grid."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
import polars as pl

from gradecast.lab import Factor
from gradecast.nets import History
from gradecast.reports.charts import GREY, INK, PALE, RED, Chart, as_text, chart, hover
from gradecast.reports.words import Words

MOST_POINTS, MOST_STARS, MOST_FACTORS, CURVE_POINTS = 3000, 50, 12, 300
# Okabe and Ito's colours, which readers with any colour vision can tell apart; dashes tell more lines apart.
COLOURS = (INK, "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
DASHES = ("solid", "dash", "dot")
SHADES = [[0, "#ffffff"], [1, "#7fa6c9"]]
LOGARITHMIC = {"type": "log", "exponentformat": "none", "dtick": "D2"}


def curve_chart(history: History, words: Words) -> Chart:
    curves = {words("column.training_loss"): history.loss, words("column.validation_loss"): history.validation_loss}
    traces = [
        _line(range(len(losses)), losses, name, {"color": colour, "dash": dash})
        for (name, losses), colour, dash in zip(curves.items(), COLOURS, DASHES, strict=False)
        if losses
    ]
    if history.validation_loss:
        kept = {"x": [history.kept_epoch], "y": [history.validation_loss[history.kept_epoch]], "mode": "markers"}
        marker = {"symbol": "circle-open", "size": 12, "color": INK}
        traces.append({**kept, "name": words("training.kept_epoch"), "marker": marker})
    return chart(traces, {"title": words("column.epoch")}, _loss_axis(traces, words))


def race_chart(histories: Mapping[str, History], by_seconds: bool, words: Words) -> Chart:
    """Several trainers' losses. Both axes are logarithmic, so the start, at epoch 0, is left out."""
    styles = cycle({"color": colour, "dash": dash} for dash, colour in product(DASHES, COLOURS))
    traces = [
        _line(history.seconds[1:] if by_seconds else range(1, len(history.loss)), history.loss[1:], name, style)
        for (name, history), style in zip(histories.items(), styles, strict=False)
    ]
    for trace in (trace for trace in traces if trace["x"]):
        # A quick trainer's whole line may be narrower than a dash.
        sizes = [0] * (len(trace["x"]) - 1) + [9]
        trace |= {"mode": "lines+markers", "marker": {"size": sizes, "opacity": 1}}
    across = {"title": words("column.seconds" if by_seconds else "column.epoch"), **LOGARITHMIC, "dtick": 1}
    return chart(traces, across, _loss_axis(traces, words), legend={"font": {"size": 11}})


def scatter_chart(held_out: pl.DataFrame, words: Words) -> Chart:
    rows = held_out[_spread(held_out.height, MOST_POINTS)]
    both = pl.concat([rows["actual"], rows["predicted"]])
    ends = [both.min(), both.max()]
    diagonal = {"x": ends, "y": ends, "mode": "lines", "line": {"color": GREY, "width": 1, "dash": "dot"}}
    points = {"x": rows["actual"].to_list(), "y": rows["predicted"].to_list(), "mode": "markers"}
    traces = [diagonal, {**points, "marker": {"color": INK, "size": 6, "opacity": 0.45}, **_labels(rows, words)}]
    return chart(traces, {"title": words("training.actual")}, {"title": words("training.predicted")}, showlegend=False)


def rows_chart(held_out: pl.DataFrame, words: Words) -> Chart:
    """The studies' figure: a red star for each prediction and a circle for what happened."""
    rows = held_out.sort("predicted", "row")[_spread(held_out.height, MOST_STARS)]
    points = {"x": list(range(rows.height)), "mode": "markers", **_labels(rows, words)}
    reach = {"array": rows["high"] - rows["predicted"], "arrayminus": rows["predicted"] - rows["low"]}
    ranges = {"symmetric": False, "color": PALE, "thickness": 5, "width": 0} | {k: [*v] for k, v in reach.items()}
    styles: dict[str, dict[str, Any]] = {
        "predicted": {"marker": {"symbol": "star", "size": 9, "color": RED}, "error_y": ranges},
        "actual": {"marker": {"symbol": "circle-open", "size": 8, "color": INK}},
    }
    traces = [{**points, "y": [*rows[n]], "name": words(f"training.{n}"), **style} for n, style in styles.items()]
    return chart(traces, {"title": words("training.rows_axis"), "showticklabels": False, "showgrid": False}, {})


def factors_chart(factors: Sequence[Factor], words: Words) -> Chart:
    shown = factors[:MOST_FACTORS]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [round(factor.share, 4) for factor in shown],
        "y": list(range(len(shown))),
        "marker": {"color": INK},
        "width": min(0.7, len(shown) / MOST_FACTORS + 0.1),
        "texttemplate": "%{x:.0%}",
        "textposition": "outside",
        "cliponaxis": False,
        **hover(factor.column for factor in shown),
    }
    across = {"title": words("column.importance"), "tickformat": ".0%", "range": [0, 1.1 * shown[0].share or 1]}
    return chart([bars], across, _named_ticks([factor.column for factor in shown]) | {"autorange": "reversed"})


def confusion_chart(counts: Sequence[Sequence[int]], classes: Sequence[str], words: Words) -> Chart:
    shares = [[count / max(sum(row), 1) for count in row] for row in counts]
    across, down = ({"title": words(f"training.{n}"), **_named_ticks(classes)} for n in ("predicted", "actual"))
    return _grid(shares, [[f"{count:,}" for count in row] for row in counts], across, down)


def sweep_chart(nets: pl.DataFrame, decimals: int, words: Words) -> Chart:
    """Validation error by hidden size and pair of transfers. The better its rank, the darker a cell."""
    sizes, pairs = (nets[name].unique(maintain_order=True).to_list() for name in ("hidden", "transfers"))
    ranked = nets.with_columns(shade=(pl.col("validation_error").rank(descending=True) / pl.len()) ** 2)
    cells = ranked.drop_nulls("validation_error").rows_by_key(["transfers", "hidden"], named=True, unique=True)
    texts = {key: f"{c['validation_error']:.{decimals}f}{' ★' * c['chosen']}" for key, c in cells.items()}
    return _grid(
        [[cells.get((pair, size), {}).get("shade") for size in sizes] for pair in pairs],
        [[texts.get((pair, size), "") for size in sizes] for pair in pairs],
        {"title": words("column.hidden"), **_named_ticks(sizes)},
        {"title": words("column.transfers"), **_named_ticks(pairs)},
    )


def _grid(shades: list[list[Any]], texts: list[list[str]], across: dict[str, Any], down: dict[str, Any]) -> Chart:
    cells = {"type": "heatmap", "z": shades, "zmin": 0, "zmax": 1, "colorscale": SHADES, "showscale": False}
    labels = {"text": texts, "texttemplate": "%{text}", "textfont": {"color": INK, "size": 13}, "hoverinfo": "skip"}
    return chart([cells | labels | {"xgap": 2, "ygap": 2}], across, down | {"autorange": "reversed"})


def _named_ticks(names: Sequence[str]) -> dict[str, Any]:
    """By position, since Plotly would read a name such as 2023 as a number."""
    texts = [as_text(name if len(name) <= 32 else name[:31] + "…") for name in names]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": texts,
        "showgrid": False,
        "ticks": "",
        "ticklabelstandoff": 6,
    }


def _line(x: Sequence[float], y: Sequence[float], name: str, style: Mapping[str, str]) -> Chart:
    """A long curve is thinned, least at its start, where it changes most."""
    kept = np.unique(np.geomspace(1, len(y), CURVE_POINTS).round().astype(int) - 1) if y else ()
    points = {"x": [x[i] for i in kept], "y": [float(f"{y[i]:.5g}") for i in kept]}
    return {**points, "name": as_text(name), "mode": "lines" if len(y) > 1 else "markers", "line": {**style}}


def _loss_axis(traces: Sequence[Chart], words: Words) -> dict[str, Any]:
    """Ticks at 1, 2 and 5 suit a fall of a decade or two."""
    losses = [loss for trace in traces for loss in trace["y"] if loss > 0] or [1]
    fall = max(losses) / min(losses)
    ticks = {"type": "linear"} if fall < 5 else LOGARITHMIC if fall < 1000 else {"type": "log", "exponentformat": "e"}
    return {"title": words("training.loss_axis"), "tickformat": "~g", **ticks}


def _labels(rows: pl.DataFrame, words: Words) -> dict[str, Any]:
    points = rows.select("row", "predicted", "actual").iter_rows()
    return hover(words("training.point", row=str(row), predicted=guess, actual=actual) for row, guess, actual in points)


def _spread(size: int, most: int) -> list[int]:
    return [round(place) for place in np.linspace(0, size - 1, min(size, most))]
