"""The scale that marks are given on."""

import math
import re
from dataclasses import dataclass

from gradecast.messages import InputError, Message

HUNDRED_POINT_PASS = 60.0


@dataclass(frozen=True)
class Scale:
    low: float = 0.0
    high: float = 100.0
    pass_mark: float = HUNDRED_POINT_PASS

    @classmethod
    def parse(cls, bounds: str, pass_mark: float | None) -> "Scale":
        """From `0-10` and a pass mark, which only the 100-point scale may leave out."""
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*[-–~]\s*(\d+(?:\.\d+)?)\s*", bounds)
        if not match or float(match[1]) >= float(match[2]):
            raise InputError(Message("records.bad_scale", scale=bounds))
        low, high = float(match[1]), float(match[2])
        if pass_mark is None:
            if (low, high) != (0, 100):
                raise InputError(Message("records.no_pass_mark", scale=bounds))
            pass_mark = HUNDRED_POINT_PASS
        if not low < pass_mark <= high:
            raise InputError(Message("records.bad_pass_mark", pass_mark=pass_mark, scale=bounds))
        return cls(low, high, float(pass_mark))

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def decimals(self) -> int:
        """Decimals worth showing to a person: none on 0-100, one on 0-10."""
        return max(0, 2 - round(math.log10(self.span)))

    def from_hundred(self, mark: float) -> float:
        """A 100-point mark on this scale, keeping its side of the pass mark."""
        if mark < HUNDRED_POINT_PASS:
            return round(self.low + (self.pass_mark - self.low) * mark / HUNDRED_POINT_PASS, 6)
        above = (mark - HUNDRED_POINT_PASS) / (100 - HUNDRED_POINT_PASS)
        return round(self.pass_mark + (self.high - self.pass_mark) * above, 6)

    def __str__(self) -> str:
        return f"{self.low:g}-{self.high:g}"
