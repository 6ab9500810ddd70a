"""A school's settings, from `gradecast.toml`. Every one has a default."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from gradecast.messages import InputError, Language, Message
from gradecast.records.decoding import decode
from gradecast.records.transcript import Attempt, Status

DEFAULT_FILE = Path("gradecast.toml")
Duplicates = Literal["ask", "highest", "last", "resit"]
T = TypeVar("T")


class Section:
    """A table of a settings file. A key that it does not know is a mistake, not something to pass over."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True)
class Marks(Section):
    scale: str | None = None
    pass_mark: float | None = None
    duplicates: Duplicates = "ask"
    repeats: Literal["highest", "latest", "first", "capped"] = "highest"
    resits: bool = True
    # The lowest 100-point mark of each band, with its grade point.
    grade_points: tuple[tuple[float, float], ...] | Literal["linear"] = (
        *((90, 4.0), (85, 3.7), (82, 3.3), (78, 3.0), (75, 2.7)),
        *((72, 2.3), (68, 2.0), (64, 1.5), (60, 1.0)),
    )


@dataclass(frozen=True)
class Words(Section):
    """Additions to the built-in vocabularies."""

    headers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    grades: dict[str, float | Status] = field(default_factory=dict)
    flags: dict[str, Status] = field(default_factory=dict)
    attempts: dict[str, Attempt] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)
    student_status: dict[str, Literal["present", "away"]] = field(default_factory=dict)


@dataclass(frozen=True)
class Courses(Section):
    default_credits: float | None = None
    merge: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Substitution(Section):
    """Passing `by` clears a debt in `course`: for the students named, or for everyone."""

    course: str
    by: str
    students: tuple[str, ...] = ()


@dataclass(frozen=True)
class Risk(Section):
    """The fail probabilities at which the bands start: one in five, and two in five."""

    medium: float = 0.2
    high: float = 0.4

    def __post_init__(self) -> None:
        if not 0 < self.medium < self.high < 1:
            raise ValueError("0 < medium < high < 1")


@dataclass(frozen=True)
class Level(Section):
    name: str
    when: str


@dataclass(frozen=True)
class Regulation(Section):
    """Warning levels, mildest first. `round` is how often warnings are given."""

    levels: tuple[Level, ...]
    round: Literal["term", "year"] = "term"


@dataclass(frozen=True)
class Settings(Section):
    lang: Language | None = None
    encoding: str | None = None
    # The header of a role's column, where the vocabulary cannot tell. Empty means "no such column".
    columns: dict[str, str] = field(default_factory=dict)
    marks: Marks = Marks()
    words: Words = field(default_factory=Words)
    courses: Courses = field(default_factory=Courses)
    substitutions: tuple[Substitution, ...] = ()
    risk: Risk = Risk()
    # The school's own levels, or the name of an example.
    regulation: Regulation | str | None = None
    # For each programme, or "default": the credits expected by the end of each regular term of study.
    plan: dict[str, tuple[float, ...]] = field(default_factory=dict)


def read_toml(path: Path, shape: type[T]) -> T:
    """A TOML file, checked against a dataclass."""
    try:
        return parse_toml(decode(path.read_bytes()), str(path), shape)
    except OSError as error:
        raise InputError(Message("records.unreadable", file=str(path), why=error.strerror)) from None
    except UnicodeError as error:
        raise InputError(Message("records.bad_toml", file=str(path), why=str(error))) from None


def parse_toml(text: str, file: str, shape: type[T]) -> T:
    from pydantic import TypeAdapter, ValidationError  # Slow to import, and most runs have no file.

    try:
        return TypeAdapter(shape).validate_python(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(Message("records.bad_toml", file=file, why=str(error))) from None
    except ValidationError as error:
        # A union reports once for each of its members; the first says enough.
        first: dict[str, Message] = {}
        for fault in error.errors():
            keys = [str(part) for part in fault["loc"] if not _names_a_type(str(part))]
            unknown = fault["type"] == "unexpected_keyword_argument"
            if not any(key.startswith(".".join(keys)) for key in first):
                first[".".join(keys)] = Message(
                    "records.unknown_setting" if unknown else "records.bad_setting",
                    file=file,
                    key=".".join(keys),
                    why=fault["msg"],
                )
        raise InputError(*first.values()) from None


def _names_a_type(part: str) -> bool:
    return "[" in part or part in ("str", "float", "Regulation")
