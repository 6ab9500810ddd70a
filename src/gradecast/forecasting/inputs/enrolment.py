"""Inputs from the term's enrolment list: who takes what, with whom, and whether for the first time."""

import numpy as np

from gradecast.forecasting.averages import mean, total
from gradecast.forecasting.effects import Effects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

# These mean nothing on a roster that was only inferred.
NEED_A_REAL_ROSTER = ("load", "relative_load", "section_size", "retake_share", "section_retakes")


def enrolment_inputs(past: Past, effects: Effects, ability: Floats) -> dict[str, Floats]:
    history, roster = past.history, past.roster
    student, section, offering = roster.student, roster.section, roster.offering
    students, sections, offerings = history.students, history.sections, history.offerings

    previous = history.previous[roster.index]
    again = previous >= 0
    noise = np.zeros(len(history.mark))
    noise[past.marked.index] = effects.noise
    # An earlier result without a mark stands a little to its side of the pass mark.
    unmarked = 0.1 - 0.3 * history.failed[previous]
    margin = np.where(np.isnan(history.mark[previous]), unmarked, history.mark[previous] - history.pass_mark)

    entry = history.first_term[student]
    stage = past.ages[entry]
    load = np.log(total(student, None, students)[student])
    return {
        "retake": 1.0 * again,
        "earlier_mark": np.where(again, margin + 0.1, 0),
        "earlier_surprise": np.where(again, noise[previous], 0),
        "earlier_tries": 1.0 * again + (again & (history.previous[previous] >= 0)),
        "retake_share": mean(student, again, students)[student],
        "load": load,
        "relative_load": load - mean(entry, load, len(history.terms))[entry],
        "stage": np.minimum(stage, 10),
        "behind": np.clip(stage - mean(offering, stage, offerings)[offering], -4, 4),
        "class_ability": mean(offering, ability, offerings)[offering],
        "section_ability": mean(section, ability, sections, 2)[section],
        "section_size": np.log(total(section, None, sections)[section]),
        "section_retakes": mean(section, again, sections)[section],
        "short_term": np.full(len(student), float(history.short[past.term])),
    }
