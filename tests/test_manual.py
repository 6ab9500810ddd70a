"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gradecast.api.samples import write_demo
from gradecast.cli import app
from gradecast.demo import Size
from gradecast.messages import no_progress
from gradecast.records.regulations import Rulebook
from gradecast.records.settings import Settings, read_toml

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# These need a server of their own, are run by their subject's tests, or repeat another page's.
ELSEWHERE = ("operation", "feedback", "researcher.zh")


def examples(language, *pages):
    texts = ((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    return [block for text in texts for block in re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)]


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("manual"), "en", 3, no_progress, Size(2, 30, 4)).grades.parent


@pytest.fixture
def demo_files(demo_folder):
    shutil.copytree(demo_folder, Path(), dirs_exist_ok=True)


@pytest.mark.usefixtures("demo_files")
@pytest.mark.parametrize(
    "page",
    [page.stem for page in PAGES if page.parent != ROOT and page.stem not in ELSEWHERE and examples("sh", page.stem)],
)
def test_commands(page):
    for line in "".join(examples("sh", page)).splitlines():
        result = CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
        assert result.exit_code == 0, (line, result.stderr)


@pytest.mark.usefixtures("demo_files")
def test_electives_from_python(capsys):
    exec("".join(examples("python", "electives")), {})
    assert "in_progress" in capsys.readouterr().out


def test_the_chinese_page_has_the_english_ones_commands():
    assert examples("sh", "researcher.zh")[0].replace(" --lang zh", "") == examples("sh", "researcher")[0]


def test_the_list_of_commands_is_whole():
    listed = set(re.findall(r"`([a-z-]+)", (ROOT / "docs/commands.md").read_text("utf-8")))
    assert {command.name for command in app.registered_commands} <= listed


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
