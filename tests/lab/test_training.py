from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from gradecast import lab
from gradecast.lab import Options
from gradecast.lab.scores import number_scores
from gradecast.messages import LANGUAGES, InputError
from gradecast.reports.training_report import verdict_line


def codes(result):
    """Wording each note also checks that its parameters fit the catalogue."""
    assert all(note.text(lang) for note in result.notes for lang in LANGUAGES)
    return {note.code.removeprefix("lab.") for note in result.notes}


def test_the_default_beats_both_baselines_and_ranks_the_factors(blended):
    assert list(blended.scores) == ["network", "least-squares", "mean"]
    assert blended.scores["network"].rmse < 4 < 8 < blended.scores["least-squares"].rmse
    assert [factor.column for factor in blended.factors] == ["平时", "期中", "专业", "借书"]
    assert codes(blended) == {"left_out_identifier", "left_out_protected", "blanks_filled", "refitted"}


def test_a_blank_is_filled_from_the_training_rows_alone():
    table = pl.DataFrame({"x": np.arange(40.0) ** 2, "y": np.arange(40.0) % 7})
    result = lab.train(table, "y", Options(hidden=(2,), epochs=1, split=(25, 75)))
    trained_on = table["x"].gather(np.setdiff1d(np.arange(40), result.held_out["row"]))
    (learnt,) = result.model.encoder.inputs
    assert (learnt.least, learnt.fill, learnt.most) == (trained_on.min(), trained_on.median(), trained_on.max())


@pytest.mark.parametrize(
    ("lead", "code"), [(0.005, "level"), (0.03, "ahead_maybe"), (0.05, "ahead"), (-0.05, "behind")]
)
def test_a_lead_is_called_clear_only_beyond_two_standard_errors(blended, lead, code):
    assert verdict_line(replace(blended, lead=lead, lead_error=0.02)).code == f"training.{code}"


def test_ranges_hold_about_four_new_rows_in_five(blended, marks):
    rows = lab.predict(blended.model, marks[200:]).table
    assert rows["学号"].equals(marks[200:]["学号"])
    assert 0.68 <= rows["期末"].is_between(rows["low"], rows["high"]).mean() <= 0.92


def test_scores_are_on_held_out_rows_and_agree_with_scikit_learn(marks):
    result = lab.train(marks, "期末", Options(inputs=("平时", "期中"), hidden=(4,), split=(70, 30)))
    held = result.held_out
    assert result.rows == (210, 0, 90)
    assert held["actual"].equals(marks["期末"].gather(held["row"]))
    assert result.scores["network"].mape == pytest.approx(
        100 * metrics.mean_absolute_percentage_error(held["actual"], held["predicted"])
    )
    rest, inputs = marks[np.setdiff1d(range(300), held["row"])], ["平时", "期中"]
    line = LinearRegression().fit(rest[inputs], rest["期末"]).predict(marks[held["row"]][inputs])
    assert result.scores["least-squares"].rmse == pytest.approx(metrics.root_mean_squared_error(held["actual"], line))


def test_a_small_table_of_noise_is_scored_on_every_row_and_gets_no_credit():
    noise = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), ["a", "b", "y"])
    result = lab.train(noise, "y", Options(jobs=2))
    assert result.held_out["row"].to_list() == list(range(40))
    assert "few_rows" in codes(result)
    assert result.lead <= 0
    assert result.scores["mean"].r is None


def test_the_default_forecasts_no_impossible_mark():
    table = pl.DataFrame({"x": np.arange(-20.0, 121, 2)}).with_columns(y=pl.col("x").clip(0, 100))
    model = lab.train(table, "y", Options(split=(70, 30))).model
    rows = lab.predict(model, pl.DataFrame({"x": np.arange(-300.0, 400, 10)})).table
    assert (rows["low"].min(), rows["high"].max()) == (0, 100)
    assert rows["predicted"].is_between(rows["low"], rows["high"]).all()


def test_headers_may_be_names_that_polars_or_the_results_use(marks):
    table = marks.rename({"平时": "*", "期中": "low", "专业": "value", "借书": "count", "期末": "row"})
    result = lab.train(table, "row", Options(hidden=(2,)))
    assert result.inputs == ("value", "*", "low", "count")
    assert lab.predict(result.model, table).table["*"].equals(table["*"])


def test_number_scores_match_a_hand_calculation():
    scores = number_scores(np.array([3.4, 54, 90]), np.array([0.0, 50, 100]), 100)
    assert (scores.mape, scores.mae, scores.within_3) == pytest.approx((9, 5.8, 1 / 3))
    assert number_scores(np.ones(2), np.zeros(2), 100) == lab.NumberScores(1, 1, None, None, 1)


def test_class_scores_agree_with_scikit_learn(classified):
    pair, scores = (classified.held_out["actual"], classified.held_out["predicted"]), classified.scores
    assert (metrics.confusion_matrix(*pair, labels=classified.classes) == classified.confusion).all()
    assert scores["network"].macro_f1 == pytest.approx(metrics.f1_score(*pair, average="macro"))
    assert scores["network"].balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(*pair))
    assert scores["network"].accuracy > max(scores["logistic"].accuracy, scores["majority"].accuracy)


def test_numeric_levels_can_be_classes_even_with_a_lone_member(marks):
    table = marks.with_columns(level=(pl.col("平时") // 25) + 7 * (pl.col("学号") == "20230000")).drop("期末")
    assert "maybe_classes" in codes(lab.train(table, "level", Options(hidden=(2,))))
    assert lab.train(table, "level", Options(hidden=(2,), classes=True)).classes == ("1", "2", "3", "4", "10")


def test_the_order_of_the_rows_and_columns_does_not_change_the_model(blended, marks):
    again = lab.train(marks[:200].reverse().select(reversed(marks.columns)), "期末", Options(split=(70, 30)))
    assert lab.dump_model(again.model) == lab.dump_model(blended.model)
    assert (again.scores, again.factors) == (blended.scores, blended.factors)


def test_the_share_within_three_points_needs_the_full_marks(blended, marks):
    assert [scores.within_3 for scores in blended.scores.values()] == [None] * 3
    rows = (result := lab.train(marks, "期末", Options(hidden=(2,), full_marks=200))).held_out
    near = ((rows["predicted"] / 2).round() * 2 - rows["actual"]).abs() <= 6
    assert result.scores["network"].within_3 == pytest.approx(near.mean())
    assert "over_full_marks" in codes(lab.train(marks, "期末", Options(hidden=(2,), full_marks=40)))


@pytest.mark.parametrize("name", [name for name, preset in lab.PRESETS.items() if not preset.classes])
def test_each_preset_beats_the_mean_and_reports_progress(marks, name):
    calls = []
    result = lab.train(marks, "期末", Options(preset=name), lambda stage, *counts: calls.append(counts))
    assert result.scores["network"].rmse < 0.9 * result.scores["mean"].rmse
    assert calls[-1] == (result.recipe.epochs, result.recipe.epochs)


def test_ten_rows_and_a_large_linear_net_train_with_warnings(marks):
    result = lab.train(marks[:10], "期末", Options(hidden=(30,), transfers=("purelin",)))
    assert {"few_rows", "more_weights_than_rows", "linear_network"} <= codes(result)
    assert (result.held_out["high"] > result.held_out["low"]).all()


@pytest.mark.parametrize(
    ("settings", "way_out"),
    [
        ({"inputs": ("nope",)}, "--inputs"),
        ({"inputs": ("期末",)}, "--inputs"),
        ({"preset": "nope"}, "coursework"),
        ({"trainer": "nope"}, "trainlm"),
        ({"start": "nope"}, "annealing"),
        ({"transfers": ("tanh",)}, "tansig"),
        ({"transfers": ("tansig",) * 3}, "--transfers"),
        ({"transfers": ("tansig", "softmax")}, "--classes"),
        ({"hidden": (0,)}, "--hidden"),
        ({"hidden": (60, 60)}, "trainscg"),
        ({"hidden": (2000, 2000), "trainer": "adam"}, "--hidden"),
        ({"epochs": -1}, "--epochs"),
        ({"goal": float("nan")}, "--goal"),
        ({"rate": 0}, "--rate"),
        ({"trainer": "traingd", "rate": 100}, "--rate"),
        ({"split": (100, 0)}, "--split"),
        ({"split": (1, 999)}, "--split"),
        ({"classes": True}, "--classes"),
        ({"seed": -1}, "--seed"),
        ({"jobs": 0}, "--jobs"),
        ({"runs": 0}, "--runs"),
        ({"full_marks": 0}, "--full-marks"),
    ],
    ids=str,
)
def test_a_bad_option_is_refused_with_the_way_out(marks, settings, way_out):
    with pytest.raises(InputError) as refusal:
        lab.train(marks, "期末", Options(**settings))
    assert all(way_out in refusal.value.text(lang) for lang in LANGUAGES)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda table: table.drop("期末"), "no_such_target"),
        (lambda table: table[:9], "too_few_rows"),
        (lambda table: table.with_columns(期末=60.0), "constant_target"),
        (lambda table: table.select("学号", "期末"), "no_inputs"),
        (lambda table: table.with_columns(平时=pl.col("平时") / (pl.col("平时") - 70)), "not_a_number"),
        (lambda table: table.hstack(pl.DataFrame(np.tile(table["平时"], (2001, 1)).T)), "too_large"),
    ],
)
def test_an_unusable_table_is_refused(marks, change, code):
    with pytest.raises(InputError) as refusal:
        lab.train(change(marks), "期末")
    assert refusal.value.problems[0].code == f"lab.{code}"
    assert refusal.value.text("zh") != refusal.value.text("en")
