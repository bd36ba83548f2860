"""What the readers of variant lists produce: rows that each get a line in the table."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.locate import locate
from sapannot.consequence.table import NONE, Consequences, Row
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import NO_BASE
from sapannot.genes.places import CONTIG_SHIFT, LAST_POSITION
from sapannot.pipeline import Changes, Found, Together

_REASONS = ("not_coding", "symbolic_allele", "unknown_contig")


class Genomic(NamedTuple):
    """Alleles by their row in the listing, at 0-based positions. With `transcripts`, only the
    consequence on its own counts for each."""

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

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        """With a note for each allele that has none."""
        found = locate(assembly, alleles := self.alleles(assembly))
        if self.transcripts is not None:
            found = found.take(self.transcripts[found.allele] == found.transcript)
        symbolic = alleles.ref == NO_BASE
        symbolic[list(alleles.longer)] = False
        missed = np.delete(np.arange(len(self.rows)), found.allele)
        reasons = Consequences.of(Row.unplaced(0, note) for note in _REASONS)
        reasons = reasons.take(np.where(alleles.place < 0, 2, symbolic)[missed])
        found = found.merged(reasons._replace(allele=missed))
        return found._replace(allele=self.rows[found.allele]), None


class Listing:
    """Rows named by `variants`. Each is in one of the `groups`, or is a problem."""

    def __init__(self, variants: list[str], *groups: Genomic | Changes) -> None:
        self.variants, self.groups = variants, list(groups)
        self._problems: list[Row] = []

    def __len__(self) -> int:
        return len(self.variants)

    def add_problem(self, row: int, note: str, detail: str = "", protein: int = NONE) -> None:
        self._problems.append(Row.unplaced(row, note, detail, protein))

    @property
    def on_genome(self) -> list[Genomic]:
        """The alleles that were given in genomic terms. Only they tell of the assembly."""
        return [one for one in self.groups if isinstance(one, Genomic) and one.transcripts is None]

    def placed(self, assembly: Assembly) -> Alleles:
        groups = (one for one in self.groups if isinstance(one, Genomic))
        return Alleles.spread(len(self), ((one.rows, one.alleles(assembly)) for one in groups))

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        """At least one for each row."""
        problems = Found(Consequences.of(sorted(self._problems)))
        return Together([problems, *self.groups]).consequences(assembly)
