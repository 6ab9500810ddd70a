"""The condition of a warning level, such as `credits_owed(required) > 10 or gpa < 1.8`.

It borrows Python's syntax and parser, but is never run as Python.
"""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gradecast.messages import InputError, Language, Message
from gradecast.nets.arrays import Floats
from gradecast.records.measures import MEASURES, SPANS, Measure

Truth = NDArray[np.bool_]
Values = Callable[[Measure], Floats]

RELATIONS = {ast.Gt: "gt", ast.GtE: "ge", ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq"}
MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge", "eq": "eq"}
LONGEST = 1000
# A word that contains another comes first.
IN_CHINESE = {
    "欠学分": "credits_owed",
    "未通过门数": "courses_owed",
    "已获学分": "credits_earned",
    "学分获得率": "share_earned",
    "平均分": "average",
    "绩点": "gpa",
    "落后学分": "shortfall",
    "以往预警次数": "earlier_warnings",
    "必修": "required",
    "上学期": "last_term",
    "上学年": "last_year",
    "并且": "and",
    "且": "and",
    "或者": "or",
    "或": "or",
    "、": ",",
}


@dataclass(frozen=True)
class Bound:
    measure: Measure
    relation: str
    limit: float

    def holds(self, values: Values) -> Truth:
        truth: Truth = getattr(operator, self.relation)(values(self.measure), self.limit)
        return truth

    def bounds(self) -> Iterator["Bound"]:
        yield self

    def causes(self, values: Values) -> Iterator[tuple["Bound", Truth]]:
        """Each bound, and for whom it is part of why the whole condition holds."""
        yield self, self.holds(values)

    @property
    def words(self) -> Message:
        span, kind = self.measure.span, self.measure.required
        what = Message(f"standing.measure_{self.measure.name}")
        narrowing = [Message(f"standing.{name}") for name in ("required" * kind, span) if name not in ("", SPANS[0])]
        if narrowing:
            what = Message("standing.narrowed", what=what, to=narrowing)
        return Message(f"standing.bound_{self.relation}", what=what, limit=round(self.limit, 3))


@dataclass(frozen=True)
class Combination:
    word: str
    parts: tuple["Bound | Combination", ...]

    def holds(self, values: Values) -> Truth:
        join = np.logical_and if self.word == "and" else np.logical_or
        return reduce(join, (part.holds(values) for part in self.parts))

    def bounds(self) -> Iterator[Bound]:
        for part in self.parts:
            yield from part.bounds()

    def causes(self, values: Values) -> Iterator[tuple[Bound, Truth]]:
        whole = self.holds(values)
        for part in self.parts:
            yield from ((bound, truth & whole) for bound, truth in part.causes(values))

    @property
    def words(self) -> Message:
        parts = [p.words if isinstance(p, Bound) else Message("standing.group", inner=p.words) for p in self.parts]
        return reduce(lambda left, right: Message(f"standing.{self.word}", left=left, right=right), parts)


Condition = Bound | Combination


def parse_condition(text: str) -> Condition:
    source = " ".join(unicodedata.normalize("NFKC", text).lower().split()).replace("≥", ">=").replace("≤", "<=")
    source = re.sub("|".join(IN_CHINESE), lambda word: f" {IN_CHINESE[word[0]]} ", source).strip()
    try:
        if len(source) > LONGEST:
            raise ValueError
        return _condition(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, KeyError, ArithmeticError):
        raise InputError(Message("standing.bad_condition", condition=text[:200], measures=MEASURES)) from None


def spelt_in(text: str, lang: Language) -> str:
    """A condition's own words in this language, for someone to edit."""
    chinese = {code: word for word, code in IN_CHINESE.items()}
    return re.sub("[a-z_]+", lambda code: chinese.get(code[0], code[0]), text) if lang == "zh" else text


def _condition(node: ast.expr) -> Condition:
    match node:
        case ast.BoolOp(word, parts):
            return Combination("and" if isinstance(word, ast.And) else "or", tuple(map(_condition, parts)))
        case ast.Compare(first, relations, rest):
            sides = zip(pairwise([first, *rest]), relations, strict=True)
            bounds = [_bound(left, RELATIONS[type(relation)], right) for (left, right), relation in sides]
            return bounds[0] if len(bounds) == 1 else Combination("and", tuple(bounds))
    raise ValueError


def _bound(left: ast.expr, relation: str, right: ast.expr) -> Bound:
    if isinstance(right, ast.Name | ast.Call):
        left, relation, right = right, MIRRORED[relation], left
    return Bound(_measure(left), relation, round(_number(right), 9))


def _measure(node: ast.expr) -> Measure:
    match node:
        case ast.Name(name) if name in MEASURES:
            return Measure(name)
        case ast.Call(ast.Name(name), arguments, []) if name in MEASURES[:-2]:
            words = [ast.unparse(argument) for argument in arguments]
            spans = [span for span in SPANS if span in words]
            if len(spans) < 2 and set(words) <= {*spans, "required"}:
                return Measure(name, spans[0] if spans else SPANS[0], "required" in words)
    raise ValueError


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.BinOp(above, ast.Div(), below):
            return _number(above) / _number(below)
    raise ValueError
