"""How good a trained network is, beside what it has to beat."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import polars as pl

from gradecast.lab import ClassScores, NumberScores, Training, method_name
from gradecast.lab.scores import POINTS
from gradecast.messages import Message
from gradecast.nets import Recipe
from gradecast.reports import lab_charts
from gradecast.reports.lab_parts import cautions, decimals_for, describe_network, describe_split, score_styles
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

CONTRACT = ("method", "rmse", "mape", "r")
# Figures within this share of each other are called the same.
SAME = 0.01
# A page lists no more test rows than this; the other forms have them all.
PAGE_ROWS = 20_000


def training_report(training: Training, words: Words) -> Report:
    tables = [score_table(training, words), _factors(training), _held_out(training, words), _curve(training)]
    tables += [_confusion(training, words)] if training.classes else []
    figures = {name: value and round(value, 6) for name, value in asdict(training.scores["network"]).items()}
    summary = {
        "target": training.target,
        "inputs": list(training.inputs),
        "classes": list(training.classes),
        "rows": dict(zip(("training", "validation", "test"), training.rows, strict=True)),
        "folds": training.folds,
        "stop": training.history.stop,
        **figures,
    }
    return Report(
        title=words("training.title", target=training.target),
        words=words,
        headline=[result_line(training), verdict_line(training)],
        notes=training.notes,
        summary=summary,
        tables=tables,
        template="training.html",
        page=partial(_page, training, {table.name: table for table in tables}, words),
    )


def _linear(training: Training) -> str:
    return "logistic" if training.classes else "least-squares"


def result_line(training: Training) -> Message:
    ours, theirs = training.scores["network"], training.scores[_linear(training)]
    rows = training.held_out.height
    if isinstance(ours, ClassScores) and isinstance(theirs, ClassScores):
        return Message("training.result_classes", rows=rows, ours=ours.accuracy, theirs=theirs.accuracy)
    errors = [f"{scores.error:.{decimals_for(ours.error)}f}" for scores in (ours, theirs)]
    return Message("training.result", rows=rows, ours=errors[0], theirs=errors[1])


def verdict_line(training: Training) -> Message:
    """Against the better baseline. A gap within two standard errors may be the luck of the test rows."""
    gap, baseline = training.lead, method_name(training.rival)
    code = "level" if abs(gap) < SAME else "ahead" if gap > 0 else "behind"
    sure = "" if code == "level" or abs(gap) > 2 * training.lead_error else "_maybe"
    return Message(f"training.{code}{sure}", baseline=baseline)


def score_table(training: Training, words: Words) -> Table:
    rows = [dict.fromkeys(CONTRACT) | asdict(scores) | {"method": name} for name, scores in training.scores.items()]
    frame = pl.DataFrame(rows).with_columns(pl.exclude("method").cast(pl.Float64))
    styles: dict[str, Style] = {**score_styles(training.scores["network"].error), "method": "word"}
    return Table("scores", frame, styles, {"brier": words("training.brier")})


def _factors(training: Training) -> Table:
    rows = [(rank, factor.column, factor.share, factor.rise) for rank, factor in enumerate(training.factors, 1)]
    frame = pl.DataFrame(rows, ["rank", "factor", "importance", "error_rise"], orient="row")
    return Table("factors", frame, {"importance": "percent", "error_rise": decimals_for(training.factors[0].rise)})


def _held_out(training: Training, words: Words) -> Table:
    headings = {name: words(f"training.{name}") for name in ("predicted", "actual")}
    if training.classes:
        return Table("held_out", training.held_out.drop("low", "high"), {"probability": "percent"}, headings)
    frame = training.held_out.with_columns(error=pl.col("predicted") - pl.col("actual"))
    decimals = decimals_for(training.scores["network"].error)
    styles: dict[str, Style] = dict.fromkeys(("predicted", "low", "high", "error"), decimals)
    return Table("held_out", frame, styles, headings)


def _curve(training: Training) -> Table:
    history = training.history
    losses = {"training_loss": history.loss, "validation_loss": history.validation_loss or [None] * len(history.loss)}
    return Table("curve", pl.DataFrame(losses, dict.fromkeys(losses, pl.Float64)).with_row_index("epoch"))


def _confusion(training: Training, words: Words) -> Table:
    names = {f"predicted_{name}": words("training.predicted_as", name=name) for name in training.classes}
    counts = pl.DataFrame(training.confusion, list(names), orient="row")
    frame = counts.insert_column(0, pl.Series("actual", training.classes))
    return Table("confusion", frame, headings=names | {"actual": words("training.actual")})


def _page(training: Training, tables: dict[str, Table], words: Words) -> dict[str, Any]:
    held_out, history = tables["held_out"], training.history
    if training.classes:
        figures = {"confusion": lab_charts.confusion_chart(training.confusion, training.classes, words)}
        wrong = pl.col("predicted") != pl.col("actual")
    else:
        figures = {
            "scatter": lab_charts.scatter_chart(training.held_out, words),
            "rows": lab_charts.rows_chart(training.held_out, words),
        }
        wrong = ~pl.col("actual").is_between(pl.col("low"), pl.col("high"))
    figures["factors"] = lab_charts.factors_chart(training.factors, words)
    figures["curve"] = lab_charts.curve_chart(history, words)
    hints = {name: words(f"training.{name}_hint") for name in figures}
    stop = Message("training.stopped", epochs=history.epochs, why=Message(f"nets.stop_{history.stop}"))
    other = Message("training.curve_of_rbf" if training.recipe else "training.curve_of_blend")
    hints["curve"] += " " + words(stop if isinstance(training.recipe, Recipe) else other)
    kind = "classes" if training.classes else "numbers"
    about_scores, full = [Message(f"training.scores_{kind}")], training.full_marks
    if not training.classes and full != 100:
        scale = full and Message("training.other_scale", full=full, points=full * POINTS / 100)
        about_scores.append(scale or Message("training.no_scale"))
    return {
        "cards": _cards(training, words),
        "cautions": cautions(training.notes),
        "scores": Listing(tables["scores"]),
        "scores_hint": " ".join(map(words, about_scores)),
        "figures": [(figure, words(f"training.{name}_title"), hints[name]) for name, figure in figures.items()],
        "factors": Listing(tables["factors"]),
        "held_out": Listing(
            replace(held_out, frame=held_out.frame.head(PAGE_ROWS)),
            tones={"actual": pl.when(wrong).then(pl.lit("medium"))},
            filters=("actual", "predicted") if training.classes else (),
            page_rows=10,
        ),
        "held_out_hint": words(f"training.held_out_{kind}")
        + (" " + words("training.first_rows", rows=PAGE_ROWS) if held_out.frame.height > PAGE_ROWS else ""),
        "method": _method(training),
    }


def _cards(training: Training, words: Words) -> list[tuple[str, ...]]:
    ours = training.scores["network"]
    if isinstance(ours, NumberScores):
        forms = {"rmse": f".{decimals_for(ours.rmse)}f", "r": ".3f"}
        forms |= {"within_3": ".0%"} if training.full_marks else {"mae": forms["rmse"]}
    else:
        forms = {"accuracy": ".1%", "balanced_accuracy": ".1%"}
    cards: list[tuple[str, ...]] = []
    for name, form in forms.items():
        shown = {method: format(v, form) for method, s in training.scores.items() if (v := vars(s)[name]) is not None}
        others = (f"{words(method_name(method))} {text}" for method, text in shown.items() if method != "network")
        detail = words.semicolon.join(others)
        cards.append(("scores", shown.get("network", "–"), words.heading(name), detail[:1].upper() + detail[1:]))
    return cards


def _method(training: Training) -> list[Message]:
    parts, recipe = training.model.predictor.parts, training.recipe
    if isinstance(recipe, Recipe):
        model = describe_network(recipe, len(training.model.encoder.labels()), len(training.classes))
    elif recipe:
        model = Message("training.rbf", units=parts[0].network.sizes[1])
    else:
        model = Message("training.blend", count=len(parts))
    return [
        model,
        Message("training.folds", folds=training.folds) if training.folds > 1 else describe_split(training.rows),
        Message("training.inputs", columns=training.inputs),
    ]
