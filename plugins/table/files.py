"""Reads the tables of the `table` plugin."""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import chain, groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot import AMINO_ACIDS, Column, DataError, Pack, Substitutions, read_table

from ..common.tags import SEPARATOR
from ..common.user_files import ALIASES, NAMES, one_letter, place_rows, range_headers, say

_SPELT = (
    ("variant",),
    *(("chrom", position, "ref", "alt") for position in ("pos", "genomic_pos", "start")),
    *((name, change) for name in NAMES for change in ("change", "hgvsp", "hgvsc")),
)
_PLACING = {*NAMES, *chain(*_SPELT), "start", "end", "wt", "mut"}
_UNKNOWN = {"", ".", "-", "na", "n/a", "#n/a", "nan", "null"}
_MUTANTS = {letter: code for code, letter in enumerate(AMINO_ACIDS)}
_FLAGS = {"yes": 1, "no": 0, "true": 1, "false": 0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", re.IGNORECASE)
# Each stretch between two ends of ranges is paired with every row that covers it.
_MOST_OVERLAPS = 5_000_000


class _Table(NamedTuple):
    """By row: the range of its keys, and its `cells` by column. `place` names a row for a user."""

    low: np.ndarray
    high: np.ndarray
    cells: Mapping[str, Sequence[str]]
    place: Callable[[int], str]


def _change_keys(pack: Pack, residue: Any, mutant: Any) -> Any:
    """A range of residues with one new amino acid is a range of these. In a table by position, a
    key is the residue alone."""
    return np.asarray(mutant, np.int64) * len(pack.residues) + residue


def _by_protein(
    pack: Pack, path: str, rows: Iterable[tuple[int, dict]], names: list[str], by_change: bool
) -> _Table:
    numbers, places, other = array("q"), [], 0
    cells: dict[str, list[str]] = {name: [] for name in names}
    for place, row, _, residues in place_rows(pack, path, rows):
        if (mutant := _MUTANTS.get(one_letter(row["mut"])) if by_change else 0) is None:
            other += 1
            continue
        numbers.extend((residues.start, residues.stop, mutant))
        places.append(place)
        for name, column in cells.items():
            column.append(row[name])
    if other:
        say(f"{path}: {other:,} rows whose `mut` is no standard amino acid were left out")
    *ends, mutants = np.array(numbers, np.int64).reshape(-1, 3).T
    low, high = _change_keys(pack, np.array(ends), mutants)
    return _Table(low, high, cells, places.__getitem__)


def _by_variant(pack: Pack, path: str, names: list[str]) -> _Table:
    from sapannot import read_labels

    found = read_labels(pack, [path], "")
    if found.unusable:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in found.unusable.most_common())
        say(f"{path}: rows used: {len(found.rows):,}; left out: {causes}")
    keys = _change_keys(pack, found.batch.residue, found.batch.mutant)
    cells = {name: list(found.rows.columns[name]) for name in names}
    return _Table(keys, keys + 1, cells, lambda row: f"{path}, at {found.batch[[row]].names()[0]}")


def _number(cell: str) -> float | None:
    return float(cell) if _NUMBER.fullmatch(cell) else _FLAGS.get(cell.lower())


def merged(
    name: str, cells: Sequence[str], place: Callable[[int], str], row: np.ndarray, group: np.ndarray
) -> np.ndarray:
    """For pairs of a row and a group, one value for each group: the mean of its numbers, or all its
    texts. One more at the end is unknown."""
    numbers = {cell: _number(cell) for cell in set(cells) if cell.lower() not in _UNKNOWN}
    known = np.fromiter(map(numbers.__contains__, cells), bool)[row]
    row, group, size = row[known], group[known], group.max() + 2
    if None not in numbers.values():
        values = np.fromiter(map(numbers.get, cells, repeat(np.nan)), float)
        counts = np.bincount(group, minlength=size)
        return np.bincount(group, values[row], size) / np.where(counts, counts, np.nan)
    given = [cell for cell in cells if cell in numbers]
    if 2 * sum(map(bool, map(_NUMBER_LIKE.fullmatch, given))) > len(given):
        odd = next(cell for cell in given if numbers[cell] is None)
        raise DataError(
            f"{place(cells.index(odd))}: {odd!r} in the column {name} is no number;"
            " write numbers like 1234.5, and leave unknown ones empty"
        )
    order, texts = np.argsort(group, kind="stable"), np.full(size, "", object)
    for at, pairs in groupby(
        zip(group[order].tolist(), row[order].tolist(), strict=True), itemgetter(0)
    ):
        texts[at] = SEPARATOR.join(dict.fromkeys(cells[one] for _, one in pairs))
    return texts


def plain_name(name: str) -> str:
    plain = re.sub("[^A-Za-z0-9]+", "_", name).strip("_")
    return plain if plain[:1].isalpha() else f"column_{plain}"


def table_rows(path: str) -> tuple[dict[str, str], Iterator[tuple[int, dict[str, str]]]]:
    """The first row, and all rows."""
    if os.path.exists(path) and not os.path.isfile(path):
        raise DataError(f"{path}: a table is read more than once, so it must be a file")
    rows = read_table(path, *_SPELT, *range_headers(), ("gene",), aliases=ALIASES)
    if not (first := next(rows, None)):
        raise DataError(f"{path}: it has no rows")
    return first[1], chain([first], rows)


def is_by_gene(header: Iterable[str]) -> bool:
    return set(header) & _PLACING <= set(NAMES)


def _read(pack: Pack, path: str) -> tuple[_Table, bool] | None:
    """With whether it is by change; None for a table by gene."""
    first, rows = table_rows(path)
    if is_by_gene(header := set(first)):
        return None
    names = [name for name in first if name and name not in _PLACING]
    by_change = any(map(header.issuperset, range_headers("mut")))
    if by_variant := not by_change and any(map(header.issuperset, _SPELT)):
        table = _by_variant(pack, path, names)
    elif any(map(header.issuperset, range_headers())):
        table = _by_protein(pack, path, rows, names, by_change)
    else:
        raise DataError(f"{path}: no header row with the columns pos, or start and end")
    if not (len(table.low) and names):
        raise DataError(f"{path}: it has no values beside the columns that say where they belong")
    return table, by_change or by_variant


def _stretches(path: str, table: _Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Keys between two neighbouring ends of rows have the same values, so they are stored once.
    Returns those ends, and each pair of a row and a stretch that it covers."""
    edges = np.unique([table.low, table.high])
    begin, end = edges.searchsorted([table.low, table.high])
    if (end - begin - 1).sum() > _MOST_OVERLAPS:
        raise DataError(
            f"{path}: its ranges cut each other into over {_MOST_OVERLAPS:,} pieces; merge those"
            " that overlap, or give a row for each position"
        )
    row = np.repeat(np.arange(len(begin)), end - begin)
    stretch = np.arange(len(row)) - row.searchsorted(row) + begin[row]
    covered = np.bincount(stretch, minlength=len(edges))
    if repeats := int(np.diff(edges) @ (covered[:-1] - 1).clip(0)):
        say(f"{path}: {repeats:,} values repeat a place; numbers there are averaged")
    return edges, row, stretch


@lru_cache(maxsize=16)
def _columns(folder: Path, path: str, version: object) -> list[Column]:
    """Cached, since training asks for the columns in each fold."""
    if not (found := _read(pack := Pack(folder), path)):
        return []
    table, by_change = found
    edges, row, stretch = _stretches(path, table)

    def find(batch: Substitutions) -> np.ndarray:
        wanted = _change_keys(pack, batch.residue, batch.mutant if by_change else 0)
        return edges.searchsorted(wanted, "right") - 1

    def look_up(values: np.ndarray, batch: Substitutions) -> np.ndarray:
        return values[batch.shared(find)]

    columns = []
    for name, cells in table.cells.items():
        values = merged(name, cells, table.place, row, stretch)
        is_text, about = values.dtype == object, f"{name} in {os.path.basename(path)}"
        compute = partial(look_up, values)
        columns.append(Column(plain_name(name), "text" if is_text else "float", about, compute))
    return columns


def table_columns(pack: Pack, paths: Iterable[str]) -> list[Column]:
    columns: dict[str, Column] = {}
    for path in map(str, paths):
        status = os.stat(path)
        for column in _columns(pack.path, path, (status.st_mtime_ns, status.st_size)):
            if columns.setdefault(column.name, column) is not column:
                raise DataError(f"{path}: there is already a column {column.name}; rename one")
    return list(columns.values())
