"""What a mark's cell and the flags beside it say about one sitting."""

import re
from dataclasses import dataclass, replace

from gradecast.intake.cells import parse_number
from gradecast.intake.rows import JOINT
from gradecast.intake.vocabulary import Vocabulary, plain
from gradecast.records.scale import HUNDRED_POINT_PASS

NUMBER = re.compile(r"(?<![a-z])-?\d+(?:[.,]\d+)*")
BRACKETS = re.compile(r"[(\[【](.*?)[)\]】]")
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
        attempt = mark.attempt or attempt
        for role, texts in (("status", status), ("flag", flag), ("remark", remark)):
            for text in filter(None, (texts or "").split(JOINT)):
                attempts = set(self.vocabulary.attempts.find(text)) - {"first"}
                flags = self._flags(text, whole_words=role != "remark")
                if attempts and attempt not in attempts and flags:
                    continue  # 补考缺考 beside the first sitting's mark is about the resit.
                if len(attempts) == 1 and not self.vocabulary.attempts.without(text).strip(PUNCTUATION):
                    attempt = attempts.pop()
                elif not flags and self._may_change(mark, role, text):
                    return Mark(unknown=role)
                said += flags
        return self._settle(replace(mark, attempt=attempt), said, remark or "")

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
        mark = replace(mark, attempt=min(attempts, default=None))
        return mark if mark.unknown else self._settle(mark, flags, "")

    def _is_label(self, text: str) -> bool:
        """A grade word beside a number. A single letter there is more likely a slip of the hand."""
        return self.vocabulary.grades.get(text) is not None and not (text.isascii() and len(text) < 3)

    def _word(self, word: str) -> Mark:
        meaning = self.vocabulary.grades.get(word)
        return Mark(meaning if isinstance(meaning, str) else "graded", word=word)

    def _flags(self, text: str, whole_words: bool) -> list[str]:
        meaning = self.vocabulary.grades.get(text) if whole_words else None
        return [meaning] if isinstance(meaning, str) else self.vocabulary.flags.find(text)

    def _may_change(self, mark: Mark, role: str, text: str) -> bool:
        """Whether a word that we do not know could turn this result into another."""
        words = self.vocabulary
        known = plain(text) in words.blanks or words.attempts.find(text) or words.grades.get(text) is not None
        if known or role == "remark":
            return False
        if role == "status":
            return words.presence.get(text) is None
        return mark.number == 0 and words.answers.get(text) is None

    def _settle(self, mark: Mark, flags: list[str], remark: str) -> Mark:
        status = next((status for status in PRECEDENCE if status in flags), "graded")
        # A zero, or the failing word that a system makes of one, only holds the place of a result.
        meaning = self.vocabulary.grades.get(mark.word or "")
        has_result = (
            bool(mark.number)
            or meaning == "pass"
            or (isinstance(meaning, int | float) and meaning >= HUNDRED_POINT_PASS)
        )
        if status == "deferred":
            # The mark of a deferred exam, once it is sat, stands in the cell or in the remark.
            later = self._cell(self.vocabulary.flags.without(remark).replace("成绩", ""))
            sat = mark if has_result else later
            if sat.number or (sat.word and sat.status in ("graded", "pass", "fail")):
                return replace(sat, note="deferred", attempt=mark.attempt)
        if status == "graded" or (status == "enrolled" and has_result):
            results = [flag for flag in flags if flag in ("pass", "fail")]
            return replace(mark, status=results[0]) if mark.status == "enrolled" and results else mark
        if status == "void":
            return replace(mark, status="void")
        return Mark(status, attempt=mark.attempt)
