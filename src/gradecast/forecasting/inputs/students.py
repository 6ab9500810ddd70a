"""Inputs that describe the student."""

import numpy as np

from gradecast.forecasting.averages import mean, pooled_mean, total
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# Ability is a slow part plus a fast part: their variances, and how much of each outlasts a term.
VARIANCES, PERSISTENCE = np.array([0.3, 0.2]), np.array([0.95, 0.8])
# The variance shared by one term's marks, and that of a single mark, in the same units.
TERM_VARIANCE, MARK_VARIANCE = 0.02, 0.55
# A mark this low, like an absence, suggests that the student gave the course up.
GIVEN_UP = 0.1


def student_inputs(past: Past, effects: Effects) -> dict[str, Floats]:
    history, marked, decided = past.history, past.marked, past.decided
    size, signal = history.students, effects.signal
    ability, uncertainty = _track_ability(past, effects)
    in_last_term = 1.0 * (marked.term == past.last_term[marked.student])
    passed = marked.decay(0.8) * (past.marks >= history.pass_mark)
    missed = history.missed[decided.index] | (history.mark[decided.index] <= GIVEN_UP)
    lately = decided.decay(0.6)
    by_student = {
        "overall": mean(marked.student, signal, size, 2, effects.weight),
        "ability": ability,
        "uncertainty": uncertainty,
        "recent": mean(marked.student, signal, size, 1, marked.decay(0.6)),
        "last_term": mean(marked.student, signal, size, 1, in_last_term),
        "when_passing": mean(marked.student, signal, size, 2, passed),
        "unevenness": np.sqrt(np.maximum(pooled_mean(marked.student, effects.noise**2, size, 3), 0)),
        "fails": mean(decided.student, past.fails, size, 1, lately),
        "given_up": mean(decided.student, missed, size, 1, lately),
        "owed": np.log1p(total(history.student[past.owed], None, size)),
        "marks": np.log1p(past.mark_counts),
        "terms_away": np.where(past.last_term < 0, 1, np.minimum(past.ages[past.last_term], 4)),
        "unknown": 1.0 * (past.last_term < 0),
    }
    return {name: values[past.roster.student] for name, values in by_student.items()}


def _track_ability(past: Past, effects: Effects) -> tuple[Floats, Floats]:
    """Each student's ability now, and its variance.

    This is a Gaussian process over their marks, run as a Kalman filter so that its cost is linear.
    """
    history, rows, size = past.history, past.marked, past.history.students
    parts = np.zeros((2, size))
    covariance = np.diag(VARIANCES)[:, :, None] * np.ones(size)
    edges = np.searchsorted(rows.term, np.arange(past.term + 1))
    for term in range(past.term):
        block = slice(edges[term], edges[term + 1])
        students, weights = rows.student[block], effects.weight[block]
        count = total(students, weights, size)
        surprise = mean(students, effects.signal[block], size, 0, weights) - parts.sum(axis=0)
        shared = covariance.sum(axis=1)
        gain = shared * count / ((shared.sum(axis=0) + TERM_VARIANCE) * count + MARK_VARIANCE)
        kept = PERSISTENCE ** (history.clock[term + 1] - history.clock[term])
        parts = (parts + gain * surprise) * kept[:, None]
        covariance = (covariance - gain[:, None] * shared) * np.outer(kept, kept)[:, :, None]
        covariance += np.diag(VARIANCES * (1 - kept**2))[:, :, None]
    return parts.sum(axis=0), covariance.sum(axis=(0, 1))
