"""Lines and cells of text as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, repeat

from sapannot.errors import DataError, LineError
from sapannot.files import StrPath, display_name, open_text

LONGEST_LIST_LINE = 100_000
_MOST_TITLE_LINES, _TOP_BYTES = 1000, 4096
_OPEN_CELL = re.compile(r'(?:^|[\t;,] *)"(?:[^"]|"")*+$')
_CLOSED_CELL = re.compile(r'((?:[^"]|"")*+)" *(?:[\t;,]|$)')


def text_lines(chunk: bytes) -> list[str]:
    """The lines of a chunk of a list, whatever their ends."""
    if chunk.startswith(b"BCF\2") or b"##fileformat=VCF" in chunk[:_TOP_BYTES]:
        raise LineError(0, "this is a VCF; use `sapannot vcf`")
    if b"\0" in chunk:
        line = chunk.count(b"\n", 0, chunk.index(b"\0"))
        raise LineError(line, "not plain text; save it as UTF-8 text or CSV")
    # The lines of a str also end at form feeds and the like.
    whole = b"\n".join([*chunk.splitlines(), b""]).decode(errors="replace")
    lines = list(map(str.strip, whole.split("\n")[:-1], repeat(" \ufeff")))
    if max(map(len, lines), default=0) > LONGEST_LIST_LINE:
        at = next(at for at, line in enumerate(lines) if len(line) > LONGEST_LIST_LINE)
        raise LineError(at, f"longer than the limit of {LONGEST_LIST_LINE} characters")
    return lines


def table_lines(lines: list[str], content: re.Pattern[str]) -> list[str]:
    """The same, with the line breaks inside quoted cells turned into spaces.

    Two stray quotes must not swallow the rows between them, so no cell goes on into a line that has
    `content`, or as many cells as its first.
    """
    odd = [at for at, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    joined, done = [], 0
    for first, last in pairwise(odd):
        opened, closed = _OPEN_CELL.search(lines[first]), _CLOSED_CELL.match(lines[last])
        if first < done or not (opened and closed):
            continue
        mark = delimiter_of(lines[first])
        width, inside = max(lines[first].count(mark), 1), [*lines[first + 1 : last], closed[1]]
        if not any(content.search(line) or line.count(mark) >= width for line in inside):
            joined += [*lines[done:first], " ".join(lines[first : last + 1])]
            done = last + 1
    return joined + lines[done:]


def is_comment(line: str) -> bool:
    """Whether a line starts with `#`, and not with a spreadsheet's error such as `#N/A`."""
    return line.startswith("#") and not re.match(r"#(N/A|[A-Z/0]+[!?])", line)


def delimiter_of(line: str) -> str:
    return next((mark for mark in "\t;," if mark in line), ",")


def cells(line: str, delimiter: str = "") -> list[str]:
    """The cells of a line, without quotes and padding."""
    row = next(csv.reader([line], delimiter=delimiter or delimiter_of(line), skipinitialspace=True))
    return list(map(str.strip, row))


def read_table(
    path: StrPath, *choices: Sequence[str], aliases: Mapping[str, str] | None = None
) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the cells of each row of a TSV or CSV file.

    The header is the first line that has all the columns of one of `choices`, in any letter case;
    those columns are then named as in the choice. `aliases` maps other lower-case names to them.
    """
    name, wanted = display_name(path), {column.lower(): column for c in choices for column in c}
    wanted |= aliases or {}
    with open_text(path) as file:
        lines = enumerate(iter(lambda: file.readline(LONGEST_LIST_LINE), ""), 1)
        for number, line in lines:
            delimiter = delimiter_of(line)
            header = [cell.lstrip("#").strip() for cell in cells(line.strip("\n"), delimiter)]
            header = [wanted.get(cell.lower().replace(" ", "_"), cell) for cell in header]
            if any(set(choice) <= set(header) for choice in choices):
                break
            if number > _MOST_TITLE_LINES:
                header = []
                break
        else:
            header = []
        if not header:
            needed = "; or ".join(", ".join(choice) for choice in choices)
            raise DataError(f"{name}: no header row with the columns {needed}")
        if twice := [column for column in header if column and header.count(column) > 1]:
            raise DataError(f"{name}, line {number}: two columns are read as {twice[0]!r}")
        reader = csv.reader((line for _, line in lines), delimiter=delimiter, strict=True)
        try:
            for row in reader:
                values = [cell.strip() for cell in row]
                if any(values[len(header) :]):
                    raise csv.Error(f"{len(values)} cells under a header of {len(header)}")
                if any(values) and not values[0].startswith("#"):
                    values += [""] * (len(header) - len(values))
                    yield number + reader.line_num, dict(zip(header, values, strict=False))
        except csv.Error as error:
            raise DataError(f"{name}, line {number + reader.line_num}: {error}") from None
