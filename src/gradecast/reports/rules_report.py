"""Association rules as sentences, as a list, and for a transcript as a graph of courses."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from gradecast.forecasting.course_rules import CourseRules
from gradecast.messages import Message
from gradecast.records.transcript import Transcript
from gradecast.reports.course_graph import course_graph
from gradecast.reports.listing import Listing
from gradecast.reports.names import course_title
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.words import Words, percent
from gradecast.rules.findings import Findings

SENTENCES = 20
STYLES: dict[str, Style] = {"support": "percent", "confidence": "percent", "base_rate": "percent", "lift": 2}
SHOWN = ("if", "then", "cases", "hits", "confidence", "base_rate", "lift", "support")


def course_rules_report(found: CourseRules, words: Words) -> Report:
    return rules_report(found.findings, words, found)


def rules_report(found: Findings, words: Words, courses: CourseRules | None = None) -> Report:
    search, source = found.search, found.source
    frame = rule_rows(found, words, courses.transcript if courses else None)
    headings = {
        name: words(f"rules.column_{name}") for name in ("if", "then", "cases", "hits", "base_rate", "sentence")
    }
    table = Table("rules", frame, STYLES, headings)
    where = Message(f"rules.among_{source}", count=found.baskets)
    headline = [Message("rules.headline" if frame.height else "rules.headline_none", count=frame.height, where=where)]
    notes = [Message("rules.tally", **found.tally) if search.prune else Message("rules.unpruned")]
    notes += [Message("rules.settings", support=search.support, confidence=search.confidence, size=search.max_size)]
    notes += [] if found.itemsets is None else [Message("rules.itemsets", count=found.itemsets)]
    notes += [Message(f"rules.read_as_{source}"), *found.notes]

    def page() -> dict[str, Any]:
        return {
            "sentences": frame["sentence"].head(SENTENCES).to_list(),
            "graph": courses and course_graph(courses, words),
            "listing": Listing(table, SHOWN, filters=("then",)),
            "hint": words(f"rules.hint_{'transcript' if courses else 'rows'}"),
        }

    counts = {"baskets": found.baskets, "itemsets": found.itemsets, "rules": frame.height}
    return Report(
        title=words("rules.title"),
        words=words,
        headline=headline,
        notes=notes,
        summary={"source": source, **counts, **found.tally, "support": search.support},
        tables=[table],
        template="rules.html",
        page=page,
    )


def rule_rows(found: Findings, words: Words, transcript: Transcript | None = None) -> pl.DataFrame:
    """The rules in words: `if`, `then`, their figures, and each as a `sentence`."""
    items = found.items.with_columns(title=_titles(transcript) if transcript else pl.col("subject"))
    used = set(found.rules["conditions"].explode()) | set(found.rules["outcome"])
    texts = pl.Series(
        [_item_text(item, words, transcript) if n in used else None for n, item in enumerate(items.to_dicts())],
        dtype=pl.String,
    )
    text = pl.element().replace_strict(pl.int_range(len(texts), eager=True), texts, return_dtype=pl.String)
    rows = found.rules.with_columns(
        pl.col("conditions").list.eval(text).list.join(words("rules.and")).alias("if"),
        then=pl.lit(texts).gather(pl.col("outcome")),
        course=pl.lit(items["subject"]).gather(pl.col("outcome")),
    )
    parts = {name: pl.col(name).cast(pl.String) for name in ("if", "then", "cases", "hits")}
    parts |= {name: percent(pl.col(name)) for name in ("confidence", "base_rate")}
    return rows.select(
        *("if", "then", "support", "confidence", "lift", "cases", "hits", "base_rate"),
        *(["course"] if transcript else []),
        sentence=words.sentence(f"rules.sentence_{found.source}", parts),
    )


def _titles(transcript: Transcript) -> pl.Expr:
    """Courses that share a name are told apart by their codes."""
    code = pl.col("subject")
    name = course_title(code, transcript)
    return pl.when(code.n_unique().over(name) > 1).then(pl.format("{} ({})", name, code)).otherwise(name)


def _item_text(item: Mapping[str, Any], words: Words, transcript: Transcript | None) -> str:
    relation, low, high = item["relation"], item["low"], item["high"]
    if transcript is None:
        code = "item_equals" if relation == "between" and low == high else f"item_{relation}"
    else:
        code = f"course_{item['subject'] if relation == 'is' else relation}"
    low, high = (None if bound is None else f"{bound:.10g}" for bound in (low, high))
    return words(f"rules.{code}", subject=item["title"], value=item["value"], low=low, high=high)
