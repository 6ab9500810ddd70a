"""Inputs that describe the course, from its earlier offerings. Its department stands in for a new one."""

import numpy as np

from gradecast.forecasting.averages import average, mean, pooled_mean, total
from gradecast.forecasting.effects import TINY, Effects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# An offering of this many students says half as much as a very large one.
HALF_SIZE = 15


def course_inputs(past: Past, effects: Effects) -> dict[str, Floats]:
    history = past.history
    sizes = total(past.marked.offering, None, history.offerings)
    by_course = _levels(past, effects) | _drift(past, effects, sizes) | _similar(past, effects, sizes)
    inputs = {name: values[past.roster.course] for name, values in by_course.items()}
    return inputs | {"credits": history.credits[past.roster.index], "teacher": _teacher(past, effects)}


def _levels(past: Past, effects: Effects) -> dict[str, Floats]:
    history, marked, size = past.history, past.marked, past.history.courses
    department, lately = history.department_of_course, marked.decay(0.7)
    known = total(marked.course, None, size) > 0
    of_department = mean(department, effects.course, size, 1, 1.0 * known)[department]
    passed = past.marks >= history.pass_mark
    decided = total(past.decided.course, None, size)
    return {
        "level": effects.mean + np.where(known, effects.course, of_department),
        "course_mean": pooled_mean(marked.course, past.marks, size, 5, lately),
        "passing_mean": pooled_mean(marked.course[passed], past.marks[passed], size, 5, lately[passed]),
        "course_spread": np.sqrt(np.maximum(pooled_mean(marked.course, effects.noise**2, size, 5, lately), 0)),
        "course_fails": pooled_mean(past.decided.course, past.fails, size, 5, past.decided.decay(0.7)),
        "course_history": np.log1p(total(marked.course, lately, size)),
        "pass_or_fail": 1.0 * (~known & ((decided > 0) | (not len(past.marks)))),
    }


def _drift(past: Past, effects: Effects, sizes: Floats) -> dict[str, Floats]:
    """How the course's offerings have strayed from its level."""
    history, size = past.history, past.history.courses
    course, ages = history.offering_course, past.ages[history.offering_term]
    trust = sizes / (sizes + HALF_SIZE)
    lately = trust * 0.6**ages
    same_season = history.season[history.offering_term] == history.season[past.term]
    latest = np.full(size, -1)
    np.maximum.at(latest, course[sizes > 0], np.flatnonzero(sizes))
    return {
        "drift": mean(course, effects.offering, size, 0.5, lately),
        "season_drift": mean(course, effects.offering, size, 0.5, lately * same_season),
        "fast_drift": mean(course, effects.offering, size, 0.2, trust * 0.3**ages),
        "latest_drift": np.where(latest < 0, 0, effects.offering[latest]),
        "volatility": np.sqrt(mean(course, effects.offering**2, size, 0.5, lately)),
        "terms_since": np.where(latest < 0, 4, np.minimum(ages[latest], 4)),
    }


def _similar(past: Past, effects: Effects, sizes: Floats) -> dict[str, Floats]:
    """From offerings like the coming one: recent, of the same season and of about its size."""
    history, rows, size, offerings = past.history, past.marked, past.history.courses, past.history.offerings
    course, department = history.offering_course, history.department_of_course
    coming = total(past.roster.course, None, size)[course]
    same_season = history.season[history.offering_term] == history.season[past.term]
    age_weight = 0.8 ** past.ages[history.offering_term]
    timely = age_weight * np.where(same_season, 1, 0.5)
    trust = sizes / (sizes + HALF_SIZE)
    likeness = timely * trust * np.minimum(sizes, coming) / np.maximum(np.maximum(sizes, coming), 1)

    def blend(values: Floats) -> Floats:
        overall = average(values, age_weight * trust, effects.mean)
        prior = overall + mean(department[course], values - overall, size, 1, age_weight * trust)[department]
        return prior + mean(course, values - prior[course], size, 0.3, likeness)

    raw = mean(rows.offering, past.marks, offerings)
    ability = mean(rows.offering, effects.peer_ability, offerings)
    centred = effects.peer_ability - ability[rows.offering]
    xx, xy = (total(rows.offering, centred * values, offerings) for values in (centred, past.marks))
    # The slope of mark on ability: the course's, shrunk towards its department's and that towards the school's.
    prior = 50 * (average(centred**2) + TINY)
    slope = np.full(size, (xy.sum() + prior) / (xx.sum() + prior))
    for groups, lookup, strength in (
        (department[course], department, 3 * prior),
        (course, slice(None), prior),
    ):
        sum_xy, sum_xx = (total(groups, values * timely, size)[lookup] for values in (xy, xx))
        slope = (sum_xy + strength * slope) / (sum_xx + strength)
    slope = np.maximum(slope, 0)
    return {
        "slope": slope,
        "similar_raw": blend(raw),
        "similar_adjusted": blend(raw - slope[course] * ability),
        "similarity": np.log(0.1 + total(course, likeness, size)),
    }


def _teacher(past: Past, effects: Effects) -> Floats:
    """How the teacher's earlier sections were marked, against other sections of the same courses."""
    history, rows = past.history, past.marked
    teachers = history.teacher + 1
    size = int(teachers.max()) + 1
    leniency = effects.offering[rows.offering] + effects.section[rows.section]
    weights = rows.decay(0.9) / (total(rows.section, None, history.sections) + HALF_SIZE)[rows.section]
    effect = mean(teachers[rows.index], leniency, size, 1, weights)
    effect[0] = 0
    return effect[teachers[past.roster.index]]
