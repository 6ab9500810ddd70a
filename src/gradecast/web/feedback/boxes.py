"""The ballot box of an open round: one file, replaced whole at each answer.

It is kept out of the database, whose row numbers, transaction ids, write-ahead log and dead rows all remember what
was written together and in which order. In the file, each list is sorted by its own content, so the same answers give
the same bytes whoever gave which, and whenever. One rename adds both the student and the answer, or neither.
"""

import json
import threading
from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.crypto import salted_hmac

from gradecast.feedback.anonymity import MINIMUM
from gradecast.reports.files import flush_names, flushed

# Windows cannot replace a file that another thread is reading.
_in_use = threading.Lock()


class Answer(NamedTuple):
    """`scores` are in the order of the questionnaire's items."""

    scores: Sequence[float]
    problem: str = ""
    topics: Sequence[str] = ()
    comment: str = ""


@dataclass(frozen=True)
class Box:
    """A sheet is a difficulty and then the scores, which the network needs together. A comment may give its author
    away, and so lies apart from them.

    `students` are digests under the site's secret key, so that copies of the box alone name nobody.
    """

    students: list[str] = field(default_factory=list)
    sheets: list[list[Any]] = field(default_factory=list)
    topics: list[list[str]] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    def __contains__(self, student: str) -> bool:
        return _digest(student) in self.students

    def add(self, student: str, answer: Answer) -> None:
        insort(self.students, _digest(student))
        insort(self.sheets, [answer.problem, *answer.scores])
        if answer.topics:
            insort(self.topics, sorted(answer.topics))
        if answer.comment:
            insort(self.comments, answer.comment)

    @property
    def said(self) -> dict[str, list[Any]] | None:
        """What outlives the round: not who took part, and nothing that could never be shown."""
        if len(self.sheets) < MINIMUM:
            return None
        stated = sum(bool(sheet[0]) for sheet in self.sheets) >= MINIMUM
        return {
            "sheets": self.sheets if stated else sorted(["", *sheet[1:]] for sheet in self.sheets),
            "topics": self.topics,
            "comments": self.comments if len(self.comments) >= MINIMUM else [],
        }


def _digest(student: str) -> str:
    return salted_hmac("lesson round", student, algorithm="sha256").hexdigest()[:20]


def folder() -> Path:
    return Path(settings.DATA_FOLDER, "open-rounds")


def read(token: str) -> Box:
    try:
        with _in_use:
            data = (folder() / token).read_bytes()
    except FileNotFoundError:
        return Box()
    return Box(**json.loads(data))


def write(token: str, box: Box) -> None:
    """The caller holds the round's lock. On return, the box is on the disk."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = folder() / f"{token}.part"
    try:
        with flushed(draft) as file:
            file.write(json.dumps(vars(box), separators=(",", ":")).encode())
        with _in_use:
            draft.replace(folder() / token)
    finally:
        # Beside the box, it would differ from it by one student and their answer.
        draft.unlink(missing_ok=True)
    flush_names(folder())


def destroy(token: str) -> None:
    for path in folder().glob(f"{token}*"):
        path.unlink(missing_ok=True)
