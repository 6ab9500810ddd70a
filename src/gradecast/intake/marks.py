"""What a mark's cell and the flags beside it say about one sitting."""

import re
from dataclasses import dataclass, replace

from gradecast.intake.cells import parse_number
from gradecast.intake.rows import JOINT
from gradecast.intake.vocabulary import Vocabulary, plain

NUMBER = re.compile(r"(?<![a-z])-?\d+(?:[.,]\d+)*")
BRACKETS = re.compile(r"[(\[【](.{0,1000}?)[)\]】]")
PUNCTUATION = " /|,;:-、'"
# Of several flags, the one that comes first here decides.
PRECEDENCE = ("void", "misconduct", "withdrawn", "exempt", "absent", "deferred", "enrolled", "graded")


@dataclass(frozen=True)
class Mark:
    """`number` is on the file's scale. `word` is a grade word, standing for a mark or a result."""

    status: str = "enrolled"
    number: float | None = None
    word: str | None = None
    note: str | None = None
    attempt: str | None = None
    # The role of a cell that could not be understood.
    unknown: str | None = None


@dataclass(frozen=True)
class Remark:
    """What a cell beside the mark says. It is `understood` if no other word stands in it."""

    understood: bool
    flags: tuple[str, ...] = ()
    attempt: str | None = None
    result: Mark | None = None


@dataclass(frozen=True)
class MarkReader:
    vocabulary: Vocabulary

    def read(
        self, grade: str | None, status: str | None, flag: str | None, remark: str | None, attempt: str | None
    ) -> Mark:
        """`attempt` is already understood; the others are cells as they stand."""
        mark = self._cell(grade or "")
        if mark.unknown:
            return mark
        said = [mark.status if mark.status in PRECEDENCE[:-2] else "graded"]
        attempt, later = mark.attempt or attempt, None
        for role, texts in (("status", status), ("flag", flag), ("remark", remark)):
            for text in filter(None, (texts or "").split(JOINT)):
                remarked = self._remark(text, role)
                if remarked.attempt not in (None, attempt) and remarked.flags:
                    continue  # 补考缺考 beside the first sitting's mark is about the resit.
                if remarked.attempt not in (None, attempt) and remarked.result:
                    return Mark(unknown=role)  # 补考60 may be this mark, or another sitting's.
                if remarked.understood:
                    attempt = remarked.attempt or attempt
                    said += remarked.flags
                    later = remarked.result if "deferred" in remarked.flags or mark.status == "deferred" else later
                elif self._may_change(mark, role, text):
                    return Mark(unknown=role)
        return self._settle(replace(mark, attempt=attempt), said, later)

    def shows_a_pass(self, mark: Mark) -> bool:
        """Whether a mark is a word that passes."""
        return bool(self.vocabulary.passes(mark.word or ""))

    def _remark(self, text: str, role: str) -> Remark:
        words = self.vocabulary
        meaning = words.grades.get(text) if role != "remark" else None
        if meaning is not None or plain(text) in words.blanks:
            return Remark(True, (meaning,) if isinstance(meaning, str) else ())
        flags, attempts = words.flags.find(text), set(words.attempts.find(text)) - {"first"}
        rest = words.fillers.sub(" ", words.attempts.without(words.flags.without(text))).strip(PUNCTUATION + "()")
        result = self._cell(rest)
        has_result = not result.unknown and result.status in ("graded", "pass", "fail")
        # 申请免修未通过 and 缺考一次 name a flag without being one.
        understood = not rest or (has_result and set(flags) <= {"deferred"})
        return Remark(understood, tuple(flags), min(attempts, default=None), result if has_result else None)

    def _cell(self, cell: str) -> Mark:
        words, text = self.vocabulary, plain(cell)
        if not text or (text in words.blanks and words.grades.get(text) is None):
            return Mark()
        if words.grades.get(text) is not None:
            return self._word(text)
        if (number := parse_number(text)) is not None:
            return Mark("graded", number)
        flags, attempts = words.flags.find(text), set(words.attempts.find(text)) - {"first"}
        rest = words.attempts.without(words.flags.without(text))
        labels = [label.strip() for label in BRACKETS.findall(rest) if label.strip()]
        outside = BRACKETS.sub(" ", rest).strip(PUNCTUATION.replace("-", ""))
        if not outside and len(labels) == 1:
            outside = labels.pop()
        elif len(labels) == 1 and words.grades.get(outside) is not None and parse_number(labels[0]) is not None:
            outside, labels = labels[0], [outside]
        numbers = NUMBER.findall(outside)
        beside = words.units.sub("", NUMBER.sub("", outside)).strip(PUNCTUATION)
        if len(numbers) == 1 and (not beside or self._is_label(beside)):
            number = parse_number(numbers[0])
            mark = Mark("graded", number, note=" ".join(filter(None, [beside, *labels])) or None)
            mark = mark if number is not None else Mark(unknown="grade")
        elif words.grades.get(outside) is not None:
            mark = self._word(outside)
        else:
            mark = Mark(unknown="grade" if outside or not flags else None)
        attempts |= {words.short_attempts[label] for label in labels if label in words.short_attempts}
        mark = replace(mark, attempt=min(attempts, default=None))
        if mark.unknown or any(NUMBER.search(label) for label in labels if mark.number is not None):
            return Mark(unknown="grade")
        return self._settle(mark, flags, mark)

    def _is_label(self, text: str) -> bool:
        """A grade word beside a number. A single letter there is more likely a slip of the hand."""
        return self.vocabulary.grades.get(text) is not None and not (text.isascii() and len(text) < 3)

    def _word(self, word: str) -> Mark:
        meaning = self.vocabulary.grades.get(word)
        return Mark(meaning if isinstance(meaning, str) else "graded", word=word)

    def _may_change(self, mark: Mark, role: str, text: str) -> bool:
        """Whether words that are not understood could turn this result into another."""
        words = self.vocabulary
        if role == "status":
            return words.presence.get(text) is None
        if mark.number != 0 or words.answers.get(text) is not None:
            return False
        return role == "flag" or bool(words.flags.find(text)) or False in words.presence.find(text)

    def _settle(self, mark: Mark, flags: list[str], later: Mark | None) -> Mark:
        """`later` is the result of a deferred exam, where a remark or the cell itself gives one."""
        status = next((status for status in PRECEDENCE if status in flags), "graded")
        # A zero, or the failing word that a system makes of one, only holds the place of a result.
        has_result = bool(mark.number) or self.shows_a_pass(mark)
        sat = mark if has_result else later
        if status == "deferred" and sat and (sat.number or sat.word):
            return replace(sat, note="deferred", attempt=mark.attempt)
        if status == "graded" or (status == "enrolled" and has_result):
            results = [flag for flag in flags if flag in ("pass", "fail")]
            return replace(mark, status=results[0]) if mark.status == "enrolled" and results else mark
        if status == "void":
            return replace(mark, status="void")
        return Mark(status, attempt=mark.attempt)
