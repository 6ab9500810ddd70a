"""Learning behaviour: each student's traits and feedback, the indicators behind them, and any networks trained."""

from dataclasses import replace
from typing import Any

import polars as pl

from gradecast.behaviour.habits import HABITS
from gradecast.behaviour.indicators import INDICATORS
from gradecast.behaviour.traits import NEUTRAL, TRAITS, WEAK
from gradecast.lab.profiles import FINAL, Profiles
from gradecast.messages import Message
from gradecast.reports.behaviour_feedback import SHARES, amount, class_chart, feedback
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Style, Table
from gradecast.reports.training_report import result_line, score_table, verdict_line
from gradecast.reports.words import Words

WHO = ("student", "name", "course", "term", "section")
RATINGS = tuple(f"{trait}_rating" for trait in TRAITS)
STYLES: dict[str, Style] = dict.fromkeys((*INDICATORS, *TRAITS, "place"), 0)
STYLES |= dict.fromkeys((*SHARES, "attendance_rate"), "percent")
STYLES |= dict.fromkeys((*HABITS[1:], FINAL, *RATINGS), 1)
# The first two of these that were observed are drawn.
DRAWN = ("active_days", "study_minutes", "handed_share", "attended_share", "tasks_share", "work_score", "views")
MOST_UNMATCHED_NAMED = 3


def behaviour_report(profiles: Profiles, words: Words) -> Report:
    rows, learned, model = profiles.rows, profiles.learned, profiles.marks_model
    indicators, traits = ([name for name in names if name in rows.columns] for names in (INDICATORS, TRAITS))
    headings = _headings(profiles, words)
    frame = rows.with_columns(feedback(profiles, words), pl.col(traits).round(1))
    order = ("student", *INDICATORS, *TRAITS, *RATINGS, *HABITS, FINAL, "name", "course", "term", "section", "feedback")
    main = Table("behaviour", frame.select(name for name in order if name in frame.columns), STYLES, headings)
    # `train` would take a term for a fifth input.
    habits = Table("habits", profiles.habits.drop("term", strict=False), STYLES, headings)
    extras = [] if model is None else [replace(score_table(model, words), name="marks_model")]
    if learned:
        styles: dict[str, Style] = {name: 3 for name in learned.scores.columns if name.endswith("rmse")}
        extras.append(Table("trait_networks", learned.scores, styles | {"trait": "word"}, headings))
    if profiles.unmatched.height:
        extras.append(
            Table(
                "not_matched", profiles.unmatched, {"mismatch": "word"}, {"mismatch": words("in_term.column_mismatch")}
            )
        )

    students = rows["student"].n_unique()
    counts = {"students": students, "indicators": len(indicators), "traits": len(traits)}
    headline = [Message("behaviour.headline", **counts)] if indicators else []
    if profiles.habits.height:
        headline += [Message("behaviour.headline_habits", count=profiles.habits["student"].n_unique())]
    verdict = [] if model is None else [result_line(model), verdict_line(model)]

    def page() -> dict[str, Any]:
        who = [name for name in WHO if name in rows.columns and (name == "student" or rows[name].n_unique() > 1)]
        judged = [trait for trait in traits if trait not in NEUTRAL]
        weakest = replace(main, frame=_sorted(main.frame, pl.mean_horizontal(50, *judged)))
        blanks = pl.sum_horizontal(0, *(pl.col(name).is_null() for name in indicators))
        fullest = replace(main, name="indicators", frame=_sorted(main.frame, blanks))
        tones = {trait: pl.when(pl.col(trait) <= WEAK).then(pl.lit("medium")) for trait in judged}
        filters = ("course", "section", "term")
        listings = [
            *([Listing(weakest, (*who, *traits, "feedback"), tones, filters=filters, page_rows=10)] if traits else []),
            *(Listing(table) for table in extras),
            *([Listing(fullest, (*who, *indicators), filters=filters, page_rows=10)] if indicators else []),
            *([Listing(replace(habits, frame=profiles.habits), page_rows=10)] if profiles.habits.height else []),
        ]
        hints = {listing.table.name: words(f"behaviour.hint_{listing.table.name}") for listing in listings}
        hints["marks_model"] = " ".join([hints.get("marks_model", ""), *map(words, verdict)])
        drawn = [name for name in DRAWN if name in indicators][:2]
        return {
            "cards": _cards(profiles, indicators, words),
            "sections": [(listing, hints[listing.table.name], "") for listing in listings],
            "charts": [(class_chart(rows, name, words), headings[name]) for name in drawn],
            "made_of": [
                (
                    headings[trait],
                    words("behaviour.made_of", indicators=[headings[n] for n in TRAITS[trait] if n in indicators]),
                )
                for trait in traits
                if trait not in (learned.models if learned else ())
            ],
        }

    return Report(
        title=words("behaviour.title_week", week=profiles.week) if profiles.week else words("behaviour.title"),
        words=words,
        headline=headline,
        notes=[
            *([Message("behaviour.of_the_marks", result=verdict[0], verdict=verdict[1])] if model else []),
            *_notes(profiles, traits),
            *profiles.notes,
        ],
        summary={"students": students, "week": profiles.week, "indicators": indicators, "traits": traits},
        tables=[main, _comparisons(profiles, headings), habits, *extras],
        template="behaviour.html",
        page=page,
    )


def _sorted(rows: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    """The key is a mere constant where the columns that it is made of are all lacking."""
    return rows.with_columns(key=key).sort("key", maintain_order=True).drop("key")


def _headings(profiles: Profiles, words: Words) -> dict[str, str]:
    """A trait is called an index unless a network has learnt it."""
    headings = {name: words(f"value.indicator_{name}") for name in (*INDICATORS, *HABITS)}
    for trait in TRAITS:
        name, learnt = Message(f"value.trait_{trait}"), profiles.learned and trait in profiles.learned.models
        headings[trait] = words("behaviour.learnt" if learnt else "behaviour.index", trait=name)
        headings[f"{trait}_rating"] = words("behaviour.rating", trait=name)
    others = (FINAL, "feedback", "indicator", "value", "class_median", "place", "trait", "rated", "used")
    errors = ("network_rmse", "index_rmse", "linear_rmse", "mean_rmse")
    return headings | {name: words(f"behaviour.column_{name}") for name in (*others, *errors)}


def _comparisons(profiles: Profiles, headings: dict[str, str]) -> Table:
    who = profiles.rows.select(name for name in ("row", "student", "course", "term") if name in profiles.rows.columns)
    rows = who.join(profiles.comparisons, on="row", maintain_order="right")
    rows = rows.select(*who.columns[1:], "indicator", "value", "class_median", pl.col("place").round(1))
    return Table("against_classmates", rows, {"indicator": "word", "place": 0}, headings)


def _cards(profiles: Profiles, indicators: list[str], words: Words) -> list[tuple[str, ...]]:
    """The typical student, by a few of the indicators."""
    middles = profiles.comparisons.group_by("indicator").agg(pl.col("value").median())
    texts = dict(middles.select("indicator", amount(pl.col("value"))).iter_rows())
    shown = [name for name in DRAWN if name in indicators][:4]
    return [("indicators", texts[name], words(f"value.indicator_{name}"), words("behaviour.median")) for name in shown]


def _notes(profiles: Profiles, traits: list[str]) -> list[Message]:
    learned, notes = profiles.learned, []
    if learned and learned.models:
        notes.append(Message("behaviour.networks_used", traits=[Message(f"value.trait_{t}") for t in learned.models]))
    if set(traits) - set(learned.models if learned else ()):
        notes.append(Message("behaviour.only_indices"))
    if profiles.unmatched.height:
        people = profiles.unmatched.select(pl.coalesce("student", "name")).to_series().unique(maintain_order=True)
        notes.append(
            Message("behaviour.unmatched", count=len(people), examples=people.head(MOST_UNMATCHED_NAMED).to_list())
        )
    return notes
