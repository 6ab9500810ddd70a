"""The `gradecast` command: parse, call the job, present. Nothing here imports the numerics until a job runs."""

import sys

import typer

from gradecast.cli import behaviour, electives, feedback, forecasts, lab, patterns, records, samples, site
from gradecast.cli.options import help_text

app = typer.Typer(
    help=help_text("gradecast"), no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for group in (samples, site, forecasts, records, behaviour, patterns, electives, feedback, lab):
    for command in group.COMMANDS:
        name = command.__name__.removesuffix("_")
        app.command(name.replace("_", "-"), help=help_text(name))(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"gradecast {version('gradecast')}")
        raise typer.Exit


@app.callback()
def _gradecast(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help=help_text("version")),
) -> None: ...


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A console that cannot show Chinese must not end the run.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    app()
