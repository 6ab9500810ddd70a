"""The chance that a student like this one takes a course next.

One logistic unit weighs the signals. It learns from the last term, replayed, so that a school whose course codes
say little teaches it to pass over them. It has no hidden layer, which misjudges a cohort that is the first in its year.
"""

import numpy as np
from scipy.sparse import csr_array

from gradecast.electives.peers import peer_groups
from gradecast.electives.signals import LIKENESS_SIGNALS, PeerGroup, Signals
from gradecast.electives.takings import Flags, Takings
from gradecast.nets.arrays import Floats, at_most
from gradecast.nets.transfers import logistic
from gradecast.records.terms import number_of

TEACHING_STUDENTS = 2000
# With fewer enrolments than this to learn from, the regression stands alone.
FEWEST_ENROLMENTS = 200
# Most pairs of student and course never happen, so a sample of those stands for all.
MOST_UNTAKEN = 40_000
PENALTY, NEWTON_STEPS = 3.0, 9
# A smaller chance is not kept.
LEAST_CHANCE = 0.001


def next_course_chances(takings: Takings, term: str, wanted: Flags, offered: Flags, seed: int) -> csr_array:
    """`(students, courses)`, for the `wanted` students and `offered` courses, from the terms before `term`."""
    rng, before = np.random.default_rng(seed), takings.count_before(term)
    groups = [PeerGroup(takings, members, before) for members in peer_groups(takings, before, rng)]
    weights = _learn(takings, groups, before, rng)
    parts = [(np.zeros(0, np.float32), np.zeros(0, np.int32), np.zeros(0, np.int32))]
    for group in groups:
        students = np.flatnonzero(wanted[group.members])
        if len(students):
            signals = group.signals(term, students, offered)
            chance = signals.values[0] if weights is None else _weigh(signals, weights)
            row, column = np.nonzero((chance >= LEAST_CHANCE) & signals.untaken)
            student, course = group.members[students].astype(np.int32), signals.courses.astype(np.int32)
            parts.append((chance[row, column], student[row], course[column]))
    chance, student, course = map(np.concatenate, zip(*parts, strict=True))
    return csr_array((chance, (student, course)), shape=takings.first.shape)


def _weigh(signals: Signals, weights: Floats) -> Floats:
    log_odds = np.full(signals.untaken.shape, weights[-1], np.float32)
    for weight, value in zip(weights.tolist(), signals.values, strict=False):
        log_odds += weight * value
    return logistic(log_odds)


def _learn(takings: Takings, groups: list[PeerGroup], before: int, rng: np.random.Generator) -> Floats | None:
    """A weight for each signal, and then the bias."""
    # In the second term the regression had no step from one term to the next to go by, so it would be misjudged.
    term = max((term for term in range(2, before) if number_of(takings.terms[term]) <= 2), default=None)
    if term is None:
        return None
    inputs, flags, counts = [], [], []
    for group in groups:
        students = group.enrolling(term)
        students = students[at_most(-(-TEACHING_STUDENTS // len(groups)), len(students), rng)]
        if not len(students):
            continue
        signals = group.signals(takings.terms[term], students, takings.sizes[term] > 0)
        took = group.first[students][:, group.column[signals.courses]] == term + 1
        share = min(1, MOST_UNTAKEN / len(groups) / max(signals.untaken.sum(), 1))
        kept = signals.untaken & (took | (rng.random(took.shape) < share))
        values = (*signals.values, np.ones(1))
        inputs.append(np.array([np.broadcast_to(value, kept.shape)[kept] for value in values]))
        flags.append(took[kept])
        counts.append(np.where(took[kept], 1, 1 / share))
    if sum(map(np.count_nonzero, flags)) < FEWEST_ENROLMENTS:
        return None
    return _fit_in_turn(np.hstack(inputs), np.concatenate(flags), np.concatenate(counts))


def _fit_in_turn(inputs: Floats, flags: Flags, counts: Floats) -> Floats:
    """Likeness only corrects the other signals. Fitted with them, it takes the weight that new courses depend on."""
    main, late = np.split(inputs, [-1 - LIKENESS_SIGNALS])
    first = fit_logistic(np.vstack([main, late[-1]]), flags, counts)[:-1]
    second = fit_logistic(np.vstack([first @ main, late]), flags, counts)
    return np.concatenate([second[0] * first, second[1:]])


def fit_logistic(inputs: Floats, flags: Flags, counts: Floats) -> Floats:
    """Newton's method on the penalised log loss. `inputs` are `(signals, rows)`, and a row stands for `counts`."""
    weights = np.zeros(len(inputs))
    for _ in range(NEWTON_STEPS):
        chance = logistic(weights @ inputs)
        scaled = inputs * np.sqrt(counts * chance * (1 - chance))
        slope = inputs @ (counts * (chance - flags)) + PENALTY * weights
        weights -= np.linalg.solve(scaled @ scaled.T + PENALTY * np.eye(len(weights)), slope)
    return weights
