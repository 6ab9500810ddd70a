"""What the API takes and gives. Names and codes are those of the commands' CSV, in any language."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from ninja import Field, Schema
from pydantic import ConfigDict, StrictFloat, StrictInt, StringConstraints

from gradecast.api.imports import Kind
from gradecast.intake.holdings import Differences
from gradecast.web.rest.unattended import Outcome

Item = TypeVar("Item")
# No database or file takes a NUL or half of a surrogate pair, and no export has one.
Text = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
MOST_ROWS, MOST_ITEMS = 10_000, 10_000


class Refusal(Schema):
    detail: str


class ImportOptions(Schema):
    model_config = ConfigDict(allow_inf_nan=False)

    kind: Kind = "marks"
    differences: Differences | None = Field(
        None, description="What a result is that differs from the stored one. Without this, such an import is refused."
    )
    term: Text | None = Field(None, description="For rows that name none.")
    scale: Text | None = Field(None, description="Such as 0-10, for the first marks.")
    pass_mark: float | None = None
    duplicates: Literal["highest", "last", "resit"] | None = None


class RowsToImport(ImportOptions):
    model_config = ConfigDict(extra="forbid")

    # Unless strict, `false` would be a mark of 0.
    pass_mark: StrictFloat | None = None
    rows: list[dict[Text, Text | StrictInt | StrictFloat | None]] = Field(
        min_length=1,
        max_length=MOST_ROWS,
        description="Each has the headers of a file as its keys. Send more than this as a file.",
        examples=[[{"student": "2023001", "course": "MA101", "term": "2023-1", "grade": 78, "credits": 5}]],
    )


class ImportState(Schema):
    id: int
    kind: Kind
    state: Outcome
    added: int | None
    changed: int | None
    removed: int | None
    problems: list[str]


class RunOptions(Schema):
    """With none of these, it is the forecast that counsellors and teachers see."""

    # A misspelt option must not start that one instead.
    model_config = ConfigDict(extra="forbid")

    term: Text = ""
    college: Text = ""
    cohort: Text = ""
    course: Text = ""
    method: Literal["pooled", "course-net"] = "pooled"
    seed: StrictInt = Field(0, ge=0, le=10**9)


class RunState(RunOptions):
    model_config = ConfigDict(extra="ignore")

    id: int
    created: datetime
    state: Literal["working", "done", "failed"]
    current: bool
    problems: list[str]


class Window(Schema):
    student: Text | None = None
    offset: int = Field(0, ge=0, le=10**9)
    limit: int = Field(1000, ge=1, le=MOST_ITEMS)


class Slice(Schema, Generic[Item]):
    count: int = Field(description="Of all the items that match, and not just these.")
    simulated: bool
    items: list[Item]


class ForecastRow(Schema):
    student: str
    course: str
    term: str
    predicted: float | None
    low: float | None
    high: float | None
    fail_probability: float | None
    risk: Literal["high", "medium", "low", "unknown"]
    reasons: str | None


class StandingRow(Schema):
    student: str
    term: str
    credits_earned: float | None
    credits_failed: float | None
    courses_failed: int | None
    average: float | None
    gpa: float | None
    level: str | None
    provisional: bool


class Recommendation(Schema):
    student: str
    kind: Literal["elective", "required"]
    rank: int
    course: str
    reasons: str | None
