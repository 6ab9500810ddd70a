"""Early, explained academic warnings from the exports a university already has."""

from importlib import import_module
from typing import TYPE_CHECKING

from gradecast.messages import InputError

if TYPE_CHECKING:
    from gradecast.api.behaviour import profile_learners
    from gradecast.api.electives import (
        rate_courses,
        read_curriculum,
        read_matrix,
        read_offers,
        read_requirements,
        recommend,
    )
    from gradecast.api.feedback import evaluate_lessons, mail_teachers, save_teacher_reports
    from gradecast.api.forecasts import backtest, forecast, related
    from gradecast.api.lab import compare, predict, sweep, train
    from gradecast.api.models import save_model
    from gradecast.api.patterns import association_rules
    from gradecast.api.records import clean, read_calendar, read_register, read_transcript, standing
    from gradecast.api.result import Result
    from gradecast.api.samples import run_demo, template
    from gradecast.api.surprises import surprises
    from gradecast.intake.in_term import Binding, Upload

# Each name is imported on first use, so that `gradecast --help` does not wait for the numerics.
_HOMES = {
    "gradecast.api.behaviour": ("profile_learners",),
    "gradecast.api.electives": (
        "rate_courses",
        "read_curriculum",
        "read_matrix",
        "read_offers",
        "read_requirements",
        "recommend",
    ),
    "gradecast.api.feedback": ("evaluate_lessons", "mail_teachers", "save_teacher_reports"),
    "gradecast.api.forecasts": ("backtest", "forecast", "related"),
    "gradecast.api.lab": ("compare", "predict", "sweep", "train"),
    "gradecast.api.models": ("save_model",),
    "gradecast.api.patterns": ("association_rules",),
    "gradecast.api.records": ("clean", "read_calendar", "read_register", "read_transcript", "standing"),
    "gradecast.api.result": ("Result",),
    "gradecast.api.samples": ("run_demo", "template"),
    "gradecast.api.surprises": ("surprises",),
    "gradecast.intake.in_term": ("Binding", "Upload"),
}

__all__ = [
    "Binding",
    "InputError",
    "Result",
    "Upload",
    "association_rules",
    "backtest",
    "clean",
    "compare",
    "evaluate_lessons",
    "forecast",
    "mail_teachers",
    "predict",
    "profile_learners",
    "rate_courses",
    "read_calendar",
    "read_curriculum",
    "read_matrix",
    "read_offers",
    "read_register",
    "read_requirements",
    "read_transcript",
    "recommend",
    "related",
    "run_demo",
    "save_model",
    "save_teacher_reports",
    "standing",
    "surprises",
    "sweep",
    "template",
    "train",
]


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    if name in ("nets", "rules"):
        return import_module(f"gradecast.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
