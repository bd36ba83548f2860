"""A `c.` name with only its gene may have been written on an older isoform that is stored as exons
only, and fit the gene's main transcript by chance."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from sapannot.consequence.alleles import Alleles
from sapannot.consequence.missense import missense_changes
from sapannot.genes.assembly import Assembly
from sapannot.genes.dna import Pages
from sapannot.genes.known import Known
from sapannot.genes.normalise import normalised
from sapannot.genes.transcript import Transcript
from sapannot.lists.bases import on_transcript
from sapannot.lists.edits import BaseEdit
from sapannot.lists.listing import Placed
from sapannot.lists.readings import Allele, Refusal
from sapannot.lists.subjects import Option


def rival(
    isoforms: Iterable[Option],
    view: Callable[[int], Transcript],
    edits: Sequence[BaseEdit],
    allele: Allele,
) -> Option | None:
    """The first of some isoforms on which the edits fit as another allele."""
    for isoform in isoforms:
        with suppress(Refusal):
            if on_transcript(view(isoform.transcript), isoform, edits)[0] != allele:
                return isoform
    return None


def is_curated(assembly: Assembly, known: Known, pages: Pages, allele: Allele) -> bool:
    """Whether ClinVar has the allele or UniProt its missense change, which chance seldom hits."""
    alleles = Alleles.of(np.array([allele[0]]), [allele[1]], [allele[2]])
    if alleles.longer:
        return bool(len(known.longer([normalised(pages, *allele)])))
    if len(known.single_bases(*alleles[:3])[0]):
        return True
    found = Placed(np.arange(1), alleles, np.array([-1])).consequences(assembly)[0]
    _, residue, mutant = missense_changes(assembly.pack, found)
    change, curated, _ = known.at_residues(residue)
    return bool((mutant[change] == curated).any())
