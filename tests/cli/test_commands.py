import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gradecast.cli import app
from gradecast.messages import has_wording
from tests.files import CASES, text_file

ROOT = Path(__file__).parents[2]
PLAIN = "student,course,term,grade\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, check=True, **options)


def test_a_pipe_gets_csv_and_the_notes_go_to_standard_error():
    result = run("clean", CASES / "qingguo.xlsx", "--lang", "zh", "--ledger", "ledger.csv")
    assert result.stdout.startswith("student,course,term,grade,attempt,status,")
    assert len(result.stdout.splitlines()) == 19
    assert "保留 18 行" in result.stderr
    assert len(Path("ledger.csv").read_text("utf-8").splitlines()) == 24


def test_each_output_is_written_and_the_reading_is_summed_up_in_a_line(school):
    outputs = [part for form in ("html", "xlsx", "csv", "JSON") for part in ("-o", f"out.{form}")]
    result = run("forecast", school.grades, "--roster", school.roster, *outputs)
    assert (result.exit_code, result.stdout, len(list(Path().glob("out.*")))) == (0, "", 4)
    assert re.search(r"^Read [\d,]+ rows from 1 file: [\d,]+ kept, 0 merged, 1 dropped", result.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("", [], "marks.csv is empty"),
        ("student,term,grade\n1,2023-1,80", [], "no column for the course"),
        (PLAIN + "1,A,2023-1,80", [], "one term only"),
        (PLAIN + "1,A,2023-1,80\n2,A,2023-1,800", [], "cell D3: the mark 800 is outside the scale 0-100"),
        (PLAIN + "1,A,2023-1,80", ["--course", "Z"], 'no course "Z"'),
        (PLAIN + "1,A,2023-1,80", ["--term", "soon"], "is not a term"),
        (PLAIN + "1,A,2023-1,80", ["--scale", "ten"], "is not a scale"),
        (PLAIN + "1,A,2023-1,80", ["--column", "grade"], "with = between"),
        (PLAIN + "1,A,2023-1,80", ["--lang", "fr"], "zh, en"),
        (PLAIN + "1,A,2023-1,80", ["--config", "none.toml"], "none.toml cannot be read"),
        (PLAIN + "1,A,2023-1,80", ["-o", "out.pdf"], "the extension picks the form"),
        (PLAIN + "1,A,2023-1,80", ["-o", "nowhere/out.csv"], "folder does not exist"),
        ("", ["--lang", "zh"], "marks.csv 是空文件"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_file(text, options, said):
    result = run("forecast", text_file(text), "-o", "report.html", *options)
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert said in result.stderr
    assert [path.name for path in Path().iterdir()] == ["marks.csv"]


def test_a_terminal_gets_a_table_and_progress_and_no_control_code_from_a_file():
    path = text_file(PLAIN + "\x1b]0;title\x07[bold]1,A,2023-1,80")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "150"}
    with subprocess.Popen(
        [sys.executable, "-m", "gradecast", "clean", path], stdout=terminal, stderr=terminal, env=environment
    ):
        os.close(terminal)
        shown = b""
        while b"pass at" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert all(text.encode() in shown for text in ("Writing the results", "──", "[bold]1"))
    assert b"\x1b]0;" not in shown


def test_help_is_bilingual_and_imports_no_numerics():
    result = python("-X", "importtime", "-m", "gradecast", "forecast", "--help", "--lang", "zh")
    assert "选课名单" in result.stdout
    assert not re.search(r"\| +(numpy|scipy|polars|sklearn|plotly)$", result.stderr, re.MULTILINE)


def test_every_message_that_the_source_names_is_in_the_catalogue():
    package = ROOT / "src" / "gradecast"
    subjects = "|".join(path.stem for path in (package / "messages" / "catalogue").glob("*.toml"))
    pattern = re.compile(rf"""["']((?:{subjects})\.[a-z_0-9]+)["'](?! ~)""")
    named = {
        code
        for path in package.rglob("*")
        if path.suffix in (".py", ".html") and "migrations" not in path.parts
        for code in pattern.findall(path.read_text("utf-8"))
    }
    tasks = ((path.parent.name, path.read_text("utf-8")) for path in package.glob("web/*/tasks.py"))
    named -= {f"{app}.{name}" for app, source in tasks for name in re.findall(r"def (\w+)\(\s*work", source)}
    assert len(named) > 200
    assert {
        code
        for code in named
        if not has_wording(code) and not code.endswith((".html", ".css", ".js", ".toml", ".json"))
    } == set()


def test_the_demo_never_overwrites_someone_elses_report():
    Path("report.html").write_text("mine")
    assert (run("demo", "--dir", ".").exit_code, Path("report.html").read_text()) == (2, "mine")


def test_a_built_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    python("-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site", ROOT)
    outside = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert python("-c", "import gradecast; print(gradecast.__file__)", **outside).stdout.startswith(str(tmp_path))
    assert "Simulated data" in python("-m", "gradecast", "demo", **outside).stderr
    assert "Simulated data" in Path("gradecast-demo/report.html").read_text("utf-8")
