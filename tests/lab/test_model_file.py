import hashlib
import json

import pytest

from gradecast import lab
from gradecast.lab.model_file import to_json
from gradecast.messages import InputError


def with_a_number_for_a_category(model):
    next(role for role in model["encoder"]["inputs"] if "seen" in role)["flagged"][0] = 0


def with_a_table_for_an_offset(model):
    model["predictor"]["target_scaling"]["offset"] = [[[1]]]


@pytest.mark.parametrize("damage", [with_a_number_for_a_category, with_a_table_for_an_offset])
def test_a_piece_of_the_wrong_kind_is_refused_though_the_checksum_fits(blended, damage):
    document = json.loads(lab.dump_model(blended.model))
    damage(document["model"])
    document["sha256"] = hashlib.sha256(to_json(document["model"])).hexdigest()
    with pytest.raises(InputError) as refusal:
        lab.load_model(to_json(document), "m")
    assert refusal.value.problems[0].code == "lab.damaged_model"
