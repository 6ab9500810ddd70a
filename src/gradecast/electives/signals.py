"""What speaks for a student's taking a course next, within one group of peers.

The main signal is a ridge regression from the courses taken, and how lately, to those of the following term.
The others stand in for it where a course is new, or a cohort is the first to reach its year of study.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from gradecast.electives.baselines import ease_weights
from gradecast.electives.takings import Flags, Takings
from gradecast.nets.arrays import Floats, Positions
from gradecast.records.terms import clock, number_of

# A course counts for LASTING however long ago it was taken, and for the rest by FADING with each term.
LASTING, FADING = 0.3, 0.5
# An earlier term teaches half as much for each year of its age, and far less if it is of the other season.
TERMS_TAUGHT, YEARLY, OTHER_SEASON = 6, 0.5, 0.1
RIDGE = 5.0
STAGES = 12
# A course that so many have taken counts as half new.
FEW_TAKERS = 5
# Bounds on one group's work: the courses regressed on, and the courses that have never run.
MOST_INPUTS, MOST_NEW = 400, 150
# The last so many signals say how like a course's few takers the student is.
LIKENESS_SIGNALS = 2


@dataclass(frozen=True)
class Signals:
    """`untaken` is `(students, courses)`, and each of `values` broadcasts to that. The regression's comes first."""

    courses: Positions
    values: tuple[Floats, ...]
    untaken: Flags


class PeerGroup:
    """Sees only the first `before` terms. Within it, a student is their place in `members`.

    Its columns are the courses that it took, most taken first, and then an empty one that stands for any other.
    """

    def __init__(self, takings: Takings, members: Positions, before: int) -> None:
        self.takings, self.members = takings, members
        rows = takings.first[members]
        rows.data[rows.data > before] = 0
        rows.eliminate_zeros()
        takers = np.bincount(rows.indices, minlength=rows.shape[1])
        self.courses = np.argsort(-takers, kind="stable")[: np.count_nonzero(takers)]
        self.first = np.pad(rows[:, self.courses].toarray(), ((0, 0), (0, 1)))
        self.column = _places(self.courses, len(takers))
        subjects, own = np.unique(takings.subject[self.courses], return_inverse=True)
        self.subject = _places(subjects, takings.subject.max() + 1)[takings.subject]
        self.in_subject = _flags(np.append(own, -1), len(subjects) + 1)
        self.programme = np.unique(takings.programme[members], return_inverse=True)[1]
        self.cohort = np.unique(takings.entry[members], return_inverse=True)[1]
        self._moments: dict[int, tuple[Floats, Floats, Floats]] = {}

    def enrolling(self, term: int) -> Positions:
        return np.flatnonzero((self.first == term + 1).any(axis=1))

    def signals(self, term: str, students: Positions, offered: Flags) -> Signals:
        """For the courses on offer that the group has taken before, or that nobody has."""
        takings, time, before = self.takings, clock(term), self.takings.count_before(term)
        weights, history = self._term_weights(term), self._history(students, time, before)
        taken = ((self.first > 0) & (self.first <= before)).astype(np.float32)
        in_cohort = _flags(self.cohort, self.cohort.max() + 1).T
        in_cohort /= in_cohort.sum(axis=1, keepdims=True)
        cohort = self.cohort[students]

        # A subject that the whole cohort studies, such as English, says nothing of one student.
        common = (in_cohort @ (taken @ self.in_subject > 0))[cohort]
        special = np.sqrt(history @ self.in_subject) * (1.02 - common)
        special *= 2 / (special.max(axis=1, keepdims=True) + 0.1)

        new = takings.sizes[:before].sum(axis=0) == 0
        novel = np.flatnonzero(offered & new)
        novel = novel[np.argsort(-special.sum(axis=0)[self.subject[novel]], kind="stable")[:MOST_NEW]]
        courses = np.union1d(np.flatnonzero(offered & (taken.sum(axis=0) > 0)[self.column]), novel)
        column, subject = self.column[courses], self.subject[courses]

        untaken = history[:, column] == 0
        expected, by_stage = self._regress(self._inputs(history, students, time), weights, column)
        stage = self._stage(students, time)
        known = taken[:, :MOST_INPUTS]
        together = np.pad(ease_weights(known.T @ known), ((0, 0), (0, 1)))[:, np.minimum(column, known.shape[1])]
        special = special[:, subject]
        untried = FEW_TAKERS / (FEW_TAKERS + takings.sizes[:before, courses].sum(axis=0))
        to_takers, to_anyone = _likeness(known, taken[:, column], students)
        values = (
            expected,
            np.log(expected + 0.01) / 3 + 1,
            # How much the regression has to say of this student at all, and the usual rate in their term of study.
            (expected * untaken).sum(axis=1, keepdims=True) / 5,
            np.sqrt(24 * by_stage[:, column] / np.maximum(by_stage.sum(axis=1, keepdims=True), 6))[stage],
            # Courses that go with the student's own, in whatever order; and what their cohort did, ever and lately.
            2 * np.sqrt((known[students] @ together).clip(0, 1)),
            2 * np.sqrt(in_cohort @ taken[:, column])[cohort],
            2 * np.sqrt(in_cohort @ ((self.first[:, column] == before) & (before > 0)))[cohort],
            # The subject, which matters most for a new course, and how many of its courses compete.
            special,
            special * untried,
            common[:, subject],
            np.log(np.bincount(takings.subject[offered])[takings.subject[courses]], dtype=np.float32) / 3,
            untried,
            # A course that few have taken: how like those few the student is, and how much more than like anyone.
            to_takers * untried,
            (to_takers - to_anyone) * (untried * taken[:, column].any(axis=0)),
        )
        return Signals(courses, tuple(np.asarray(value, np.float32) for value in values), untaken)

    def _term_weights(self, term: str) -> Floats:
        earlier = self.takings.terms[: self.takings.count_before(term)]
        season = np.array([1 if number_of(other) == number_of(term) else OTHER_SEASON for other in earlier])
        # Ages run from the latest term, so that a gap in the records weakens nothing.
        clocks = self.takings.clocks[: len(earlier)]
        age = clocks.max(initial=0) - clocks
        return np.asarray(season * YEARLY ** (age / 2) * (age < TERMS_TAUGHT), np.float32)

    def _history(self, students: Positions, time: float, before: int) -> Floats:
        worth = np.zeros(len(self.takings.terms) + 1, np.float32)
        worth[1 : before + 1] = LASTING + (1 - LASTING) * FADING ** (time - self.takings.clocks[:before] - 1).clip(0)
        return worth.take(self.first[students])

    def _stage(self, students: Positions, time: float) -> Positions:
        return self.takings.stage(self.members[students], time).clip(0, STAGES - 1).astype(np.intp)

    def _inputs(self, history: Floats, students: Positions, time: float) -> Floats:
        """The courses taken, and then a flag for the programme and term of study."""
        place = self.programme[students] * STAGES + self._stage(students, time)
        return np.hstack([history[:, :MOST_INPUTS], _flags(place, (self.programme.max() + 1) * STAGES)])

    def _regress(self, inputs: Floats, weights: Floats, columns: Positions) -> tuple[Floats, Floats]:
        """Each student's expected enrolments in `columns`, and how many took each course in each term of study."""
        gram = RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
        cross = np.zeros((inputs.shape[1], self.first.shape[1]), np.float32)
        by_stage = np.zeros((STAGES, self.first.shape[1]), np.float32)
        for term in np.flatnonzero(weights).tolist():
            for total, moment in zip((gram, cross, by_stage), self._moments_of(term), strict=True):
                total += weights[term] * moment
        solved = cho_solve(cho_factor(gram, check_finite=False), cross[:, columns], check_finite=False)
        return (inputs @ solved).clip(0, 1), by_stage

    def _moments_of(self, term: int) -> tuple[Floats, Floats, Floats]:
        if term not in self._moments:
            students, time = self.enrolling(term), self.takings.clocks[term]
            inputs = self._inputs(self._history(students, time, term), students, time)
            took = (self.first[students] == term + 1).astype(np.float32)
            stages = _flags(self._stage(students, time), STAGES)
            self._moments[term] = inputs.T @ inputs, inputs.T @ took, stages.T @ took
        return self._moments[term]


def _likeness(known: Floats, took: Floats, students: Positions) -> tuple[Floats, Floats]:
    """Mean cosines between records, rare courses counting most: to those who `took` each course, and to anyone."""
    records = known * np.log(len(known) / (known.sum(axis=0) + 1))
    records /= np.linalg.norm(records, axis=1, keepdims=True) + 1e-6
    takers = records.T @ took / np.maximum(took.sum(axis=0), 1)
    anyone = records.sum(axis=0)[:, None] / max(int(known.any(axis=1).sum()), 1)
    return records[students] @ takers, records[students] @ anyone


def _flags(places: Positions, width: int) -> Floats:
    flags = np.zeros((len(places), width), np.float32)
    flags[np.arange(len(places)), places] = 1
    return flags


def _places(chosen: Positions, count: int) -> Positions:
    """Each number's place among `chosen`, and one past the last for the others."""
    places = np.full(count, len(chosen))
    places[chosen] = np.arange(len(chosen))
    return places
