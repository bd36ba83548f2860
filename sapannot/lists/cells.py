"""The one reader of tables, for lists, labels and plugins: a header, and one separator."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sapannot.errors import DataError, LineError
from sapannot.files import StrPath, display_name, open_binary
from sapannot.lists.strings import Cells, Strings

if TYPE_CHECKING:
    from _csv import Reader

LONGEST_LIST_LINE = 100_000
_TOO_LONG = f"longer than the limit of {LONGEST_LIST_LINE} characters"
MOST_TITLE_LINES = 1000
SEPARATORS = "\t;,| "
_TOP_BYTES = 4096
_AS_CSV = "save it as CSV or tab-separated text"
_NOT_TEXT = {
    b"PK\3\4": f"this is an .xlsx or zip file; {_AS_CSV}, or unpack it",
    b"\xd0\xcf\x11\xe0": f"this is an .xls file; {_AS_CSV}",
    b"\xfd7zXZ\0": "this is compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "this is compressed with zstd; unpack it, or use gzip",
    b"BZh91AY": "this is compressed with bzip2; unpack it, or use gzip",
    b"%PDF-": f"this is a PDF file; {_AS_CSV}",
    b"\xff\xfe": "this is UTF-16 text; save it as UTF-8",
    b"\xfe\xff": "this is UTF-16 text; save it as UTF-8",
}


def why_not_text(top: bytes) -> str:
    """For the first bytes of a file; empty if it may be text."""
    cause = next((cause for magic, cause in _NOT_TEXT.items() if top.startswith(magic)), "")
    return cause or "not plain text, or UTF-16; save it as UTF-8" * (b"\0" in top)


def text_lines(chunk: bytes) -> Strings:
    """The lines of a chunk of a list, whatever their ends."""
    if chunk.startswith(b"BCF\2") or b"##fileformat=VCF" in chunk[:_TOP_BYTES]:
        raise LineError(0, "this is a VCF; use `sapannot vcf`")
    if cause := why_not_text(chunk):
        raise LineError(chunk.count(b"\n", 0, max(chunk.find(b"\0"), 0)), cause)
    text = io.TextIOWrapper(io.BytesIO(chunk), "utf-8-sig", "replace").read()
    lines = Strings.lines(text.removesuffix("\n").encode() + b"\n")
    for at in np.flatnonzero(lines.size > LONGEST_LIST_LINE).tolist():
        if len(lines[at]) > LONGEST_LIST_LINE:
            raise LineError(at, _TOO_LONG)
    return lines


def is_comment(line: str) -> bool:
    """Whether a line starts with `#`, and not with a spreadsheet's error such as `#N/A`."""
    return line.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def records(lines: Iterable[str], separator: str) -> "Reader":
    """The cells of each row. A quoted cell keeps the line breaks that its lines end in."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def regular_columns(
    lines: Strings, separator: str, width: int, wanted: Iterable[int]
) -> dict[int, Strings] | None:
    """The array path for `records`: some columns without quotes and padding. None unless each line
    is a row of `width` cells, and each quote is at an end of its cell."""
    data = lines.data
    marks, quotes = (np.flatnonzero(data == ord(one)) for one in (separator, '"'))
    quotes = quotes[(quotes >= lines.start[0]) & (quotes < lines.end[-1])]
    if len(quotes):
        # Before the first byte of the buffer, this finds the zeros at its end.
        beside = data.take(np.append(quotes[::2] - 1, quotes[1::2] + 1))
        at_ends = (beside == ord(separator)) | (beside == ord("\n")) | (beside == 0)
        if not at_ends.all() or (quotes.searchsorted(lines.end) % 2).any():
            return None
        marks = marks[quotes.searchsorted(marks) % 2 == 0]
    cut = Cells(lines, marks)
    if (cut.count != width).any() or (separator == " " and not cut.every()[1].size.all()):
        return None
    columns = {}
    for at in {0, *wanted}:
        quoted = (column := cut[at]).first_bytes() == ord('"')
        columns[at] = column.between(column.start + quoted, column.end - quoted).stripped()
    blank = np.logical_and.reduce([column.size == 0 for column in columns.values()])
    return None if (blank | (columns[0].first_bytes() == ord("#"))).any() else columns


def check_quotes(row: Sequence[str], separator: str) -> None:
    """A stray quote makes one cell of the rows that follow it, which must not pass unseen."""
    for cell in row:
        first, *rest = cell.removesuffix("\n").split("\n")
        if any(line.count(separator) >= len(row) - 1 for line in rest):
            raise csv.Error(f"a quote opens before {first[:40]!r} and takes in the next rows")


def cells(line: str, separator: str) -> list[str]:
    """The cells of one line, without quotes and padding."""
    return [cell.strip() for cell in next(records([line], separator), [])]


def likely_separator(lines: Iterable[str]) -> str:
    """For a file without a header: the one that most of its top lines have outside quotes."""
    bare = [re.sub('"[^"]*"', "", line) for line in islice(lines, MOST_TITLE_LINES)]
    return max("\t,;", key=lambda mark: sum(mark in line for line in bare))


def plain_title(cell: str) -> str:
    """`#Start Position` and `start_position` are one column."""
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


class Header(NamedTuple):
    separator: str
    titles: list[str]

    @classmethod
    def of(cls, line: str, accepts: Callable[[list[str]], object]) -> "Header | None":
        """The line as a header, if some separator cuts it into titles that are accepted."""
        marks = [mark for mark in SEPARATORS if mark in line] or [","]
        # In a line with a tab, a comma or the like, spaces are inside the cells.
        for separator in sorted([m for m in marks if m != " "], key=line.count)[::-1] or " ":
            titles = [cell.lstrip("#").strip() for cell in cells(line.strip("\n"), separator)]
            # A sentence may have the words too.
            if accepts(titles) and (separator != " " or accepts(titles[:6])):
                return cls(separator, titles)
        return None


def _limited_lines(file: io.TextIOWrapper, name: str) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LIST_LINE + 1), ""), 1):
        if len(line) > LONGEST_LIST_LINE and not line.endswith("\n"):
            raise DataError(f"{name}, line {number}: {_TOO_LONG}")
        yield line


Rows = Iterator[tuple[int, list[str]]]


@contextmanager
def open_table(
    path: StrPath, accepts: Callable[[list[str]], object], needed: str
) -> Iterator[tuple[list[str], Rows]]:
    """The titles of the first line that is accepted as a header, and the line number and the cells
    of each row under it. `needed` tells a user which columns those are."""
    name = display_name(path)
    with open_binary(path) as stream:
        if cause := why_not_text(stream.peek(_TOP_BYTES)[:_TOP_BYTES]):
            raise DataError(f"{name}: {cause}")
        file = io.TextIOWrapper(stream, "utf-8-sig", "replace")
        lines = _limited_lines(file, name)
        top = enumerate(islice(lines, MOST_TITLE_LINES), 1)
        found = ((number, Header.of(line, accepts)) for number, line in top)
        number, header = next((pair for pair in found if pair[1]), (0, None))
        if not header:
            raise DataError(f"{name}: no header row with the columns {needed}")
        yield header.titles, _rows(name, number, header, lines)


def _rows(name: str, above: int, header: Header, lines: Iterator[str]) -> Rows:
    reader, width, line = records(lines, header.separator), len(header.titles), above
    try:
        for row in reader:
            first, line = line + 1, above + reader.line_num
            if line > first:
                check_quotes(row, header.separator)
            values = list(map(str.strip, row))
            if any(values) and not is_comment(values[0]):
                if any(values[width:]):
                    raise csv.Error(f"{len(values)} cells under a header of {width}")
                yield line, values[:width] + [""] * (width - len(values))
    except csv.Error as error:
        raise DataError(f"{name}, line {above + reader.line_num}: {error}") from None


def read_table(
    path: StrPath, *choices: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells of each row of a TSV or CSV file.

    The header is the first line that has all the columns of one of `choices`, in any letter case;
    those columns are then named as in the choice. `aliases` maps other lower-case names to them.
    """
    wanted = {plain_title(column): column for choice in choices for column in choice}
    wanted |= {plain_title(alias): column for alias, column in (aliases or {}).items()}

    def named(titles: list[str]) -> list[str]:
        return [wanted.get(plain_title(title), title) for title in titles]

    def accepts(titles: list[str]) -> bool:
        return any(map(set(named(titles)).issuperset, choices))

    needed = "; or ".join(", ".join(choice) for choice in choices)
    with open_table(path, accepts, needed) as (titles, rows):
        header = named(titles)
        if twice := [column for column in header if column and header.count(column) > 1]:
            raise DataError(f"{display_name(path)}: two columns are read as {twice[0]!r}")
        for line, values in rows:
            yield line, dict(zip(header, values, strict=True))
