"""A sweep or a comparison: which candidate was chosen, and how all of them did."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import polars as pl

from gradecast.lab import Candidate, Contest, method_name
from gradecast.messages import Message
from gradecast.nets import History
from gradecast.reports.lab_charts import race_chart, sweep_chart
from gradecast.reports.lab_parts import cautions, decimals_for, describe_split, score_styles
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words

Kind = Literal["sweep", "compare"]
# The candidate's name says these, and the lead gives the runs.
NOT_ON_PAGE = ("hidden", "transfers", "trainer", "start", "runs", "mae")


def contest_report(kind: Kind, contest: Contest, words: Words) -> Report:
    frame, best = contest.table(), contest.best
    error = best.validation_error
    styles: dict[str, Style] = {**score_styles(error), "candidate": "word", "epochs": 0, "seconds": 3}
    styles |= dict.fromkeys(("validation_error", "validation_spread"), decimals_for(error) + 1)
    measure = words("training.brier" if contest.classes else "column.rmse")
    headings = {"validation_error": words("contest.validation", measure=measure), "start": words("contest.start")}
    headings |= {name: words(f"contest.test_{name}") for name in ("rmse", "accuracy", "brier")}
    table = Table("candidates", frame, styles, headings)
    rows = dict(zip(("training", "validation", "test"), contest.rows, strict=True))
    return Report(
        title=words(f"contest.title_{kind}", target=contest.target),
        words=words,
        headline=[_choice(contest), _on_test_rows(contest, frame), *_next_step(best)],
        notes=contest.notes,
        summary={"target": contest.target, "inputs": list(contest.inputs), "rows": rows, "chosen": best.name},
        tables=[table, *([_curves(contest)] if kind == "compare" else [])],
        template="contest.html",
        page=partial(_page, kind, contest, table, words),
    )


def _choice(contest: Contest) -> Message:
    best = contest.best
    name = Message("contest.named", name=best.name) if best.recipe else method_name(best.method)
    count = sum(one.method in ("bp", "rbf", "blend") for one in contest.candidates)
    return Message("contest.choice", name=name, count=count, runs=len(best.trials))


def _on_test_rows(contest: Contest, frame: pl.DataFrame) -> Message:
    measure, linear = ("accuracy", "logistic") if contest.classes else ("rmse", "least-squares")
    ours, theirs = (frame.filter(candidate=name)[measure].item() for name in (contest.best.name, linear))
    if contest.classes:
        return Message("training.result_classes", rows=contest.rows[2], ours=ours, theirs=theirs)
    ours, theirs = (f"{error:.{decimals_for(ours)}f}" for error in (ours, theirs))
    return Message("training.result", rows=contest.rows[2], ours=ours, theirs=theirs)


def _next_step(best: Candidate) -> list[Message]:
    if not (recipe := best.recipe):
        return [Message("contest.next_blend" if best.method == "blend" else "contest.next_rbf")]
    settings = {
        "hidden": ",".join(map(str, recipe.hidden)),
        "transfers": ",".join(recipe.transfers),
        "trainer": recipe.trainer,
        "start": recipe.start,
    }
    return [Message("contest.next", options=" ".join(f"--{name} {v}" for name, v in settings.items() if v))]


def _curves(contest: Contest) -> Table:
    """Every run's, for drawing a paper's own figure."""
    schema = {"seconds": pl.Float64, "training_loss": pl.Float64, "validation_loss": pl.Float64}
    parts = [
        pl.DataFrame([history.seconds, history.loss, history.validation_loss], schema, orient="col")
        .with_row_index("epoch")
        .select(pl.lit(one.name).alias("candidate"), pl.lit(run).alias("run"), pl.all())
        for one in contest.candidates
        for run, trial in enumerate(one.trials, 1)
        if (history := trial.history)
    ]
    return Table("curves", pl.concat(parts) if parts else pl.DataFrame(schema=schema))


def _page(kind: Kind, contest: Contest, table: Table, words: Words) -> dict[str, Any]:
    if kind == "sweep":
        decimals = decimals_for(contest.best.validation_error)
        figures = {"grid": sweep_chart(table.frame.drop_nulls("hidden"), decimals, words)}
    else:
        middling = {one.name: history for one in contest.candidates if (history := _middle_run(one))}
        figures = {name: race_chart(middling, name == "by_seconds", words) for name in ("by_epoch", "by_seconds")}
    hints = {name: words(f"contest.{name}_hint") for name in figures}
    if contest.classes and "by_epoch" in hints:
        hints["by_epoch"] += " " + words("contest.two_losses")
    ranked = table.frame.sort("validation_error", nulls_last=True, maintain_order=True)
    ranked = ranked.with_columns(chosen=pl.when("chosen").then(pl.lit("★")))
    shown = ["chosen", *(name for name in ranked.columns if name not in (*NOT_ON_PAGE, "chosen"))]
    # The baselines stay in view, however many candidates beat them.
    plain = replace(table, name="baselines", frame=table.frame.tail(2))
    return {
        "cautions": cautions(contest.notes),
        "figures": [(chart, words(f"contest.{name}_title"), hints[name]) for name, chart in figures.items()],
        "candidates": Listing(replace(table, frame=ranked), shown, page_rows=20 if kind == "compare" else 10),
        "baselines": Listing(plain, [n for n in shown[1:] if n != "validation_spread"]) if kind == "sweep" else None,
        "method": [describe_split(contest.rows), Message("training.inputs", columns=contest.inputs)],
    }


def _middle_run(candidate: Candidate) -> History | None:
    histories = sorted((trial.history for trial in candidate.trials if trial.history), key=lambda h: h.loss[-1])
    return histories[len(histories) // 2] if histories else None
