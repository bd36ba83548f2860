"""What the readers of variant lists produce: rows that each get a line in the table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles, Hits
from sapannot.consequence.effects import Outcome
from sapannot.consequence.locate import locate, protein_hits
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION, Assembly
from sapannot.genes.codons import NO_BASE


class Genomic(NamedTuple):
    """Alleles by their row in the listing, at 0-based positions. With `transcripts`, only the hit
    on its own counts for each."""

    rows: np.ndarray
    contigs: Sequence[str]
    positions: np.ndarray
    refs: Sequence[str]
    alts: Sequence[str]
    transcripts: np.ndarray | None = None

    def alleles(self, assembly: Assembly) -> Alleles:
        # A column of numbers may have been saved as 7.0.
        numbers = {c: assembly.contig_number(c.removesuffix(".0")) for c in set(self.contigs)}
        contigs = np.fromiter(map(numbers.__getitem__, self.contigs), np.int64)
        places = (contigs << CONTIG_SHIFT) + self.positions.clip(0, LAST_POSITION)
        return Alleles.of(places, self.refs, self.alts)

    def hits(self, assembly: Assembly) -> Hits:
        """The hits of the alleles, with a note for each that has none."""
        hits = locate(assembly, alleles := self.alleles(assembly))
        if self.transcripts is not None:
            hits = hits.take(np.flatnonzero(self.transcripts[hits.allele] == hits.transcript))
        symbolic = alleles.ref == NO_BASE
        symbolic[list(alleles.longer)] = False
        missed = np.delete(np.arange(len(self.rows)), hits.allele)
        reason = np.where(alleles.place < 0, 2, symbolic)[missed]
        outcomes = list(map(Outcome.unplaced, ("not_coding", "symbolic_allele", "unknown_contig")))
        notes, none = np.array([o.notes for o in outcomes])[reason], np.full(len(missed), -1)
        hits = hits.merged(Hits(missed, none, none, none + 1, notes, reason, outcomes))
        return hits._replace(allele=self.rows[hits.allele])


class Changes(NamedTuple):
    """Changes of stored residues, by their row in the listing."""

    rows: np.ndarray
    protein: np.ndarray
    position: np.ndarray
    mutant: np.ndarray

    def hits(self, assembly: Assembly) -> Hits:
        return protein_hits(assembly, *self)


class Listing:
    """Rows named by `variants`. Each is in one of the `groups`, or is a problem."""

    def __init__(self, variants: list[str], *groups: Genomic | Changes) -> None:
        self.variants, self.groups = variants, list(groups)
        self._problems: list[tuple[int, int, int, int, int, Outcome]] = []

    def __len__(self) -> int:
        return len(self.variants)

    def add_problem(self, row: int, note: str, detail: str = "", protein: int = -1) -> None:
        outcome = Outcome.unplaced(note, detail)
        self._problems.append((row, -1, protein, 0, outcome.notes, outcome))

    @property
    def on_genome(self) -> list[Genomic]:
        """The alleles that were given in genomic terms. Only they tell of the assembly."""
        return [one for one in self.groups if isinstance(one, Genomic) and one.transcripts is None]

    def hits(self, assembly: Assembly) -> Hits:
        """At least one hit for each row."""
        hits = Hits.of(sorted(self._problems))
        for group in self.groups:
            hits = hits.merged(group.hits(assembly))
        return hits
