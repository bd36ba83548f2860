"""Reads the tables of the `table` plugin."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path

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
_FLAGS = {"yes": 1, "no": 0, "true": 1, "false": 0}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_NUMBER_LIKE = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)? ?%?", re.IGNORECASE)
# A key is a residue and the new amino acid in a table by variant, and else the residue alone.
_SHIFT = 5
# The range of a row's keys, where it is in its file, and its cells.
_Entry = tuple[int, int, str, dict[str, str]]


def _by_protein(
    pack: Pack, path: str, rows: Iterable[tuple[int, dict]], by_change: bool
) -> Iterator[_Entry]:
    other = 0
    for place, cells, _, residues in place_rows(pack, path, rows):
        if not by_change:
            yield residues.start, residues.stop, place, cells
        elif len(mutant := one_letter(cells["mut"])) != 1 or mutant not in AMINO_ACIDS:
            other += 1
        else:
            for residue in range(residues.start, residues.stop):
                key = residue << _SHIFT | AMINO_ACIDS.index(mutant)
                yield key, key + 1, place, cells
    if other:
        say(f"{path}: {other:,} rows whose `mut` is no standard amino acid were left out")


def _by_variant(pack: Pack, path: str) -> Iterable[_Entry]:
    from sapannot import read_labels

    found = read_labels(pack, [path], "")
    if found.unusable:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in found.unusable.most_common())
        say(f"{path}: rows used: {len(found.rows):,}; left out: {causes}")
    keys = found.batch.residue << _SHIFT | found.batch.mutant
    places = (f"{path}, at {name}" for name in found.batch.names())
    return zip(keys.tolist(), (keys + 1).tolist(), places, found.rows, strict=True)


def _number(cell: str) -> float | None:
    return float(cell) if _NUMBER.fullmatch(cell) else _FLAGS.get(cell.lower())


def merged(name: str, cells: Sequence[str], places: Sequence[str], group: np.ndarray) -> np.ndarray:
    """One value for each group: the mean of numbers, or all the texts. The last is unknown."""
    known = [at for at, cell in enumerate(cells) if cell.lower() not in _UNKNOWN]
    numbers = [_number(cells[at]) for at in known]
    size = group.max() + 2
    if None not in numbers:
        counts = np.bincount(group[known], minlength=size)
        return np.bincount(group[known], np.array(numbers), size) / np.where(counts, counts, np.nan)
    if 2 * sum(bool(_NUMBER_LIKE.fullmatch(cells[at])) for at in known) > len(known):
        odd = known[numbers.index(None)]
        raise DataError(
            f"{places[odd]}: {cells[odd]!r} in the column {name} is no number;"
            " write numbers like 1234.5, and leave unknown ones empty"
        )
    texts: list[dict[str, None]] = [{} for _ in range(size)]
    for at in known:
        texts[group[at]][cells[at]] = None
    return np.array(list(map(SEPARATOR.join, texts)), object)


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


@lru_cache(maxsize=16)
def _columns(pack: Path, path: str, version: object) -> list[Column]:
    """Cached, since training asks for the columns in each fold."""
    first, rows = table_rows(path)
    if is_by_gene(header := set(first)):
        return []
    spelt = [columns for columns in _SPELT if header >= set(columns)]
    placed = any(header >= set(columns) for columns in range_headers("mut"))
    if by_variant := bool(spelt and not placed):
        entries = list(_by_variant(Pack(pack), path))
    elif any(header >= set(columns) for columns in range_headers()):
        entries = list(_by_protein(Pack(pack), path, rows, placed))
    else:
        raise DataError(f"{path}: no header row with the columns pos, or start and end")
    names = [name for name in first if name and name not in _PLACING]
    if not (entries and names):
        raise DataError(f"{path}: it has no values beside the columns that say where they belong")
    low, high, places, cells = zip(*entries, strict=True)
    # Keys between two neighbouring ends of rows have the same values, so they are stored once.
    edges = np.unique([low, high])
    begin, end = edges.searchsorted([low, high])
    row = np.repeat(np.arange(len(entries)), end - begin)
    group = np.arange(len(row)) - row.searchsorted(row) + begin[row]
    covered = np.bincount(group, minlength=len(edges))
    if repeats := int(np.diff(edges) @ (covered[:-1] - 1).clip(0)):
        say(f"{path}: {repeats:,} values repeat a place; numbers there are averaged")
    places, cells = (tuple(one[at] for at in row.tolist()) for one in (places, cells))

    def find(batch: Substitutions) -> np.ndarray:
        wanted = batch.residue << _SHIFT | batch.mutant if by_variant or placed else batch.residue
        return edges.searchsorted(wanted, "right") - 1

    def look_up(values: np.ndarray, batch: Substitutions) -> np.ndarray:
        return values[batch.shared(find)]

    columns = []
    for name in names:
        values = merged(name, [row[name] for row in cells], places, group)
        plain = plain_name(name)
        kind, about = values.dtype == object, f"{name} in {os.path.basename(path)}"
        columns.append(Column(plain, "text" if kind else "float", about, partial(look_up, values)))
    return columns


def table_columns(pack: Pack, paths: Iterable[str]) -> list[Column]:
    columns: dict[str, Column] = {}
    for path in map(str, paths):
        status = os.stat(path)
        for column in _columns(pack.path, path, (status.st_mtime_ns, status.st_size)):
            if columns.setdefault(column.name, column) is not column:
                raise DataError(f"{path}: there is already a column {column.name}; rename one")
    return list(columns.values())
