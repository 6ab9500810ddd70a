import polars as pl
import pytest

from gradecast import lab
from gradecast.lab import Options
from gradecast.messages import InputError
from gradecast.nets import STARTS, TRAINERS


def test_a_sweep_follows_the_square_root_rule_and_chooses_on_validation(marks):
    four = marks.with_columns(pl.col("借书").fill_null(0), extra=pl.col("平时") % 7)
    result = lab.sweep(four, "期末", Options(inputs=("平时", "期中", "借书", "extra"), runs=1, epochs=15, seed=1))
    nets = result.table().filter(pl.col("hidden").is_not_null())
    assert nets["hidden"].unique(maintain_order=True).to_list() == [str(n) for n in range(3, 13)]
    assert len(nets) == 90
    assert nets["chosen"].arg_max() == nets["validation_error"].arg_min() != nets["rmse"].arg_min()
    assert result.table()["candidate"][-2:].to_list() == ["least-squares", "mean"]


def test_a_sweep_says_so_when_it_picks_a_linear_net(marks):
    result = lab.sweep(marks, "期末", Options(hidden=(2,), transfers=("purelin", "purelin"), split=(70, 30)))
    assert "lab.linear_network" in [note.code for note in result.notes]
    assert result.rows == (178, 32, 90)


def test_parallel_runs_give_the_same_figures(levels):
    one, two = (lab.sweep(levels, "预警", Options(hidden=(3,), runs=2, jobs=jobs)).table() for jobs in (1, 2))
    assert one.drop("seconds").equals(two.drop("seconds"))


def test_a_comparison_has_every_method_with_curves_and_survives_a_diverging_one(marks):
    result = lab.compare(marks, "期末", Options(hidden=(4,), epochs=20, runs=1, rate=30))
    by_name = {candidate.name: candidate for candidate in result.candidates}
    assert len(by_name) == len(TRAINERS) + len(STARTS) - 1 + 4
    assert by_name["traingd nguyen-widrow"].failure.code == "nets.diverged"
    assert "traingd nguyen-widrow" in result.notes[-1].text("zh")
    plain, searched = (by_name[f"trainlm {start}"].trials[0].history for start in ("nguyen-widrow", "ga"))
    assert searched.loss[0] < plain.loss[0]
    assert searched.seconds[0] > plain.seconds[0]
    assert by_name["rbf"].trials[0].test.rmse < by_name["least-squares"].trials[0].test.rmse
    assert result.table()["chosen"].sum() == 1


def test_a_preset_compares_its_studys_trainers(marks):
    result = lab.compare(marks[:40], "期末", Options(preset="course-rating", epochs=5, runs=1))
    assert result.table()["trainer"].drop_nulls().to_list() == ["trainlm", "traingdm", "traingdx", "trainrp"]


def test_when_no_candidate_can_train_the_reason_is_raised(marks):
    with pytest.raises(InputError, match="--rate"):
        lab.sweep(marks, "期末", Options(hidden=(3,), transfers=("tansig",), trainer="traingd", rate=100))
