"""What the readers of variant lists produce: rows that each get a line in the table."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.locate import locate, with_transcript_notes
from sapannot.consequence.table import NONE, Consequences, Row
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.lists.bases import contig_number
from sapannot.pipeline import Changes, Found, Together

_REASONS = ("not_coding", "symbolic_allele", "unknown_contig")


class Placed(NamedTuple):
    """Alleles by their row in the listing. `transcripts` are given for those that a name placed
    through one: only the consequence on that counts, or any where it is NONE."""

    rows: np.ndarray
    alleles: Alleles
    transcripts: np.ndarray | None = None

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        """With a note for each allele that has none."""
        if self.transcripts is not None and assembly.undetermined:
            # These places were made on this assembly, whichever the input's own are on.
            assembly = copy.copy(assembly)
            assembly.undetermined = False
        found = locate(assembly, alleles := self.alleles)
        if self.transcripts is not None:
            wanted = self.transcripts[found.allele]
            found = found.take((wanted == found.transcript) | (wanted == NONE))
        if len(missed := np.delete(np.arange(len(self.rows)), found.allele)):
            symbolic = alleles.ref == NO_BASE
            symbolic[list(alleles.longer)] = False
            reasons = Consequences.of(Row.unplaced(0, note) for note in _REASONS)
            reasons = reasons.take(np.where(alleles.place < 0, 2, symbolic)[missed])
            found = found.merged(reasons._replace(allele=missed))
        return found._replace(allele=self.rows[found.allele]), None


class Genomic(NamedTuple):
    """Alleles as text, by their row in the listing, at 0-based positions."""

    rows: np.ndarray
    contigs: Sequence[str]
    positions: np.ndarray
    refs: Sequence[str]
    alts: Sequence[str]

    def alleles(self, assembly: Assembly) -> Alleles:
        numbers = {contig: contig_number(assembly, contig) for contig in set(self.contigs)}
        contigs = np.fromiter(map(numbers.__getitem__, self.contigs), np.int64)
        places = (contigs << CONTIG_SHIFT) + self.positions.clip(0, LAST_POSITION)
        return Alleles.of(places, self.refs, self.alts)

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        return Placed(self.rows, self.alleles(assembly)).consequences(assembly)


class Listing:
    """Rows named by `variants`. Each is in one of the `groups`, or among the finished `rows`.
    `notes` are those that each name adds to its consequences."""

    def __init__(self, variants: list[str], *groups: Genomic | Placed | Changes) -> None:
        self.variants, self.groups = variants, list(groups)
        self.notes = np.zeros(len(variants), np.int64)
        self.rows: list[Row] = []

    def __len__(self) -> int:
        return len(self.variants)

    def add_problem(self, row: int, note: str, detail: str = "", protein: int = NONE) -> None:
        self.rows.append(Row.unplaced(row, note, detail, protein))

    def placed(self, assembly: Assembly) -> Alleles:
        """By row, where the rows have any."""
        parts = [(one.rows, one.alleles) for one in self.groups if isinstance(one, Placed)]
        parts += [(g.rows, g.alleles(assembly)) for g in self.groups if isinstance(g, Genomic)]
        return Alleles.spread(len(self), parts)

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        """At least one for each row."""
        finished = Consequences.of(sorted(self.rows))
        if self.rows:
            finished = with_transcript_notes(assembly, finished)
        groups = [group for group in self.groups if len(group[0])]
        found = Together([Found(finished), *groups]).consequences(assembly)[0]
        return found._replace(notes=found.notes | self.notes[found.allele]), None
