"""The words that intake knows: the data files in `words/`, with a school's additions."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, get_args

from gradecast.messages import InputError, Message
from gradecast.records.scale import HUNDRED_POINT_PASS
from gradecast.records.settings import Words
from gradecast.records.terms import parse_term

T = TypeVar("T")
Part = Literal["in_term", "electives", "accounts"]


def plain(text: str) -> str:
    """A cell without what people vary freely: width, case, spacing, dashes and a closing full stop."""
    text = re.sub("[‐-–−]", "-", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.split()).rstrip(".。")


def header_key(text: str) -> str:
    return re.sub(r"[\s_.:*()\[\]【】-]", "", plain(text))


class Lexicon(Generic[T]):
    """Words and their meanings, to look up whole or to find inside a longer text."""

    def __init__(self, *sources: Mapping[str, T]) -> None:
        self.meanings = {plain(word): meaning for source in sources for word, meaning in source.items()}
        # Longest first, since a failing word contains its passing one. 无违纪 and 非重修 say the opposite.
        findable = [word for word in self.meanings if not word.lstrip("-").isdigit()]
        words = "|".join(map(re.escape, sorted(findable, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![a-z无非未不])(?<!not )(?<!no )(?:{words})(?![a-z])")

    def get(self, text: str) -> T | None:
        return self.meanings.get(plain(text))

    def find(self, text: str) -> list[T]:
        return [self.meanings[word] for word in self.words_in(text)]

    def words_in(self, text: str) -> list[str]:
        text = plain(text)
        return [text] if text in self.meanings else self._pattern.findall(text)

    def without(self, text: str) -> str:
        return self._pattern.sub(" ", plain(text))


class Vocabulary:
    def __init__(self, extra: Words, part: Part | None = None) -> None:
        """`part` adds the headers of one more kind of table to the transcript's."""
        marks, lists = load_words("marks"), load_words("lists")
        self.grades: Lexicon[float | str] = Lexicon(marks["grades"], extra.grades)
        self.flags: Lexicon[str] = Lexicon(marks["flags"], extra.flags)
        self.attempts: Lexicon[str] = Lexicon(marks["attempts"], extra.attempts)
        self.course_types: Lexicon[str] = Lexicon(marks["course_types"])
        self.answers = Lexicon(dict.fromkeys(lists["yes"], True), dict.fromkeys(lists["no"], False))
        self.presence = Lexicon(
            dict.fromkeys(lists["present"], True),
            dict.fromkeys(lists["away"], False),
            {word: meaning == "present" for word, meaning in extra.student_status.items()},
        )
        self.own_grades = set(map(plain, extra.grades))
        self.five_levels = {w: level for w, level in marks["five_levels"].items() if w not in self.own_grades}
        self.five_level_words: list[str] = lists["five_level_words"]
        self.blanks: list[str] = lists["blanks"]
        self.units = re.compile("|".join(map(re.escape, lists["units"])))
        self.total_components: list[str] = lists["total_components"]
        self.summary_rows: list[str] = lists["summary_rows"]
        self.not_courses = re.compile("|".join(lists["not_courses"]))
        self.not_marks = re.compile(lists["not_marks"])
        self.summary_pattern: str = lists["summary_pattern"]
        self.fillers = re.compile("|".join(lists["fillers"]))
        self.short_attempts: dict[str, str] = marks["short_attempts"]
        self._about_a_repeat: str = lists["about_a_repeat"]
        self._about_a_flag = re.compile(lists["about_a_flag"])
        self.has_own_terms = bool(extra.terms)
        self._terms = {plain(label): term for label, term in extra.terms.items()}

        self.headers: dict[str, list[list[str]]] = dict(load_words("headers"))
        for role, ranks in load_words(part)["headers"].items() if part else ():
            both = zip_longest(self.headers.get(role, []), ranks, fillvalue=())
            self.headers[role] = [[*usual, *added] for usual, added in both]
        self.check_roles(extra.headers)
        for role, headers in extra.headers.items():
            if role in self.headers:
                self.headers[role] = [list(headers), *self.headers[role]]
        self._roles: dict[str, dict[str, int]] = {}
        for role, ranks in self.headers.items():
            for rank, headers_of_rank in enumerate(ranks):
                for header in headers_of_rank:
                    self._roles.setdefault(header_key(header), {}).setdefault(role, rank)

    def check_roles(self, roles: Iterable[str]) -> None:
        for role in roles:
            if role not in self.headers and not any(role in load_words(part)["headers"] for part in get_args(Part)):
                raise InputError(Message("intake.unknown_role", role=role, roles=list(self.headers)))

    def roles_of(self, header: str) -> dict[str, int]:
        """The roles that a header can have, each with its rank."""
        # A unit in brackets, or the same header in a second language, does not change the role.
        bare = re.sub(r"[(\[【].*", "", plain(header))
        chinese = re.fullmatch(r"(?:[a-z][a-z _]+[ /])?([^\x00-\x7f]+)(?:[ /][a-z][a-z _]+)?", bare)
        for text in (header, bare, chinese[1] if chinese else ""):
            if roles := self._roles.get(header_key(text)):
                return roles
        return {}

    def passes(self, word: str) -> bool | None:
        """Whether a grade word is a pass. None for any other word."""
        meaning = self.grades.get(word)
        return (
            meaning >= HUNDRED_POINT_PASS
            if isinstance(meaning, int | float)
            else {"pass": True, "fail": False}.get(meaning or "")
        )

    def is_present(self, status: str) -> bool | None:
        """What a student's status says. 在籍(休学) is on the books, and away."""
        parts = [self.presence.get(part) for part in re.split(r"[()/,;、]", plain(status)) if part.strip()]
        # A word that only contains a known one, as 退学警告 contains 退学, may mean the opposite.
        return False if False in parts else True if parts and None not in parts else None

    def repeat_in(self, header: str) -> tuple[str | None, str]:
        """Whether a header speaks of a resit or a retake, and what else it says: 英语(补考) is a resit of 英语."""
        words = [word for word in self.attempts.words_in(header) if self.attempts.meanings[word] != "first"]
        if not words:
            return None, header
        rest = re.sub(self._about_a_repeat.replace("WORD", re.escape(words[0])), "", plain(header))
        return self.attempts.meanings[words[0]], rest.strip(" _-/")

    def flag_of(self, header: str) -> str | None:
        """The flag that a yes-or-no column such as 是否缓考 is about."""
        word = self._about_a_flag.sub("", plain(header)).strip()
        return word if self.flags.get(word) not in (None, "graded") else None

    def term(self, label: str) -> str | None:
        return parse_term(self._terms.get(plain(label), label))


@cache
def load_words(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("words") / f"{name}.toml").read_text(encoding="utf-8"))
