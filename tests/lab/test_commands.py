import csv
import io
import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from scipy.io import loadmat
from typer.testing import CliRunner

import gradecast
from gradecast.cli import app
from gradecast.demo.samples import write_samples
from gradecast.lab import PRESETS
from gradecast.lab.scores import lead_over_baselines

QUICK = ("--target", "期末", "--hidden", "4", "--lang", "en")
FORMS = ("html", "xlsx", "csv", "json")


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def table(marks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    marks.write_csv("marks.csv")
    return tmp_path / "marks.csv"


def test_train_writes_scores_a_model_and_weights(table):
    done = run("train", table, *QUICK, "--model", "m.model", "--weights", "w.mat", "--weights", "w.json")
    scores = pl.read_csv(io.StringIO(done.stdout))
    assert scores.columns[:4] == ["method", "rmse", "mape", "r"]
    assert scores["method"].to_list() == ["network", "least-squares", "mean"]
    assert scores["rmse"].is_sorted()
    assert "clearly better than least squares" in done.stderr
    weights = json.loads(table.with_name("w.json").read_text(encoding="utf-8"))
    assert np.allclose(loadmat("w.mat")["input_unit"].ravel(), weights["input_unit"])
    assert not {"学号", "性别"} & {label.split(" ")[0] for label in weights["inputs"]}


def test_predict_gives_back_the_cells_as_they_were(table, tmp_path):
    trained = gradecast.train(table, "期末", hidden=4, model="m.model")
    rows = [["0071", "数学", "70.50", "80分", "-"], ["0072", "天文", "300", "61", "2"]]
    lines = ["名单", "学号,专业,平时,期中,借书", *map(",".join, rows)]
    (tmp_path / "new.csv").write_text("\n".join(lines), encoding="gb18030")
    header, *found = csv.reader(io.StringIO(run("predict", "m.model", "new.csv").stdout))
    assert header[5:9] == ["predicted", "low", "high", "outside"]
    assert [row[:5] for row in found] == rows
    assert [row[8] for row in found] == ["false", "true"]
    same = pl.DataFrame({"专业": ["数学"], "平时": [70.5], "期中": [80], "借书": [None]})
    assert float(found[0][5]) == pytest.approx(gradecast.predict(trained, same).table["predicted"][0])
    run("predict", "m.model", "new.csv", "-o", "p.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("p.xlsx").active[2][:3]] == ["0071", "数学", 70.5]


def test_test_rows_carry_their_numbers_in_the_file(table, marks):
    held_out = gradecast.train(table, "期末", hidden=2).tables["held_out"]
    assert held_out["actual"].equals(marks["期末"].gather(held_out["row"] - 2))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--model", "marks.csv"], "input files"),
        (["--model", "m.model", "-o", "marks.csv"], "input files"),
        (["--model", "m.json", "-o", "m.json"], "two outputs"),
        (["--model", "other.xlsx"], "named like a table"),
        (["--model", "m.model", "--weights", "w.txt"], ".mat, .json"),
        (["--model", "m.model", "--inputs", "平时,nothing"], "marks.csv: --inputs names nothing"),
        (["--target", "nothing"], "marks.csv: The table has no column nothing"),
        (["--split", "most"], "70/15/15"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(table, arguments, said):
    before = table.read_bytes()
    done = run("train", table.name, *QUICK, *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert said in done.stderr
    assert (list(table.parent.iterdir()), table.read_bytes()) == ([table], before)


def test_a_stray_word_stops_only_a_column_that_is_used(marks):
    stray = marks.with_columns(marks["平时"].cast(pl.String).scatter(3, "缺考"), marks["学号"].scatter(0, "L1"))
    with pytest.raises(gradecast.InputError, match="D5"):
        gradecast.train(stray, "期末", hidden=2)
    assert gradecast.train(stray, "期末", hidden=2, leave_out="平时").summary["inputs"] == ["专业", "期中", "借书"]
    assert "平时" in gradecast.train(stray, "期末", hidden=2, blanks="缺考").summary["inputs"]


def test_a_header_may_hold_a_comma(marks):
    result = gradecast.train(marks.rename({"平时": "work, in class"}), "期末", hidden=2, inputs="期中,work, in class")
    assert result.summary["inputs"] == ["期中", "work, in class"]


@pytest.mark.parametrize("lang", ["zh", "en"])
@pytest.mark.parametrize("classes", [False, True])
def test_every_report_is_written_in_every_form(marks, levels, classes, lang, tmp_path):
    frame, target = (levels, "预警") if classes else (marks, "期末")
    frame, options = frame[:120].rename({"平时": "<b>=平时"}), {"lang": lang, "epochs": 3, "hidden": 2}
    trained = gradecast.train(frame, target, **options)
    results = [trained, gradecast.predict(trained, frame, lang=lang), gradecast.sweep(frame, target, runs=1, **options)]
    for result in [*results, gradecast.compare(frame, target, runs=1, jobs=1, **options)]:
        result.save(*(tmp_path / f"r.{form}" for form in FORMS))
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        assert "&lt;b&gt;=平时" in page
        assert "<b>=" not in page
        assert pl.read_csv(tmp_path / "r.csv").height == result.table.height
        assert set(result.tables) < set(json.loads((tmp_path / "r.json").read_text(encoding="utf-8")))
        assert len(openpyxl.load_workbook(tmp_path / "r.xlsx", read_only=False).sheetnames) == len(result.tables) + 1


def test_the_lead_is_over_the_better_baseline():
    targets = np.zeros((4, 1))
    outputs = {
        "network": np.array([[1.0], [1], [1], [1]]),
        "far": targets + 9,
        "near": np.array([[0.0], [0], [0], [4]]),
    }
    # The gains in squared error are -1, -1, -1 and 15: a standard error of 4, over (1 + 2) × 2.
    assert lead_over_baselines(outputs, targets) == ("near", 0.5, pytest.approx(4 / 6))


@pytest.mark.parametrize("lang", ["zh", "en"])
def test_each_preset_learns_its_sample_at_the_studys_width(lang, tmp_path):
    widths = dict(zip(PRESETS, (10, 5, 4, 5, 10, 4), strict=True))
    for path, (preset, width) in zip(write_samples(tmp_path, lang, 0), widths.items(), strict=True):
        assert path.name == f"simulated-{preset}.csv"
        result = gradecast.train(path, pl.read_csv(path).columns[-1], preset=preset, epochs=300)
        network, _, constant = (scores.error for scores in result.details.scores.values())
        assert (len(result.summary["inputs"]), result.report.simulated) == (width, True)
        assert network < 0.8 * constant
