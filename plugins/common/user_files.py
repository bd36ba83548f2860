"""What the plugins share in reading users' files: folders, tables of positions, and the tally."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sapannot import DataError, Pack, decode_residues, read_table

# From the most to the least exact: a transcript tells the isoform, and a gene does not.
NAMES = ("transcript", "protein", "gene")
ALIASES = {"uniprot": "protein", "accession": "protein", "transcript_stable_id": "transcript"}
ALIASES |= {"symbol": "gene", "position": "pos", "chr": "chrom", "chromosome": "chrom"}
ALIASES |= {"wt": "wt", "aa": "wt", "wild": "wt", "wild_type": "wt", "mut": "mut", "mutant": "mut"}
ALIASES |= {name: name for name in (*NAMES, "pos", "start", "end")}
ALIASES |= {"pfam_id": "pfam", "pfam_start": "start", "pfam_end": "end"}
OTHER_PROTEIN, OTHER_SEQUENCE = "for no protein or isoform of the pack", "for another sequence"


def say(message: str) -> None:
    print(f"sapannot: {message}", file=sys.stderr)


class Tally:
    """How many of a file's entries were used, and why the others were not."""

    def __init__(self, files: object, entries: str) -> None:
        self._files, self._entries = files, entries
        self.used, self.left_out = 0, Counter[str]()

    def report(self) -> None:
        """Say what was left out, and stop if that is everything."""
        causes = ", ".join(f"{count:,} {cause}" for cause, count in self.left_out.most_common())
        if not self.used:
            raise DataError(f"{self._files}: no {self._entries} to use: {causes or 'it has none'}")
        if causes:
            say(f"{self._files}: {self._entries} used: {self.used:,}; left out: {causes}")


def files_in(paths: Iterable[str], *endings: str) -> list[Path]:
    """The files given, and those below the folders given that have one of the endings."""
    wanted, files = re.compile(rf"[^.].*\.({'|'.join(endings)})(\.gz)?", re.IGNORECASE), []
    for path in map(Path, paths):
        inside = (file for file in sorted(path.rglob("*")) if wanted.fullmatch(file.name))
        if not (found := list(inside) if path.is_dir() else [path]):
            raise DataError(f"{path}: the folder has no .{', .'.join(endings)} file")
        files += found
    return files


def read_range(place: str, first: str, last: str) -> slice:
    """1-based, inclusive positions as a slice. `place` names the file and the line."""
    ends = [text.removesuffix(".0") for text in (first, last)]
    for text in ends:
        if not (text.isdecimal() and len(text) < 11 and int(text)):
            raise DataError(f"{place}: {text!r} is no position; they are whole numbers from 1")
    if int(ends[0]) > int(ends[1]):
        raise DataError(f"{place}: the start, {first}, is after the end, {last}")
    return slice(int(ends[0]) - 1, int(ends[1]))


def residues_of(pack: Pack, protein: int, positions: slice) -> slice | None:
    """Where some positions of a protein lie in the pack, unless they run past its end."""
    start = pack.starts.item(protein)
    fits = positions.stop <= pack.lengths.item(protein)
    return slice(start + positions.start, start + positions.stop) if fits else None


class Placed(NamedTuple):
    """A row of a table. `place` names its file and line."""

    place: str
    cells: dict[str, str]
    protein: int
    residues: slice


def range_headers(*columns: str) -> list[Sequence[str]]:
    """The sets of columns that place a row, each with some more."""
    return [(name, *where, *columns) for name in NAMES for where in (["pos"], ["start", "end"])]


def place_rows(pack: Pack, path: object, rows: Iterable[tuple[int, dict]]) -> Iterator[Placed]:
    """The rows that fit a protein of the pack, and its residue where they name one."""
    tally, find = Tally(path, "rows"), cache(pack.find)
    for number, row in rows:
        place = f"{path}, line {number}"
        ends = (row["pos"],) * 2 if "pos" in row else (row["start"], row["end"])
        if not any(ends):
            tally.left_out["without a position"] += 1
            continue
        positions = read_range(place, *ends)
        protein = find(next(filter(None, map(row.get, NAMES)), ""))
        if protein is None:
            tally.left_out[OTHER_PROTEIN] += 1
            continue
        residues, wild = residues_of(pack, protein, positions), one_letter(row.get("wt", ""))
        if not residues or (wild and wild != decode_residues(pack.residues[residues])):
            tally.left_out[OTHER_SEQUENCE] += 1
            continue
        tally.used += 1
        yield Placed(place, row, protein, residues)
    tally.report()


def read_ranges(pack: Pack, path: str | Path, *columns: str) -> Iterator[Placed]:
    """The rows of a table that has a protein, a position or a range, and some more columns."""
    return place_rows(pack, path, read_table(path, *range_headers(*columns), aliases=ALIASES))


@cache
def one_letter(residue: str) -> str:
    """A residue in its one-letter code, if it is given in the three-letter one."""
    if len(residue) != 3:
        return residue.upper()
    from Bio.SeqUtils import seq1

    return seq1(residue)
