"""Splitting earlier marks into what belongs to the course, the offering, the section and the student."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gradecast.forecasting.averages import Codes, average, mean, pooled_mean, total
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# How many marks an effect needs before it is half believed.
COURSE_SHRINK, OFFERING_SHRINK, SECTION_SHRINK, STUDENT_SHRINK = 5, 8, 10, 2
SWEEPS = 4
# A floor for variances, in squared shares of the scale, where every mark is the same.
TINY = 1e-6


def alternate(values: Floats, factors: Sequence[tuple[Codes, int, float]]) -> tuple[list[Floats], Floats]:
    """Additive effects by alternating shrunken means, and what is left. A factor is codes, size and shrink."""
    effects: list[Floats] = [np.zeros(size) for _, size, _ in factors]
    counts = [total(codes, None, size) for codes, size, _ in factors]
    left = values.copy()
    for _ in range(SWEEPS):
        for effect, count, (codes, size, shrink) in zip(effects, counts, factors, strict=True):
            change = (total(codes, left, size) - shrink * effect) / (count + shrink)
            effect += change
            left -= change[codes]
    return effects, left


@dataclass(frozen=True)
class Effects:
    """mark = mean + course + offering + section + student + noise.

    For each mark, `peer_ability` is its student's effect as their other marks show it. `signal` is what the
    mark says of its student, and `weight` how clearly: an offering that separates strong students from weak
    ones with little noise says more than one where everybody gets the same.
    """

    mean: float
    course: Floats
    offering: Floats
    section: Floats
    student: Floats
    noise: Floats
    peer_ability: Floats
    signal: Floats
    weight: Floats

    @classmethod
    def of(cls, past: Past) -> "Effects":
        history, rows = past.history, past.marked
        overall = average(past.marks, default=history.pass_mark)
        (course, student, offering, section), noise = alternate(
            past.marks - overall,
            [
                (rows.course, history.courses, COURSE_SHRINK),
                (rows.student, history.students, STUDENT_SHRINK),
                (rows.offering, history.offerings, OFFERING_SHRINK),
                (rows.section, history.sections, SECTION_SHRINK),
            ],
        )
        residual = noise + student[rows.student]
        others = total(rows.student, residual, history.students)[rows.student] - residual
        ability = others / (past.mark_counts[rows.student] - 1 + STUDENT_SHRINK)
        slope, variance = _discrimination(past, residual, ability)
        weight = slope**2 / variance
        weight /= average(weight, default=1)
        return cls(overall, course, offering, section, student, noise, ability, residual / slope, weight)


def _discrimination(past: Past, residual: Floats, ability: Floats) -> tuple[Floats, Floats]:
    """For each mark, its offering's slope on ability, relative to the usual one, and its noise variance."""
    history, rows = past.history, past.marked
    course_of = history.offering_course
    centred = ability - mean(rows.offering, ability, history.offerings)[rows.offering]
    xx, xy = (total(rows.offering, centred * values, history.offerings) for values in (centred, residual))
    one_mark = average(centred**2) + TINY
    usual = max((xy.sum() + 50 * one_mark) / (xx.sum() + 50 * one_mark), 0.2)
    course = (total(course_of, xy, history.courses) + 50 * one_mark * usual) / (
        total(course_of, xx, history.courses) + 50 * one_mark
    )
    slope = np.maximum((xy + 60 * one_mark * course[course_of]) / (xx + 60 * one_mark) / usual, 0.2)[rows.offering]
    squares = (residual - slope * usual * ability) ** 2
    variance = pooled_mean(rows.course, squares, history.courses, 20)[rows.course]
    variance += mean(rows.offering, squares - variance, history.offerings, 30)[rows.offering]
    return slope, np.maximum(variance, TINY)
