"""Files to start from: the simulated university, and blank forms."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from gradecast.api.options import Context, check_seed
from gradecast.api.result import Result
from gradecast.messages import InputError, Language, Message, Progress
from gradecast.records.settings import Settings
from gradecast.reports.files import write_files
from gradecast.reports.words import Words

if TYPE_CHECKING:
    from gradecast.demo import DemoFiles, Size
    from gradecast.forecasting.forecast import Forecast


def run_demo(
    folder: str | os.PathLike[str] = "gradecast-demo",
    *,
    seed: int = 0,
    lang: str | None = None,
    progress: Progress | None = None,
) -> "Result[Forecast]":
    """Write a simulated university's exports into `folder`, forecast from them, and save `report.html` there."""
    from gradecast.api.forecasts import forecast
    from gradecast.demo import DemoFiles

    context = Context.of({"lang": lang, "progress": progress, "config": Settings()})
    report = Path(folder, "report.html")
    if report.exists() and not DemoFiles.inside(Path(folder)).grades.exists():
        raise InputError(Message("output.exists", file=str(report)))
    files = write_demo(Path(folder), context.lang, seed, context.progress)
    result = forecast(
        files.grades,
        roster=files.roster,
        register=files.register,
        config=Settings(),
        lang=context.lang,
        progress=progress,
    )
    result.save(report)
    return result


def write_demo(folder: Path, lang: Language, seed: int, progress: Progress, size: "Size | None" = None) -> "DemoFiles":
    from gradecast.demo import Size, simulate, write_exports
    from gradecast.demo.electives import write_electives
    from gradecast.demo.in_term import write_term_files
    from gradecast.demo.responses import write_responses
    from gradecast.demo.samples import write_samples

    progress(Message("forecast.stage_simulating"), 0, 1)
    university = simulate(size or Size(), lang, check_seed(seed))
    files = write_exports(university, made_folder(folder), lang)
    write_term_files(university, folder, lang, seed)
    write_electives(university, folder, lang, seed)
    write_responses(university, folder, lang, seed)
    write_samples(folder, lang, seed)
    return files


def template(folder: str | os.PathLike[str] = "gradecast-templates", *, lang: str | None = None) -> list[Path]:
    """Write a blank workbook for each kind of table, and a commented settings file. Nothing is overwritten."""
    from gradecast.reports.blank_forms import blank_forms

    words = Words(Context.of({"lang": lang, "config": Settings()}).lang)
    writers = {Path(folder, name): write for name, write in blank_forms(words).items()}
    if taken := [path for path in writers if path.exists()]:
        raise InputError(Message("output.exists", file=str(taken[0])))
    made_folder(folder)
    write_files(writers)
    return list(writers)


def made_folder(folder: str | os.PathLike[str]) -> Path:
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(Message("output.cannot_write", file=str(folder), why=error.strerror)) from None
    return Path(folder)
