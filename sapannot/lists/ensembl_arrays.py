"""The array path for the usual lines of Ensembl's formats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.lists.ensembl import GVF_KEYS, Row
from sapannot.lists.strings import Cells, Strings, either, joined

_MOST_DIGITS, _GVF_COLUMNS = 12, 9
_UNUSUAL = bytes([*range(1, 9), *range(11, 32), *range(127, 256)]) + b'"'


class Rows(NamedTuple):
    """The fields of `Row` as columns, after the `line` of each."""

    line: np.ndarray
    contig: Strings
    start: np.ndarray
    end: np.ndarray
    ref: Strings
    alt: Strings
    minus: np.ndarray
    name: Strings

    @classmethod
    def of(cls, lines: Sequence[int], rows: Sequence[Row]) -> "Rows":
        contig, start, end, ref, alt, minus, name = zip(*rows, strict=True)
        alleles = Strings.of(ref), Strings.of(alt), np.array(minus), Strings.of(name)
        return cls(np.array(lines), Strings.of(contig), np.array(start), np.array(end), *alleles)

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows._make([column[rows] for column in self])


def _site(cells: Cells, column: int) -> tuple[Strings, np.ndarray, np.ndarray, np.ndarray]:
    """The contig, the start in some column, the end after it, and whether all are usual."""
    contig, *texts = cells[0], cells[column], cells[column + 1]
    (start, no_start), (end, no_end) = (text.numbers() for text in texts)
    usual = ~(no_start | no_end) & (np.maximum(texts[0].size, texts[1].size) <= _MOST_DIGITS)
    return contig, start, end, usual & (contig.first_bytes() > ord("#"))


def _default_rows(lines: Strings) -> Rows:
    cells = lines.cut(b"\t ")
    contig, start, end, usual = _site(cells, 1)
    alleles, strand, name = cells[3].cut(b"/"), cells[4], cells[5]
    ref, alts, minus = alleles[0], alleles.rest(1), strand.among(["-", "-1"])
    usual &= (ref.size > 0) & (alts.size > 0) & ((name.size > 0) | (cells.count < 7))
    usual &= minus | strand.among(["+", "1", "+1"]) | (cells.count == 4)
    rows = Rows(np.arange(len(lines)), contig, start, end, ref, alts, minus, name)
    if not usual.all():
        rows = rows.take(np.flatnonzero(usual))
    if alleles.count.max() <= 2:
        return rows
    owner, alt = rows.alt.cut(b"/").every()
    return rows.take(owner)._replace(alt=alt)


def _attributes(column: Strings) -> list[Strings]:
    """The values of GVF_KEYS, which are empty where a key is missing."""
    owner, entries = column.cut(b";").every()
    parts = entries.cut(b"=")
    (keys, index), values, found = parts[0].distinct(), parts.rest(1), []
    for wanted in GVF_KEYS:
        having = np.array([key.strip().lower() == wanted for key in keys])[index]
        at, entry = np.full(len(column), -1), np.flatnonzero(having & (parts.count > 1))
        np.maximum.at(at, owner[entry], entry)
        found.append(values[at].only(at >= 0))
    return found


def _gvf_rows(lines: Strings) -> Rows:
    cells = lines.cut(b"\t")
    contig, start, end, usual = _site(cells, 3)
    strand, (own_id, sources, ref, alt) = cells[6], _attributes(cells[8])
    source = joined(sources).cut(b",")[0].cut(b":")[-1]
    name = either(source.size > 0, source, own_id)
    usual &= (cells.count == _GVF_COLUMNS) & strand.among("+-.?") & ~joined(alt).holding(b",")
    usual &= (ref.size > 0) & (alt.size > 0)
    usual &= (lines.last_bytes() != ord(" ")) & (name.last_bytes() != ord(" "))
    start += ref.among("-") & (start == end)
    rows = Rows(np.arange(len(lines)), contig, start, end, ref, alt, strand.among("-"), name)
    return rows.take(np.flatnonzero(usual))


def usual_rows(lines: Strings) -> list[Rows]:
    """Those of the lines that need no closer look, for each format that has any."""
    plain, found = ~lines.holding(_UNUSUAL), []
    is_gvf = lines.cut(b"=").count > 1
    for read, chosen in ((_default_rows, plain & ~is_gvf), (_gvf_rows, plain & is_gvf)):
        if len(at := np.flatnonzero(chosen)):
            rows = read(lines[at])
            found += [rows._replace(line=at[rows.line])] if len(rows.line) else []
    return found
