"""`demo` and `template`."""

from pathlib import Path
from typing import Annotated

import gradecast
from gradecast.cli.jobs import refusing_bad_input
from gradecast.cli.options import Folder, Lang, Seed, command_line_language, option
from gradecast.cli.site import PORT, Port, serve_demo
from gradecast.cli.terminal import progress_bar, show, tell
from gradecast.messages import say


def demo(
    folder: Folder = Path("gradecast-demo"),
    serve: Annotated[bool, option("demo_serve", "--serve")] = False,
    port: Port = PORT,
    seed: Seed = 0,
    lang: Lang = None,
) -> None:
    if serve:
        with refusing_bad_input():
            serve_demo(folder, port, seed)
        return
    with refusing_bad_input(), progress_bar(command_line_language()) as progress:
        result = gradecast.run_demo(folder, seed=seed, lang=lang, progress=progress)
    show(result.report, [folder / "simulated-*.csv", folder / "report.html"])
    tell(say("output.open", result.lang, file=(folder / "report.html").resolve().as_uri()))


def template(folder: Folder = Path("gradecast-templates"), lang: Lang = None) -> None:
    with refusing_bad_input():
        written = gradecast.template(folder, lang=lang)
    tell(say("output.written", command_line_language(), files=[str(path) for path in written]))


COMMANDS = (demo, template)
