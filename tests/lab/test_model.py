import hashlib
import json
import pickle
from io import BytesIO

import numpy as np
import polars as pl
import pytest
from scipy.io import loadmat

from gradecast import lab
from gradecast.lab.model_file import to_json
from gradecast.messages import InputError


def test_rows_unlike_the_training_rows_are_marked(blended):
    rows = {
        "专业": ["数学", "历史", "数学"],
        "平时": [70.0, 170, None],
        "期中": [70.0] * 3,
        "借书": [None] * 3,
    }
    result = lab.predict(blended.model, pl.DataFrame(rows).with_columns(low=1))
    assert result.table["outside"].to_list() == [False, True, True]
    assert result.table["outside_columns"].to_list() == [None, "专业, 平时", "平时"]
    assert result.table.columns[4:8] == ["low_input", "predicted", "low", "high"]
    assert [note.code for note in result.notes] == ["lab.rows_outside", "lab.column_renamed"]


def test_no_rows_give_no_predictions(blended, classified, marks):
    for model in (blended.model, classified.model):
        assert lab.predict(model, marks[:0]).table["predicted"].to_list() == []


def test_a_missing_column_or_a_word_among_numbers_is_named(blended, marks):
    with pytest.raises(InputError, match="期中"):
        lab.predict(blended.model, marks.drop("期中"))
    with pytest.raises(InputError, match="缺考"):
        lab.predict(blended.model, marks.with_columns(期中=pl.lit("缺考")))


def test_a_saved_model_predicts_exactly_the_same(blended, classified, marks):
    for model in (blended.model, classified.model):
        loaded = lab.load_model(lab.dump_model(model), "m")
        assert lab.predict(loaded, marks).table.equals(lab.predict(model, marks).table)


def test_a_saved_radial_basis_network_is_the_toolboxs_formula_on_its_exported_weights(marks):
    trained = lab.train(marks.select("平时", "期中", "期末"), "期末", lab.Options(trainer="newrb"))
    assert trained.scores["network"].rmse < trained.scores["mean"].rmse / 1.5
    model = lab.load_model(lab.dump_model(trained.model), "m")
    m, x = json.loads(lab.weights_json(model)), model.encoder.matrix(marks[:1])[0]
    (centres, last), (sharpness, bias) = m["nets"][0]["W"], m["nets"][0]["b"]
    distances = np.linalg.norm(centres - (x - m["input_offset"]) / m["input_unit"], axis=1)
    expected = last @ np.exp(-((distances * sharpness) ** 2)) + bias
    assert lab.predict(model, marks[:1]).table["predicted"].to_numpy() == pytest.approx(expected)


def misshapen(data):
    document = json.loads(data)
    document["model"]["predictor"]["parts"][0]["weights"][0].pop()
    document["sha256"] = hashlib.sha256(to_json(document["model"])).hexdigest()
    return to_json(document)


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        (lambda data: b"", "not_a_model"),
        (lambda data: pickle.dumps([1]), "not_a_model"),
        (lambda data: data[: len(data) // 2], "damaged_model"),
        (lambda data: data[:500] + b"\xff" + data[501:], "damaged_model"),
        (lambda data: data.replace(b"[[", b"[[1,", 1), "damaged_model"),
        (misshapen, "damaged_model"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "newer_model"),
    ],
)
def test_a_damaged_file_is_refused_by_name(classified, damage, code):
    with pytest.raises(InputError, match=r"final\.model") as refusal:
        lab.load_model(damage(lab.dump_model(classified.model)), "final.model")
    assert refusal.value.problems[0].code == f"lab.{code}"


def test_the_documented_formula_on_exported_weights_gives_our_prediction(blended, marks):
    m, x = json.loads(lab.weights_json(blended.model)), blended.model.encoder.matrix(marks[:1])[0]
    z = (np.r_[x, x[m["floor_inputs"]] <= m["floor_values"]] - m["input_offset"]) / m["input_unit"]
    transfers, total = {"tansig": np.tanh, "poslin": lambda s: s.clip(0), "purelin": lambda s: s}, 0
    for net in m["nets"]:
        a = z[net["columns"]]
        for layer, (matrix, bias, name) in enumerate(zip(net["W"], net["b"], net["transfers"], strict=True), 1):
            a = transfers[name](matrix @ a + bias + (layer == len(net["W"])) * (net["bypass"] @ z[net["columns"]]))
        total += net["share"] * a
    expected = lab.predict(blended.model, marks[:1]).table["predicted"].to_numpy()
    assert total * m["target_unit"] + m["target_offset"] == pytest.approx(expected)


def test_the_mat_file_holds_the_same_weights_counted_from_one(classified):
    plain = json.loads(lab.weights_json(classified.model))
    mat = loadmat(BytesIO(lab.weights_mat(classified.model)), simplify_cells=True)
    assert list(mat["classes"]) == plain["classes"] == list(classified.classes)
    assert mat["nets"]["W"][1].tolist() == plain["nets"][0]["W"][1]
    assert (mat["nets"]["columns"] - 1).tolist() == plain["nets"][0]["columns"]
