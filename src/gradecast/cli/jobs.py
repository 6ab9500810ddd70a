"""Running a job as a command: shared options in, files or a table out, and bad input as one message."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from gradecast.cli import options
from gradecast.messages import InputError, Language, Message

if TYPE_CHECKING:
    from gradecast.api.result import Result

BAD_INPUT = 2
SHARED = {
    "output": options.Output,
    "lang": options.Lang,
    "scale": options.Scale,
    "pass_mark": options.PassMark,
    "column": options.Column,
    "encoding": options.Encoding,
    "duplicates": options.Duplicates,
    "config": options.Config,
}


@contextmanager
def refusing_bad_input(lang: Language | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        from gradecast.cli.terminal import tell

        tell(error.text(lang or options.command_line_language()))
        raise typer.Exit(BAD_INPUT) from None


def job(*without: str) -> Callable[[Callable[..., "Result[Any]"]], Callable[..., None]]:
    """Make a command of a function that returns a result.

    The function declares its own options, and takes the shared ones, less those `without`, as `**shared`.
    """

    def decorate(function: Callable[..., "Result[Any]"]) -> Callable[..., None]:
        @wraps(function)
        def command(output: list[Path] | None = None, column: list[str] | None = None, **given: Any) -> None:
            _run(function, output or [], column or [], given)

        own = [p for p in inspect.signature(function).parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in SHARED.items()
            if name not in without
        ]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
        vars(command)["__signature__"] = inspect.Signature([*own, *shared])
        return command

    return decorate


def _run(
    function: Callable[..., "Result[Any]"], output: Sequence[Path], columns: Sequence[str], given: dict[str, Any]
) -> None:
    from gradecast.api.options import Context
    from gradecast.cli.terminal import progress_bar, show
    from gradecast.reports.files import check_targets
    from gradecast.reports.forms import check_form

    with refusing_bad_input():
        lang = Context.of({"config": given["config"], "lang": given["lang"]}).lang
    with refusing_bad_input(lang):
        for path in output:
            check_form(path)
        check_targets(output, ())
        with progress_bar(lang) as progress:
            result = function(**given, columns=dict(map(role_and_header, columns)), progress=progress)
            progress(Message("forecast.stage_writing"), 0, 1)
            result.save(*output)
        show(result.report, output)


def role_and_header(text: str) -> tuple[str, str]:
    role, equals, header = text.replace("＝", "=").partition("=")
    if not equals:
        raise InputError(Message("intake.bad_column_option", text=text))
    return role.strip().lower(), header.strip()
