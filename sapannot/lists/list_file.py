"""From the lines of a list, with or without a title and a header, to the names of its variants."""

import csv
import io
import re
from collections.abc import Sequence

from sapannot.errors import DataError
from sapannot.lists import cells
from sapannot.lists.columns import Layout
from sapannot.lists.pieces import Pieces
from sapannot.lists.spellings import parse
from sapannot.lists.strings import Strings
from sapannot.pack.store import Pack

_LOOKS_LIKE_VARIANT = re.compile(r"[A-Z]\d+[A-Z*=]|\b[cgmp]\.|\d\w*>|\d{5}|\brs\d", re.I)
# Under a header, where only a line of units is still part of the title.
_LOOKS_LIKE_ROW = re.compile(rf"\d\W?\d{{2}}|{_LOOKS_LIKE_VARIANT.pattern}", re.I)
_ANNOVAR = re.compile(
    r"\w+\s+\d+\s+\d+\s+(?:[ACGTN]+|[-0])\s+(?:[ACGTN]+|[-0])(?=\s+(?![ACGT]+\b))"
)
_FURTHER_PART = re.compile(r"\(?[cgmp]\.\S+|[ACGT]+|[A-Z][a-z]{0,2}\d+[A-Z*][a-z]{0,2}")
_MOST_CELLS, _ANNOVAR_COLUMNS = 6, 5


class ListFile:
    """Keeps what the top of a file tells. `skipped` counts the lines of its title and header."""

    def __init__(self, pack: Pack, name: str) -> None:
        self._pack, self._name = pack, name
        self.in_title, self.skipped = True, 0
        self._layout: Layout | None = None
        self._separator = ""

    def names(self, lines: Strings) -> Strings:
        if self.in_title:
            lines = lines[self._first_row(list(lines)) :]
        if not len(lines):
            return lines
        if (names := self._in_bulk(lines)) is not None:
            return names
        rows = self._rows(lines)
        return self._by_header(self._layout, rows) if self._layout else self._by_content(rows)

    def _in_bulk(self, lines: Strings) -> Strings | None:
        """The names, unless any line needs a closer look."""
        separator, layout = self._separator, self._layout
        if layout:
            columns = cells.regular_columns(lines, separator, layout.width, layout.used)
            return None if columns is None else layout.names_in(columns)
        if b'"' in (text := bytes(lines.text)) or b"#" in text:
            return None
        if separator.encode() in text or b"\t" in text:
            names = Strings.lines(text.replace(separator.encode(), b" "))
            return None if len(Pieces(names).others()) else names
        names = (names := lines.stripped())[names.size > 0]
        if b" " in text and names.cut(b" ").count.max(initial=0) > _ANNOVAR_COLUMNS:
            # ANNOVAR's input may have any words after its columns.
            return Strings.of(match[0] if (match := _ANNOVAR.match(n)) else n for n in names)
        return names

    def _rows(self, lines: Strings) -> list[list[str]]:
        """The cells of each row that is no comment."""
        separator, text = self._separator, str(lines.text, "utf-8")
        try:
            rows = list(cells.records(io.StringIO(text), separator))
            for row in rows if len(rows) < len(lines) else ():
                cells.check_quotes(row, separator)
        except csv.Error as error:
            raise DataError(f"{self._name}: {error}") from None
        if len(rows) < len(lines) or (rows and "\n" in "".join(rows[-1])):
            rows = [[cell.replace("\n", " ") for cell in row] for row in rows]
        if "#" in text:
            rows = [row for row in rows if row and not cells.is_comment(row[0])]
        return rows

    def _first_row(self, lines: list[str]) -> int:
        """The line under the header, or else the first that is meant as a variant."""
        separator, first, above = cells.likely_separator(lines), len(lines), 0
        for at, line in enumerate(lines):
            if not line.strip(cells.SEPARATORS + '"'):
                continue
            if at < cells.MOST_TITLE_LINES and (header := cells.Header.of(line, Layout)):
                (layout := Layout(header.titles)).check(self._name)
                self._layout, self._separator, first = layout, header.separator, len(lines)
                above = at + 1
            elif cells.is_comment(line):
                continue
            elif self._layout:
                if _LOOKS_LIKE_ROW.search(line) or self._is_gene(line):
                    first = at
                    break
            else:
                # A title may look like a variant too; a header under it settles that.
                certain = self._is_gene(line) or self._is_variant(cells.cells(line, separator))
                if certain or _LOOKS_LIKE_VARIANT.search(line):
                    first = min(first, at)
                if certain or at > first + cells.MOST_TITLE_LINES:
                    break
        titles = (line.strip(cells.SEPARATORS + '"') for line in lines[:first])
        self.skipped += sum(
            bool(t) and (not cells.is_comment(t) or at + 1 == above) for at, t in enumerate(titles)
        )
        self.in_title = first == len(lines)
        if not self._layout:
            self._separator = cells.likely_separator(lines[first:])
        return first

    def _is_gene(self, line: str) -> bool:
        return self._pack.lookup(line.strip(cells.SEPARATORS + '"'))[0] not in ("", "alias")

    def _is_variant(self, row: list[str]) -> bool:
        name = parse(self._name_in(list(filter(None, row))))
        return bool(name and all(self._pack.lookup(subject)[0] for subject in name.subjects))

    def _by_header(self, layout: Layout, rows: list[list[str]]) -> Strings:
        rows = [row for row in rows if any(map(str.strip, row))]
        if set(map(len, rows)) == {layout.width}:
            return layout.names(rows)
        names = list(layout.names([(row + [""] * layout.width)[: layout.width] for row in rows]))
        for at, row in enumerate(rows):
            if any(map(str.strip, row[layout.width :])):
                # Its cells may have slipped, so none can be trusted to be under its title.
                names[at] = " ".join([*row, "(more cells than the header)"])
            elif len(row) == 1 and parse(row[0]):
                names[at] = row[0].strip()
        return Strings.of(names)

    def _by_content(self, rows: list[list[str]]) -> Strings:
        rows = [found for row in rows if (found := list(filter(None, map(str.strip, row))))]
        names = list(map(" ".join, rows))
        for at in Pieces(Strings.of(names)).others().tolist():
            names[at] = self._name_in(rows[at])
        return Strings.of(names)

    def _name_in(self, row: Sequence[str]) -> str:
        """Without a header, a variant starts in the first cell. Later cells that may be parts of
        it, such as another gene, count too, so that nothing is chosen by its place."""
        joined = " ".join(row)
        if match := _ANNOVAR.match(joined):
            return match[0]
        if len(row) == 1:
            return joined
        if (whole := parse(listed := ",".join(row))) and whole.site and len(whole.site.alts) > 1:
            return listed
        ends = range(1, min(len(row), _MOST_CELLS) + 1)
        end = next((end for end in ends if parse(" ".join(row[:end]))), len(row))
        genes = [c for c in row[end:] if self._pack.lookup(c)[0] in ("symbol", "transcript")]
        parts = [c for c in row[end:] if _FURTHER_PART.fullmatch(c) and c not in genes]
        return " ".join([*genes, *row[:end], *parts])
