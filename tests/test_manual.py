"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gradecast.cli import app
from gradecast.records.regulations import Rulebook
from gradecast.records.settings import Settings, read_toml

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def examples(language, *pages):
    texts = ((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    return [block for text in texts for block in re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)]


@pytest.fixture
def demo_files(school):
    for path in (school.grades, school.roster, school.register):
        Path(path.name).write_bytes(path.read_bytes())


@pytest.mark.usefixtures("demo_files")
@pytest.mark.parametrize("line", "".join(examples("sh", "forecasts", "standing", "input")).splitlines())
def test_commands(line):
    result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr


@pytest.mark.usefixtures("demo_files")
def test_python(capsys):
    exec("".join(examples("python", "python")), {})
    assert Path("students.csv").read_text("utf-8-sig").startswith("rank,student,")
    assert capsys.readouterr().out.splitlines()[-1].startswith("5 {")


def test_settings():
    Path("all.toml").write_text("".join(examples("toml", "standing", "input")), "utf-8")
    assert Rulebook.of(read_toml(Path("all.toml"), Settings)).names == ("黄色预警", "红色预警")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
