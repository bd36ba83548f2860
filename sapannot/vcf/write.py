"""Puts INFO keys into a chunk of VCF, and leaves every other byte as it is."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sapannot.arrays import offsets_of, run_starts
from sapannot.chunks import Pieces
from sapannot.output import text
from sapannot.output.fields import Key
from sapannot.output.text import Field, Part
from sapannot.vcf.byte_scan import slices
from sapannot.vcf.header import OUR_KEY
from sapannot.vcf.scan import RecordAlleles, Records

_BLOCK_PIECES = 4096
_NO_GENE, _SEVERAL_ALTS = 1, 2
# Writing this many bytes by themselves costs less than copying them.
_WORTH_A_WRITE = 1 << 15


def percent_encoded(value: str) -> str:
    """Text that stays one INFO value (VCF 4.3, section 1.2)."""
    for special in "%;=, \t\r\n":
        if special in value:
            value = value.replace(special, f"%{ord(special):02X}")
    return value


def without_blank_lines(records: Records) -> Records:
    if not records.blanks:
        return records
    starts, ends = np.array(records.blanks).T
    return _edited(records, starts, ends, [])


def without_our_keys(records: Records, more: Sequence[str] = ()) -> Records:
    """The same records, less the keys of an earlier run. `more` are those of plugins, and CSQ."""
    offsets = records.our_keys
    if "CSQ" in more:
        found = [match.start() for match in re.finditer(b"CSQ=", records.text)]
        offsets = np.union1d(offsets, np.array(found, np.intp))
    if not len(offsets):
        return records
    ours = re.compile(rb"(?:%s)(?:=|$)" % b"|".join([OUR_KEY, *map(str.encode, more)]))
    stale = records.ends.searchsorted(offsets)
    starts, ends = records.info_bounds(stale[run_starts(stale)])
    infos = [
        b";".join(e for e in bytes(records.text[a:b]).split(b";") if not ours.match(e)) or b"."
        for a, b in zip(starts.tolist(), ends.tolist(), strict=True)
    ]
    return _edited(records, starts, ends, [text.objects(infos)])


def _edited(
    records: Records, starts: np.ndarray, ends: np.ndarray, columns: Sequence[np.ndarray]
) -> Records:
    return Records(b"".join(_spliced(records.text, starts, ends, columns)), records.columns)


def _spliced(
    chunk: memoryview, starts: np.ndarray, ends: np.ndarray, columns: Sequence[np.ndarray]
) -> Pieces:
    """The chunk with each of some ordered ranges replaced by a row of the columns' bytes."""
    kept, width = slices(chunk, np.append(0, ends), np.append(starts, len(chunk))), len(columns) + 1
    long = np.append(starts, len(chunk)) - np.append(0, ends) > _WORTH_A_WRITE
    blocks: Pieces = []
    # A join needs 80 bytes for each piece, which for a block of rows stay in the cache.
    step = max(_BLOCK_PIECES // width, 100)
    for first in range(0, len(kept), step):
        rows = slice(first, first + step)
        pieces: Pieces = [b""] * (len(starts[rows]) * (width - 1) + len(kept[rows]))
        pieces[::width] = kept[rows]
        for at, column in enumerate(columns, 1):
            pieces[at::width] = column[rows].tolist()
        if not long[rows].any():
            blocks.append(b"".join(pieces))
            continue
        cuts = [-1, *(np.flatnonzero(long[rows]) * width).tolist(), len(pieces)]
        for low, high in pairwise(cuts):
            blocks += [b"".join(pieces[low + 1 : high]), *pieces[high : high + 1]]
    return blocks


def info_parts(keys: Sequence[Key], fields: Sequence[Field]) -> list[Part]:
    """The INFO text of each allele, as the only one of its record."""
    parts = []
    for at, (key, field) in enumerate(zip(keys, fields, strict=True)):
        # The separator before the first field depends on the record.
        parts += text.relabelled(field, f"{';' if at else ''}{key.info}=", "", percent_encoded)
    return parts


def _several_alts(
    keys: Sequence[Key],
    fields: Sequence[Field],
    slots: np.ndarray,
    counts: np.ndarray,
) -> list[Part]:
    """The INFO text of each record with `counts` ALTs. Row `i` is for ALT `slots[i]`,
    counted through all the records."""
    parts, starts = list[Part](), offsets_of(counts)
    for at, (key, field) in enumerate(zip(keys, fields, strict=True)):
        if not any(field[0].labels):
            continue
        values = np.full(starts[-1], ".", object)
        values[slots] = text.rows(text.relabelled(field, "", ".", percent_encoded))
        wanted = np.logical_or.reduceat(values != ".", starts[:-1])
        separators = np.full(len(values), ",", object)
        separators[starts[1:] - 1] = "\n"
        lists = "".join(np.stack([values, separators], 1).ravel().tolist()).split("\n")
        prefix = Part(["", f"{';' if at else ''}{key.info}="], wanted.view(np.uint8))
        parts += [prefix, Part(text.objects(lists), np.where(wanted, np.arange(len(counts)), -1))]
    return parts


class Edits(NamedTuple):
    """Ordered ranges of a chunk, each to be replaced by a row of the columns' bytes."""

    starts: np.ndarray
    ends: np.ndarray
    columns: Sequence[np.ndarray]

    def in_columns(self, count: int) -> list[np.ndarray]:
        """The same text in so many columns."""
        if len(self.columns) == count:
            return list(self.columns)
        rows = zip(*(column.tolist() for column in self.columns), strict=True)
        whole = text.objects(list(map(b"".join, rows)))
        return [whole, *[np.full(len(whole), b"", object)] * (count - 1)]


def edited_chunk(records: Records, edits: Sequence[Edits]) -> Pieces:
    """No two of the edits may be of one record."""
    if len(edits) < 2:
        return _spliced(records.text, *edits[0]) if edits else [records.text]
    count = len(max(edits, key=lambda one: len(one.starts)).columns)
    parts = ((one.starts, one.ends, *one.in_columns(count)) for one in edits)
    arrays = list(map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(arrays[0], kind="stable")
    starts, ends, *columns = (array[order] for array in arrays)
    return _spliced(records.text, starts, ends, columns)


def info_edits(
    alts: RecordAlleles,
    rows: np.ndarray,
    keys: Sequence[Key],
    fields: Sequence[Field],
    closing: tuple[np.ndarray, list[str]] | None = None,
) -> Edits:
    """Those that put the fields of some rows of `alts` in INFO, and then the `closing` texts of
    some of their records. There must be a row."""
    records = alts.source
    leading = run_starts(alts.record[rows])
    first, owner = rows[leading], np.cumsum(leading) - 1
    start, field_end = records.info_bounds(alts.record[first])
    # Spaces at the end of INFO would become part of its last value.
    end = field_end
    while (padded := records.bytes[end - 1] == ord(" ")).any():
        end = end - padded
    empty = (end == start) | ((end == start + 1) & (records.bytes[start] == ord(".")))
    needs_separator = (~empty & (records.bytes[end - 1] != ord(";"))).view(np.uint8)
    counts, columns = alts.count[first], []
    # Far from genes the first field is missing, and the text starts with a later one's separator.
    missing = np.array([not label for label in fields[0][0].labels])[fields[0][0].codes[leading]]
    kinds = np.where(counts > 1, _SEVERAL_ALTS, missing * _NO_GENE)
    for kind in (0, _NO_GENE, _SEVERAL_ALTS):
        members, chosen = (np.flatnonzero(these == kind) for these in (kinds, kinds[owner]))
        if not len(members):
            continue
        opening, used = Part(["", ";"], needs_separator[members]), text.taken(fields, chosen)
        if kind == _SEVERAL_ALTS:
            slots = offsets_of(counts * (counts > 1))[owner[chosen]] + alts.number[rows[chosen]]
            parts = _several_alts(keys, used, slots, counts[members])
        else:
            parts = info_parts(keys, used)
        if kind:
            whole = [row.removeprefix(";") for row in text.rows(parts)]
            parts = [Part(whole, np.arange(len(whole)))]
        for column in map(text.encoded, text.merged([opening, *parts])):
            columns.append(
                column if len(members) == len(first) else np.full(len(first), b"", object)
            )
            if len(members) < len(first):
                columns[-1][members] = column
    if closing:
        owners = alts.record[first].searchsorted(closing[0])
        columns.append(text.encoded(text.scattered(len(first), owners, closing[1])))
    return Edits(np.where(empty, start, end), field_end, columns)
