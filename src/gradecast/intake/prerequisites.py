"""Prerequisites as people write them: `CS101; (MA101 or MA102)`, or 高等数学（上）、概率论与数理统计."""

import re
from collections.abc import Iterable
from itertools import product

from gradecast.intake.plan_tables import WORDS
from gradecast.intake.vocabulary import plain

# Groups of courses: one of each group is needed.
Groups = list[list[str]]
MOST_GROUPS, MOST_TOKENS = 200, 200
CODE = re.compile(r"[A-Za-z]*[ -]?\d[\w.-]*", re.ASCII)
SIGNS = {
    **dict.fromkeys(WORDS["all_of"], "&"),
    **dict.fromkeys(WORDS["one_of"], "|"),
    **dict.fromkeys("([【", "("),
    **dict.fromkeys(")]】", ")"),
    **dict.fromkeys("《》", ""),
}


class PrerequisiteReader:
    """Known names are found first, since a name may hold "and", 与 or brackets.

    Without brackets, "or" binds first. That is the stricter reading: whoever meets it meets the other too.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = {plain(name): name for name in sorted(names)}
        self.longest = max(map(len, self.names), default=0)
        words = (rf"\b{word}\b" if word.isascii() and word.isalpha() else re.escape(word) for word in SIGNS)
        self.signs = re.compile(f"({'|'.join(words)})")

    def read(self, text: str) -> Groups | None:
        """None where the brackets or signs make no sense."""
        tokens = self._tokens(plain(text.strip().replace("\n", ";")))
        groups = _all_of(tokens) if len(tokens) <= MOST_TOKENS else None
        return None if tokens else groups

    def _tokens(self, text: str) -> list[str]:
        """In reverse, for popping. A course is its text after a colon."""
        pieces, tokens, at = self.signs.split(text), list[str](), 0
        while at < len(pieces):
            ends = range(min(len(pieces), at + self.longest), at, -1)
            end = next((end for end in ends if "".join(pieces[at:end]).strip() in self.names), at + 1)
            piece, at = "".join(pieces[at:end]).strip(), end
            if piece in SIGNS:
                tokens += ["&"] if piece == "《" and tokens and tokens[-1][0] == ":" else SIGNS[piece]
            elif piece in self.names:
                tokens.append(f":{self.names[piece]}")
            elif piece:
                words = piece.split()
                # Codes with only spaces between them.
                parts = words if all(word in self.names for word in words) else [piece]
                tokens += [token for part in parts for token in ("&", f":{self.names.get(part, part.upper())}")][1:]
        tokens = _without_glosses(tokens)
        # The comma of "A, or B" and "A, and B" adds nothing, and neither does a closing one.
        following = [*tokens[1:], "&"]
        return [token for token, after in zip(tokens, following, strict=False) if token != "&" or after not in "&|"][
            ::-1
        ]


def _without_glosses(tokens: list[str]) -> list[str]:
    """程序设计(CS101) and [CS101]程序设计 are each one course, which the code names."""
    kept: list[str] = []
    for token in tokens:
        kept.append(token)
        if "".join(last[0] for last in kept[-4:]) in (":(:)", "(:):"):
            one, other = (last for last in kept[-4:] if last[0] == ":")
            code = next((last for last in (one, other) if CODE.fullmatch(last[1:])), f"{one}({other[1:]})")
            kept[-4:] = [code]
    return kept


def _all_of(tokens: list[str]) -> Groups | None:
    groups = one_of(tokens)
    while groups is not None and tokens[-1:] == ["&"]:
        tokens.pop()
        more = one_of(tokens)
        groups = more and groups + more
    return groups


def one_of(tokens: list[str]) -> Groups | None:
    groups = _single(tokens)
    while groups is not None and tokens[-1:] == ["|"]:
        tokens.pop()
        other = _single(tokens)
        if other is None or len(groups) * len(other) > MOST_GROUPS:
            return None
        groups = [one + two for one, two in product(groups, other)]
    return groups


def _single(tokens: list[str]) -> Groups | None:
    token = tokens.pop() if tokens else ""
    if token == "(":
        groups = _all_of(tokens)
        return groups if tokens and tokens.pop() == ")" else None
    return [[token[1:]]] if token.startswith(":") else None
