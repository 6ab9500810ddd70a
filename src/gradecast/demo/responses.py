"""Simulated lesson evaluations, in which most problems lower several items at once."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from gradecast.demo.curriculum import pick
from gradecast.demo.university import YEAR, University
from gradecast.feedback.forms import MEASURES_FILE, QUESTIONNAIRE_FILE, load_questionnaire
from gradecast.messages import Language
from gradecast.records.questionnaire import NO_PROBLEM

# What each problem takes off the scores for slides, materials, worthwhile and difficulty.
TANGLED: Mapping[str, Sequence[float]] = {
    "unclear_slides": (5, 1.5, 1, 0),
    "off_materials": (0.5, 5, 0.5, 2),
    "too_fast": (3.5, 0, 0.5, 4),
    "too_hard": (0, 0, 1, 5.5),
    "too_easy": (-0.5, -0.5, 4, 4),
    "little_gained": (0.5, 0.5, 5, -0.5),
}
# The chances that a problem starts in a lesson, and that it lasts into the next.
STARTS, LASTS = 0.14, 0.55
# The shares of students who meet their lesson's problem, meet one of their own, and give one score throughout.
AFFECTED, STRAY, SAME = 0.6, 0.12, 0.1
# The shares who state their difficulty, and of those who name one at random.
STATING, MISNAMING = 0.6, 0.1
DEMO_CLASSES, DEMO_LESSONS, TURNOUT = 24, 8, 0.6

HEADERS = {
    "teacher": ["任课教师", "teacher"],
    "course": ["课程名称", "course"],
    "lesson": ["课次", "lesson"],
    "problem": ["主要困难", "problem"],
    "topics": ["没听懂的知识点", "topics"],
    "comment": ["建议", "comment"],
}
TOPICS = (["基本概念", "The key idea"], ["公式推导", "The derivation"], ["例题", "The worked example"])
COMMENTS = {
    "unclear_slides": ["后排看不清课件上的小字。", "The small print cannot be read from the back."],
    "off_materials": ["符号和书上的不一样，复习时对不上。", "The notation differs from the book's."],
    "too_fast": ["还没记完就翻页了。", "The slide was gone before I had noted it."],
    "too_hard": ["希望先复习一下要用到的基础知识。", "Please go over what we need to know first."],
    "too_easy": ["这些内容上学期学过了。", "We did this last term."],
    "little_gained": ["想多看几个实际的例子。", "I would like more real examples."],
    NO_PROBLEM: ["讲得很清楚，谢谢老师。", "Very clear, thank you."],
}


def simulate_responses(
    sizes: Sequence[int], lessons: int, seed: int, effects: Mapping[str, Sequence[float]] = TANGLED
) -> pl.DataFrame:
    """Plain responses of classes of these `sizes`. `planted` is each lesson's problem, and `met` each student's."""
    rng, codes = np.random.default_rng(seed), np.array([*effects, NO_PROBLEM])
    none, losses = len(effects), np.array([*effects.values(), (0, 0, 0, 0)])
    planted = np.full((lessons + 1, len(sizes)), none)
    for lesson in range(1, lessons + 1):
        luck, last = rng.random(len(sizes)), planted[lesson - 1]
        fresh = np.where(luck < STARTS, rng.integers(0, none, len(sizes)), none)
        planted[lesson] = np.where(last == none, fresh, np.where(luck < LASTS, last, none))
    group = np.tile(np.repeat(np.arange(len(sizes)), sizes), lessons)
    turn, count = np.repeat(np.arange(1, lessons + 1), sum(sizes)), len(group)
    met = np.where(rng.random(count) < STRAY, rng.integers(0, none, count), none)
    met = np.where((planted[turn, group] != none) & (rng.random(count) < AFFECTED), planted[turn, group], met)
    generosity = (rng.normal(8.3, 0.3, len(sizes))[group] + rng.normal(0, 1, count))[:, None]
    scores = generosity - losses[met] * rng.uniform(0.7, 1.3, (count, 1)) + rng.normal(0, 1.1, (count, 4))
    scores = np.where(rng.random((count, 1)) < SAME, generosity + 1, scores)
    named = np.where(rng.random(count) < MISNAMING, rng.integers(0, none + 1, count), met)
    items = [item.code for item in load_questionnaire().items]
    return pl.DataFrame(
        {
            "teacher": pl.Series(group).cast(pl.String).str.zfill(4),
            "course": "C" + pl.Series(group).cast(pl.String),
            "lesson": turn,
            **dict(zip(items, (2 * (scores / 2).round()).clip(0, 10).astype(int).T, strict=True)),
            "problem": pl.Series(codes[named]).set(pl.Series(rng.random(count) > STATING), None),
            "planted": codes[planted[turn, group]],
            "met": codes[met],
        }
    )


def write_responses(university: University, folder: Path, lang: Language, seed: int) -> Path:
    """Eight lessons of some of this term's sections, one of them too small to show; and the two forms to edit."""
    rng, form = np.random.default_rng(seed), load_questionnaire()
    sections = university.sittings.filter(time=2 * YEAR).group_by("course", "section", "teacher").len()
    sections = sections.sort("course", "section")
    sections = sections[rng.permutation(sections.height)[:DEMO_CLASSES]]
    sizes = [*(round(TURNOUT * size) for size in sections["len"][:-1]), 4]
    rows = simulate_responses(sizes, DEMO_LESSONS, seed)
    group, luck = rows["teacher"].cast(pl.Int64), pl.Series(rng.random(rows.height))
    lost = rows["met"].is_in(["too_fast", "too_hard"]) & (luck < 0.8) | (luck < 0.04)
    topic = pl.Series([pick(pair, lang) for pair in TOPICS]).gather((group + rows["lesson"]) % len(TOPICS))
    table = rows.with_columns(
        teacher=sections["teacher"].gather(group),
        course=university.courses["name"].gather(sections["course"].gather(group)),
        lesson=pl.format(pick(["第{}周", "Week {}"], lang), "lesson"),
        problem=pl.col("problem").replace({problem.code: problem.text(lang) for problem in form.problems}),
        topics=pl.when(lost).then(topic),
        comment=pl.when(luck > pl.when(pl.col("met") == NO_PROBLEM).then(0.95).otherwise(0.75)).then(
            pl.col("met").replace({code: pick(pair, lang) for code, pair in COMMENTS.items()})
        ),
    ).drop("planted", "met")
    headers = {name: pick(pair, lang) for name, pair in HEADERS.items()} | {i.code: i.text(lang) for i in form.items}
    path = folder / "simulated-responses.csv"
    table.rename(headers).write_csv(path, include_bom=True)
    for source in (QUESTIONNAIRE_FILE, MEASURES_FILE):
        # They are there to be edited, and a second demo must not undo that.
        if not (copy := folder / f"simulated-{source.name}").exists():
            shutil.copyfile(source, copy)
    return path
