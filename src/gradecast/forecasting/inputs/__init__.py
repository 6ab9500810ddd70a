"""The inputs of a forecast: for each row of a term's roster, named figures from before that term.

Marks are shares of the scale. NaN means "not known", which the network treats as typical.
"""

from collections.abc import Mapping

import numpy as np

from gradecast.forecasting.effects import Effects
from gradecast.forecasting.inputs.courses import course_inputs
from gradecast.forecasting.inputs.enrolment import enrolment_inputs
from gradecast.forecasting.inputs.students import student_inputs
from gradecast.forecasting.inputs.subjects import Subjects
from gradecast.forecasting.past import Past
from gradecast.nets.arrays import Floats

Inputs = Mapping[str, Floats]


def gather_inputs(past: Past, effects: Effects, subjects: Subjects) -> dict[str, Floats]:
    inputs = student_inputs(past, effects) | course_inputs(past, effects) | subjects.inputs()
    inputs |= enrolment_inputs(past, effects, inputs["ability"])
    # In one block: many small ones that last would keep the memory between them from going back to the system.
    return dict(zip(inputs, np.array(list(inputs.values()), np.float32), strict=True))


def with_starting_forecast(inputs: Inputs) -> dict[str, Floats]:
    """Add the inputs that follow from the others, among them `start`, the forecast that the network corrects.

    They are kept apart so that a change to one input, as in finding reasons, reaches everything built on it.
    """
    ability = inputs["ability"] + inputs["department"]
    standing = ability - inputs["class_ability"]
    from_level = inputs["level"] + inputs["drift"] + inputs["slope"] * inputs["recent"]
    from_similar = inputs["similar_adjusted"] + inputs["slope"] * ability
    return {
        **inputs,
        "ability": ability,
        "standing": standing,
        "on_a_curve": inputs["similar_raw"] + inputs["slope"] * standing,
        "start": (from_level + from_similar) / 2,
    }
