"""From chances, outcomes, credits and ratings to each student's list.

score = √(chance + FLOOR) × (1 + OUTCOMES × gain + CREDITS × owed + RATING × rating), over the most that it can be.
No mark enters it but through the rating, so an easy course gains next to nothing by being easy.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gradecast.electives.credits import Account
from gradecast.electives.holdings import FAILED, IN_PROGRESS, NAMESAKE
from gradecast.electives.menus import Menu
from gradecast.electives.takings import Flags
from gradecast.nets.arrays import Floats, Positions, blocks

# The floor lets a course that nobody like the student has taken rise on its merits.
FLOOR, OUTCOMES, CREDITS, RATING = 0.05, 3.0, 1.0, 0.5
# A gap that required courses still to come will fill counts for this much of one that only an elective can.
FILLED_LATER = 0.25
# A required course is due if it is this likely to come next, or this share of the track has it already.
DUE = 0.5
DUE_REASONS = ("retake", "behind", "usual")
BLOCK = 1024

# Columns of figures, a row per entry of a list.
Entries = dict[str, Any]


@dataclass(frozen=True)
class Ranker:
    """`chances` and `states` are `(students, courses)`."""

    chances: csr_array
    states: csr_array
    popular: Positions
    top: int

    def lists(self, menu: Menu, account: Account | None = None) -> Iterator[Entries]:
        """`student course place chance`; then `due` for required courses, or `score` and its grounds for electives."""
        electives = menu.open & ~menu.required
        owed = None if account is None else account.owed
        always = np.zeros(len(electives), bool)
        always[menu.plan_courses] = True
        # Enough to fill any list, however many of them a student has taken.
        most_held = np.diff(self.states.indptr)[menu.students].max()
        popular = self.popular[electives[self.popular]]
        always[popular[~np.isin(popular, menu.guarded)][: self.top + most_held]] = True
        always[popular[: self.top + most_held]] = True
        if account is not None:
            always |= account.toward[:, account.owed.any(axis=0)].any(axis=1)
        behind = self._behind(menu)
        order = np.arange(len(menu.students))
        if len(order) > BLOCK:
            # Students with like chances come together, so that a block has few courses to weigh.
            rows = self.chances[menu.students]
            order = np.argsort(rows @ np.arange(len(electives)) / (rows.sum(axis=1) + 1e-9), kind="stable")
        for block in blocks(len(order), BLOCK):
            students = menu.students[order[block]]
            sparse, state = self.chances[students], self.states[students].toarray()
            likely = np.bincount(sparse.indices, minlength=len(electives)) > 0
            due = menu.open & menu.required
            if due.any():
                due &= likely | behind | menu.named | (state == FAILED).any(axis=0)
            courses = np.flatnonzero(due | (electives & (likely | always)))
            chance, barred = sparse[:, courses].toarray(), _barred(menu, state, courses)
            required = menu.required[courses]
            if required.any():
                yield _due(menu, students, courses[required], chance[:, required], state, barred[:, required], behind)
                courses, chance, barred = courses[~required], chance[:, ~required], barred[:, ~required]
            if len(courses):
                short = None if account is None or owed is None else (owed[order[block]], account.toward[courses])
                yield self._electives(menu, students, courses, chance, state, barred | (state[:, courses] > 0), short)

    def _behind(self, menu: Menu) -> Flags:
        """The required courses that most of the track has taken."""
        if menu.programme is None or menu.cohort is None or not menu.required.any():
            return np.zeros(len(menu.open), bool)
        takers = np.bincount(self.states[menu.students].indices, minlength=len(menu.open))
        return np.asarray(takers > DUE * len(menu.students))

    def _electives(
        self,
        menu: Menu,
        students: Positions,
        courses: Positions,
        chance: Floats,
        state: Any,
        barred: Flags,
        short: tuple[Floats, Flags] | None,
    ) -> Entries:
        rating, rated = np.nan_to_num(menu.rating[courses]), not np.isnan(menu.rating).all()
        most = np.sqrt(1 + FLOOR) * (1 + OUTCOMES * bool(menu.plan) + CREDITS * bool(short) + RATING * rated)
        # Among equals, the more popular comes first.
        prior = FLOOR - 1e-4 * np.argsort(self.popular)[courses] / len(self.popular)
        weight: Floats = np.sqrt(chance + prior.astype(np.float32)) / float(most)
        weight[barred] = 0
        merit = (1 + RATING * rating).astype(np.float32)[None]
        if short:
            merit = merit + CREDITS * ((short[0] > 0).astype(np.float32) @ short[1].T > 0)
        top = min(self.top, len(courses))
        if menu.plan is None:
            scores = weight * merit
            picks = np.argpartition(-scores, top - 1, axis=1)[:, :top]
            picks = np.take_along_axis(picks, np.argsort(-np.take_along_axis(scores, picks, 1), kind="stable"), 1)
            scores = np.take_along_axis(scores, picks, 1)
        else:
            shares = np.zeros((len(menu.open), menu.plan.shares.shape[1]), np.float32)
            shares[menu.plan_courses] = menu.plan.shares
            done = state[:, menu.plan_courses] >= IN_PROGRESS
            gaps, lasting = menu.plan.gaps(done), menu.plan.gaps(done | menu.required[menu.plan_courses])
            picks, scores = _pick_in_turn(weight, merit, shares[courses], gaps, lasting, top)
        row, place = np.nonzero(scores > 0)
        pick = picks[row, place]
        entries: Entries = {"student": students[row], "course": courses[pick], "place": place}
        entries |= {"score": scores[row, place], "chance": chance[row, pick], "rating": menu.rating[courses[pick]]}
        if menu.plan is not None:
            entries["adds"] = (np.minimum(gaps[row], shares[courses[pick]]) > 0) @ menu.plan.within
        if short:
            owed = short[0][row] * short[1][pick]
            # The narrowest category, which is the one with least left, says most.
            entries |= {"category": np.where(owed > 0, owed, np.inf).argmin(axis=1)}
            entries |= {"owed": owed[np.arange(len(row)), entries["category"]]}
        return entries


def _pick_in_turn(
    weight: Floats, merit: Floats, shares: Floats, gaps: Floats, lasting: Floats, top: int
) -> tuple[Positions, Floats]:
    """Each pick narrows the gaps that later picks are credited for, so that a list does not fill one gap ten times.

    A gain is measured against the student's best, or against one whole indicator if that is more.
    """
    everyone, useful = np.arange(len(weight)), np.flatnonzero(shares.any(axis=1) & weight.any(axis=0))
    both = np.array([gaps, lasting], np.float32)
    picks, scores, plain = [], [], weight * merit
    for turn in range(top):
        filled = np.minimum(both[:, :, None], shares[useful]).sum(axis=3)
        gain = FILLED_LATER * filled[0] + (1 - FILLED_LATER) * filled[1]
        if turn == 0:
            unit = (gain * (weight[:, useful] > 0)).max(axis=1, keepdims=True, initial=1)
        score = plain.copy()
        score[:, useful] += weight[:, useful] * OUTCOMES * gain / unit
        picks.append(score.argmax(axis=1))
        scores.append(score[everyone, picks[-1]])
        weight[everyone, picks[-1]] = plain[everyone, picks[-1]] = 0
        both = (both - shares[picks[-1]]).clip(0)
    return np.array(picks).T, np.array(scores).T


def _barred(menu: Menu, state: Any, courses: Positions) -> Flags:
    """`(students, courses)`: where a prerequisite is neither passed nor in progress."""
    barred = np.zeros((len(state), len(courses)), bool)
    groups = np.flatnonzero(np.isin(menu.guarded, courses))
    if len(groups):
        row, group = np.nonzero((state[:, menu.choices[groups]] < IN_PROGRESS).all(axis=2))
        barred[row, np.searchsorted(courses, menu.guarded[groups])[group]] = True
    return barred


def _due(
    menu: Menu, students: Positions, courses: Positions, chance: Floats, state: Any, barred: Flags, behind: Flags
) -> Entries:
    own = state[:, courses]
    untaken = own < NAMESAKE
    reasons = [own == FAILED, untaken & behind[courses], untaken & ((chance >= DUE) | menu.named[courses])]
    row, column = np.nonzero(np.any(reasons, axis=0) & ~barred)
    due = np.argmax(reasons, axis=0)[row, column]
    return {"student": students[row], "course": courses[column], "chance": chance[row, column], "due": due}
