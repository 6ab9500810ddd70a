"""Early, explained academic warnings from the exports a university already has."""

from importlib import import_module
from typing import TYPE_CHECKING

from gradecast.messages import InputError

if TYPE_CHECKING:
    from gradecast.api.forecasts import backtest, forecast, related
    from gradecast.api.lab import compare, predict, sweep, train
    from gradecast.api.models import save_model
    from gradecast.api.records import clean, read_calendar, read_register, read_transcript, standing
    from gradecast.api.result import Result
    from gradecast.api.samples import run_demo, template

# Each name is imported on first use, so that `gradecast --help` does not wait for the numerics.
_HOMES = {
    "forecasts": ("backtest", "forecast", "related"),
    "lab": ("compare", "predict", "sweep", "train"),
    "models": ("save_model",),
    "records": ("clean", "read_calendar", "read_register", "read_transcript", "standing"),
    "result": ("Result",),
    "samples": ("run_demo", "template"),
}

__all__ = [
    "InputError",
    "Result",
    "backtest",
    "clean",
    "compare",
    "forecast",
    "predict",
    "read_calendar",
    "read_register",
    "read_transcript",
    "related",
    "run_demo",
    "save_model",
    "standing",
    "sweep",
    "template",
    "train",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"gradecast.api.{module}"), name)
    if name in ("nets", "rules"):
        return import_module(f"gradecast.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
