"""A look inside a zipped workbook before it is loaded: its size, and the cells that the loader would misread.

The loader drops the zeros of a number shown as `000123`, and reads `#DIV/0!` as a blank.
"""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from lxml import etree

from gradecast.intake.formats.markup import safe_parser
from gradecast.intake.limits import MEGABYTE, check_limit
from gradecast.messages import InputError, Message

FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>]*(?<!/)>')
FILLED_ROW = re.compile(rb'.*<c r="[A-Z]+(\d+)"[^>]*(?<!/)>', re.DOTALL)
CHUNK_BYTES = 4 * MEGABYTE

# For each column, the text shown in some of its rows. Both count from zero.
Shown = dict[int, dict[int, str]]


@dataclass(frozen=True)
class Package:
    file: str
    archive: zipfile.ZipFile

    def inspect(self) -> dict[str, Shown]:
        """Refuse what is too large or no workbook, and give each XLSX sheet's misread cells."""
        members, names = self.archive.infolist(), self.archive.namelist()
        check_limit(self.file, unpacked_megabytes=sum(member.file_size for member in members) / MEGABYTE)
        if any(member.flag_bits & 1 for member in members):
            raise InputError(Message("intake.password", file=self.file))
        if "content.xml" in names or "xl/workbook.bin" in names:
            return {}
        if "xl/workbook.xml" not in names:
            raise InputError(Message("intake.not_a_workbook", file=self.file))
        padded = self._padded_styles() if "xl/styles.xml" in names else {}
        return {name: self._scan(path, padded) for name, path in self._sheets()}

    def _part(self, path: str) -> etree._Element:
        check_limit(self.file, markup_megabytes=self.archive.getinfo(path).file_size / MEGABYTE)
        return etree.fromstring(self.archive.read(path), safe_parser())

    def _sheets(self) -> Iterator[tuple[str, str]]:
        targets = {link.get("Id"): link.get("Target", "") for link in self._part("xl/_rels/workbook.xml.rels")}
        for sheet in self._part("xl/workbook.xml").iter("{*}sheet"):
            target = next((targets[str(v)] for k, v in sheet.items() if str(k).endswith("}id")), "")
            yield sheet.get("name", ""), target[1:] if target.startswith("/") else f"xl/{target}"

    def _padded_styles(self) -> dict[bytes, int]:
        """The styles that pad a whole number with zeros, and to how many digits."""
        styles = self._part("xl/styles.xml")
        codes = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iter("{*}numFmt")}
        used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return {b"%d" % i: len(code) for i, code in enumerate(used) if re.fullmatch("00+", code)}

    def _scan(self, path: str, padded: dict[bytes, int]) -> Shown:
        shown: Shown = defaultdict(dict)
        width, height = 1, 0
        cell = rb'<c r="([A-Z]+)(\d+)"(%s)>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]+)</v>'
        errors = re.compile(cell % rb'[^>]* t="e"[^>]*')
        numbers = re.compile(cell % (rb' s="(?:%s)"(?: t="n")?' % b"|".join(padded)))
        for rows in self._chunks(path):
            width = max([width, *(_index(letters) + 1 for letters in set(FAR_CELL.findall(rows)))])
            if last := FILLED_ROW.match(rows):
                height = int(last[1])
            check_limit(self.file, columns=width, sheet_cells=width * height)
            for letters, row, _, value in errors.findall(rows) if b' t="e"' in rows else ():
                shown[_index(letters)][int(row) - 1] = value.decode()
            for letters, row, style, value in numbers.findall(rows) if padded else ():
                if value.isdigit():
                    shown[_index(letters)][int(row) - 1] = value.decode().zfill(padded[style.split(b'"')[1]])
        return shown

    def _chunks(self, path: str) -> Iterator[bytes]:
        """A sheet's XML in pieces that end with a row."""
        rest = b""
        with self.archive.open(path) as part:
            while chunk := part.read(CHUNK_BYTES):
                rows, _, rest = (rest[-CHUNK_BYTES:] + chunk).rpartition(b"</row>")
                yield rows


def _index(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = index * 26 + letter - ord("A") + 1
    return index - 1
