"""From the lines of a file in one of Ensembl's formats to a listing."""

import re
from typing import NamedTuple

import numpy as np

from sapannot.arrays import offsets_of
from sapannot.consequence.alleles import Alleles
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASE_CODES, NO_BASE, complemented, reverse_complement
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.lists.bases import contig_number
from sapannot.lists.cells import is_comment
from sapannot.lists.ensembl import Row, read_line
from sapannot.lists.ensembl_arrays import Rows, usual_rows
from sapannot.lists.listing import Listing, Placed, with_longer
from sapannot.lists.strings import Filling, Strings, filled

_HAS_POSITION = re.compile(r"\d{5}|[ACGT-]/[ACGT-]")
# By whether the strand is minus, and whether a name follows.
_STRANDS = Strings.of([" +", " + ", " -", " - "])


def _forward(alleles: Strings, minus: np.ndarray) -> list[str]:
    """Upper-case alleles on the plus strand; `-` is the empty one."""
    bases = ["" if allele == "-" else allele.upper() for allele in alleles]
    for at in np.flatnonzero(minus).tolist():
        bases[at] = reverse_complement(bases[at])
    return bases


def _fitting(rows: Rows) -> np.ndarray:
    """Whether REF is as long as the start and the end say. A symbolic one may have any length."""
    fits = rows.ref.size * ~rows.ref.among("-") == rows.end - rows.start + 1
    others = np.flatnonzero(~fits)
    fits[others] = [ref != "-" and bool(ref.upper().strip("ACGTN")) for ref in rows.ref[others]]
    return fits


def _alleles(rows: Rows, assembly: Assembly) -> Alleles:
    contigs, index = rows.contig.distinct()
    origins = np.array([contig_number(assembly, one) << CONTIG_SHIFT for one in contigs], np.int64)
    place = origins[index] + (rows.start - 1).clip(0, LAST_POSITION)
    ref, alt = (
        complemented(BASE_CODES.take(one.first_bytes() * (one.size == 1)), rows.minus)
        for one in (rows.ref, rows.alt)
    )
    longer = np.flatnonzero((ref == NO_BASE) | (alt == NO_BASE) | (ref == alt))
    refs, alts = (_forward(one[longer], rows.minus[longer]) for one in (rows.ref, rows.alt))
    return with_longer(place, ref, alt, longer, refs, alts)


def _in_default_format(rows: Rows) -> list[Strings | str]:
    start = Strings.numerals(rows.start)
    end = start if np.array_equal(rows.start, rows.end) else Strings.numerals(rows.end)
    strand = _STRANDS[2 * rows.minus + (rows.name.size > 0)]
    return [rows.contig, " ", start, " ", end, " ", rows.ref, "/", rows.alt, strand, rows.name]


class Sites(NamedTuple):
    """What some lines hold, on any assembly. No line is in two `parts`, and `unreadable` has the
    words of others by their number."""

    parts: list[Rows]
    unreadable: dict[int, str]

    def alleles(self, assembly: Assembly) -> Alleles:
        found = [
            _alleles(part.take(np.flatnonzero(_fitting(part))), assembly) for part in self.parts
        ]
        return Alleles.joined(found) if found else Alleles.spread(0)

    def listing(self, assembly: Assembly, notes: int) -> Listing:
        """A row for each ALT, with some `notes`, and one for each unreadable line."""
        bad = np.array(list(self.unreadable), np.intp)
        lines = [*(part.line for part in self.parts), bad]
        rows = np.empty(sum(map(len, lines)), np.intp)
        rows[np.argsort(np.concatenate(lines), kind="stable")] = np.arange(len(rows))
        *numbers, bad = np.split(rows, offsets_of(np.array(list(map(len, lines))))[1:-1])
        names: list[Filling] = [(bad, [Strings.of(self.unreadable.values())])]
        names += zip(numbers, map(_in_default_format, self.parts), strict=True)
        listing = Listing(filled(len(rows), names))
        for row in bad.tolist():
            listing.add_problem(row, "unreadable")
        for own, part in zip(numbers, self.parts, strict=True):
            if not (fits := _fitting(part)).all():
                for row in own[~fits].tolist():
                    listing.add_problem(row, "unreadable", "length_of_REF")
                own, part = own[fits], part.take(fits)
            listing.groups.append(Placed(own, _alleles(part, assembly)))
            listing.notes[own] = notes
        return listing


class EnsemblReader:
    """Reads lines of either format. `skipped` counts a title and header above the first variant."""

    def __init__(self) -> None:
        self.in_title, self.skipped = True, 0

    def read(self, lines: Strings) -> Sites:
        parts = usual_rows(lines)
        taken = np.concatenate([np.empty(0, np.intp), *(part.line for part in parts)])
        left, first = np.delete(np.arange(len(lines)), taken), taken.min(initial=len(lines))
        numbers, rows, unreadable = list[int](), list[Row](), dict[int, str]()
        for number, line in zip(left.tolist(), map(str.strip, lines[left]), strict=True):
            if is_comment(line) or not (found := line and read_line(line)):
                continue
            if not isinstance(found, str):
                numbers += [number] * len(found)
                rows += found
            elif self.in_title and number < first and not _HAS_POSITION.search(found):
                self.skipped += 1
                continue
            else:
                unreadable[number] = found
            self.in_title = False
        self.in_title &= not parts
        return Sites(parts + ([Rows.of(numbers, rows)] if rows else []), unreadable)
