"""The one path that every interface takes, from what a reader found to annotations."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.joint import Calls, Joint, joint_changes
from sapannot.consequence.locate import locate, with_transcript_notes
from sapannot.consequence.single import residue_changes
from sapannot.consequence.table import Consequences
from sapannot.genes.assembly import Assembly
from sapannot.plugin.annotators import Annotators
from sapannot.scoring.annotate import Annotations, scored_and_ranked
from sapannot.scoring.annotated import annotated
from sapannot.scoring.model import Scorer


class Variants(Protocol):
    """What a reader hands over. One that has alleles on the genome also has a method `placed`,
    which gives them by their numbers."""

    def consequences(self, assembly: Assembly) -> tuple[Consequences, Joint | None]: ...


class Called(NamedTuple):
    """Alleles on the genome, with the `calls` of their samples if they have any. Those outside
    `wanted` count only as neighbours."""

    alleles: Alleles
    calls: Calls | None = None
    wanted: range | None = None

    def placed(self, assembly: Assembly) -> Alleles:
        if self.wanted is None or len(self.wanted) == len(self.alleles.place):
            return self.alleles
        (place, ref, alt, longer), rows = self.alleles, slice(self.wanted.start, self.wanted.stop)
        own = {row - rows.start: pair for row, pair in longer.items() if row in self.wanted}
        return Alleles(place[rows], ref[rows], alt[rows], own)

    def consequences(self, assembly: Assembly) -> tuple[Consequences, Joint | None]:
        found = locate(assembly, self.alleles)
        joint = joint_changes(assembly, self.alleles, found, self.calls) if self.calls else None
        if self.wanted is None or len(self.wanted) == len(self.alleles.place):
            return found, joint
        low, high = found.allele.searchsorted([self.wanted.start, self.wanted.stop])
        found = found.take(slice(low, high))
        return found._replace(allele=found.allele - self.wanted.start), joint and joint.within(
            low, high, self.wanted.start
        )


class Changes(NamedTuple):
    """Changes of stored residues, each with the number of its `allele`, in rising order. By
    default they are on each protein's preferred transcript."""

    allele: np.ndarray
    protein: np.ndarray
    position: np.ndarray
    mutant: np.ndarray
    transcript: np.ndarray | None = None

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        return with_transcript_notes(assembly, residue_changes(assembly, *self)), None


class Together(NamedTuple):
    """Several kinds of variants, whose alleles are numbered in one sequence."""

    parts: Sequence[Variants]

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        found = Consequences.of()
        for part in self.parts:
            found = found.merged(part.consequences(assembly)[0])
        return found, None


class Found(NamedTuple):
    """Consequences that a reader has chosen among, or made itself, and the `alleles` that they
    are of if those are on the genome."""

    table: Consequences
    alleles: Alleles | None = None

    def placed(self, assembly: Assembly) -> Alleles | None:
        return self.alleles

    def consequences(self, assembly: Assembly) -> tuple[Consequences, None]:
        return self.table, None


def annotate(
    variants: Variants,
    assembly: Assembly,
    scorer: Scorer,
    annotators: Annotators | None = None,
    everywhere: bool = False,
) -> Annotations:
    """With the columns of `annotators`; `Context.annotate` passes those of a run."""
    found, joint = variants.consequences(assembly)
    alleles = variants.placed(assembly) if hasattr(variants, "placed") else None
    scored = scored_and_ranked(assembly, found, scorer, joint)._replace(placed=alleles)
    if not annotators or not annotators.columns:
        return scored
    alleles = alleles or Alleles.spread(int(found.allele.max(initial=-1)) + 1)
    return annotated(scored, alleles, assembly, annotators, everywhere)
