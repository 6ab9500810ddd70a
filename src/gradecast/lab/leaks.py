"""Inputs that give the target away, and so would not be known in time to use."""

import numpy as np
import polars as pl

from gradecast.lab.encoding import Encoder
from gradecast.messages import Message
from gradecast.nets import Examples
from gradecast.nets.arrays import Floats
from gradecast.nets.least_squares import least_squares, with_ones
from gradecast.nets.selection import forward_selection

# On fewer rows, chance gives such fits.
MIN_ROWS = 20
# Shares of the target's variance left unexplained. An earlier exam in the same subject leaves about 0.15.
LEFT_BY_ONE, LEFT_BY_FORMULA = 0.03, 0.005
FORMULA_TERMS = 4
MAX_BANDS, BAND_ROWS = 15, 8


def find_leaks(rows: pl.DataFrame, encoder: Encoder) -> list[Message]:
    if len(rows) < MIN_ROWS:
        return []
    examples = encoder.examples(rows)
    telling = []
    for name, span in encoder.spans():
        column = rows[name]
        keys = column.fill_null("").rank("dense") if column.dtype == pl.String else None
        values = examples.inputs[:, span.start] if keys is None else keys.to_numpy().astype(float)
        banded = not examples.classes and _is_band_of(values, examples.targets[:, 0])
        if banded or _left_by_lookup(values, examples.targets) < LEFT_BY_ONE:
            telling.append(name)
    if telling:
        return [Message("lab.leak", columns=telling, target=encoder.target)]
    if terms := _formula(examples):
        names = [name for name, span in encoder.spans() if terms & set(range(span.start, span.stop))]
        return [Message("lab.leak_formula", columns=names, target=encoder.target)]
    return []


def _left_by_lookup(values: Floats, targets: Floats) -> float:
    """Look every other row's target up from its neighbours by value, which follows any curve or cut-off."""
    order = np.lexsort((np.random.default_rng(0).random(len(values)), values))
    known, asked = order[::2], order[1::2]
    keys, groups, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    guesses = [np.interp(values[asked], keys, np.bincount(groups, one[known]) / counts) for one in targets.T]
    return _unexplained(np.transpose(guesses), targets[asked])


def _is_band_of(values: Floats, target: Floats) -> bool:
    """Whether the values cut the target into bands that never overlap, as "pass" and "fail" do."""
    keys, counts = np.unique(values, return_counts=True)
    if len(keys) > MAX_BANDS or (counts >= BAND_ROWS).sum() < 2:
        return False
    bands = np.array(sorted((target[values == key].min(), target[values == key].max()) for key in keys))
    return bool((bands[1:, 0] > bands[:-1, 1]).all())


def _formula(examples: Examples) -> set[int]:
    """The fewest columns of which the target is a weighted sum, as an exam is of coursework and the total."""
    chosen = forward_selection(examples.inputs, examples.targets, FORMULA_TERMS)
    for count in range(1, len(chosen) + 1):
        terms = examples.inputs[:, chosen[:count]]
        fitted = with_ones(terms) @ least_squares([(terms, examples.targets)])
        if _unexplained(fitted, examples.targets) < LEFT_BY_FORMULA:
            return set(chosen[:count].tolist())
    return set()


def _unexplained(guesses: Floats, targets: Floats) -> float:
    variance = float(targets.var(axis=0).mean())
    return float(((guesses - targets) ** 2).mean()) / variance if variance else 1.0
