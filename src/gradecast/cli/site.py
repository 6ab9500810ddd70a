"""`serve`, `worker`, `user`, `import`, `backup` and `restore`, and the demo's site."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gradecast.cli import options
from gradecast.cli.jobs import refusing_bad_input, role_and_header
from gradecast.cli.options import Lang, command_line_language, help_text, option
from gradecast.cli.terminal import progress_bar, tell
from gradecast.messages import InputError, Message

if TYPE_CHECKING:
    from gradecast.web.backups.archive import Manifest

Data = Annotated[Path, option("data", "--data", metavar="DIR")]
Port = Annotated[int, option("port", metavar="N")]
DATA, PORT, WORKERS = Path(os.environ.get("GRADECAST_DATA") or "gradecast-data"), 8000, 2
# The demo has no mail, no other database and no address but loopback, whatever is set for a real site.
REAL_SITE = ("GRADECAST_URL", "GRADECAST_SMTP", "GRADECAST_CAS", "DATABASE_URL")


def _say(message: Message) -> None:
    tell(message.text(command_line_language()))


def serve(
    data: Data = DATA,
    port: Port = PORT,
    host: Annotated[str, option("host", metavar="ADDRESS")] = "127.0.0.1",
    url: Annotated[str | None, option("url", metavar="URL")] = None,
    workers: Annotated[int, option("workers", metavar="N")] = WORKERS,
    lang: Lang = None,
) -> None:
    from gradecast.web import server

    os.environ.pop("GRADECAST_DEMO", None)
    os.environ |= {"GRADECAST_URL": url} if url else {}
    with refusing_bad_input():
        server.serve(data, server.listen(host, port), workers, _say)


def worker(data: Data = DATA, lang: Lang = None) -> None:
    from gradecast.web import server

    with refusing_bad_input():
        server.work_alone(data)


def user(
    username: Annotated[str, typer.Argument(help=help_text("username"))],
    role: Annotated[str | None, option("account_role", metavar="ROLE")] = None,
    name: Annotated[str | None, option("account_name", metavar="NAME")] = None,
    college: Annotated[str | None, option("account_college", metavar="NAME")] = None,
    data: Data = DATA,
    lang: Lang = None,
) -> None:
    from gradecast.web.launch import open_site

    with refusing_bad_input():
        open_site(data)
        from gradecast.web.accounts.codes import VALID, let_in

        code = let_in(username, role=role, name=name, college=college)
    print(code)
    _say(Message("serve.code", username=username, days=VALID.days))


def import_(
    files: Annotated[list[Path], typer.Argument(help=help_text("import_files"), metavar="FILES...")],
    kind: Annotated[str, option("import_kind", metavar="marks|roster|register")] = "marks",
    differences: Annotated[str | None, option("differences", metavar="corrections|resits")] = None,
    forecast: Annotated[bool, option("import_forecast", "--forecast")] = False,
    term: options.MissingTerm = None,
    scale: options.Scale = None,
    pass_mark: options.PassMark = None,
    column: options.Column = None,
    encoding: options.Encoding = None,
    duplicates: options.Duplicates = None,
    data: Data = DATA,
    lang: Lang = None,
) -> None:
    from gradecast.web.launch import open_site

    with refusing_bad_input():
        reading = {"term": term, "scale": scale, "pass_mark": pass_mark, "encoding": encoding, "duplicates": duplicates}
        choices = {header: role for role, header in map(role_and_header, column or ())}
        open_site(data)
        from gradecast.web.rest.nightly import import_files

        given = {name: value for name, value in reading.items() if value is not None}
        for said in import_files(kind, files, {**given, "choices": choices}, differences, forecast):
            _say(said)


def backup(
    output: Annotated[Path, option("backup_file", "-o", "--output", metavar="FILE")],
    data: Data = DATA,
    lang: Lang = None,
) -> None:
    from gradecast.web.launch import open_site

    with refusing_bad_input():
        open_site(data, if_older="leave")
        from gradecast.web.backups.writing import back_up

        _describe("backup.written", output, back_up(output))


def restore(
    file: Annotated[Path, typer.Argument(help=help_text("restore_file"), metavar="FILE")],
    data: Data = DATA,
    replace: Annotated[bool, option("restore_replace", "--replace")] = False,
    check: Annotated[bool, option("restore_check", "--check")] = False,
    lang: Lang = None,
) -> None:
    from gradecast.web.backups.archive import read_archive

    with refusing_bad_input():
        if check:
            with read_archive(file) as (_, manifest):
                _describe("backup.whole", file, manifest)
        else:
            from gradecast.web.backups import restoring

            _describe("backup.restored", file, restoring.restore(file, data, replace))


def _describe(code: str, file: Path, manifest: "Manifest") -> None:
    made = manifest.made.strftime("%Y-%m-%d %H:%M UTC")
    _say(Message(code, file=str(file), made=made, rows=manifest.rows, files=len(manifest.files)))
    if manifest.missing:
        _say(Message("backup.missing", folders=manifest.missing))


def serve_demo(folder: Path, port: int, seed: int) -> None:
    from gradecast.api.samples import write_demo
    from gradecast.web import server
    from gradecast.web.launch import IDENTITY, open_site

    for name in REAL_SITE:
        os.environ.pop(name, None)
    os.environ["GRADECAST_DEMO"] = "1"
    lang, data = command_line_language(), folder / "site"
    listener, unfinished = server.listen("127.0.0.1", port), folder / "site-unfinished"
    if unfinished.exists():
        shutil.rmtree(data, ignore_errors=True)
    if not data.exists():
        with progress_bar(lang) as progress:
            files = write_demo(folder, lang, seed, progress)
            unfinished.touch()
            open_site(data, create=True)
            from gradecast.web.demo import fill

            fill(files, lang, progress)
            unfinished.unlink()
    open_site(data, create=(data / IDENTITY).exists(), tell=_say)
    from gradecast.web.accounts.models import School

    if not School.get().demo:
        raise InputError(Message("output.exists", file=str(data)))
    server.serve(data, listener, WORKERS, _say)


COMMANDS = (serve, worker, user, import_, backup, restore)
