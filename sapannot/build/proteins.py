"""The protein of a transcript: its translation, completed from a curated protein where bases are
unknown."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from sapannot.build.layout import Layout
from sapannot.genes.codons import CODONS, codon_numbers, translate
from sapannot.genes.places import Ranges
from sapannot.pack.align import align_residues
from sapannot.residues import METHIONINE, SELENOCYSTEINE, STOP, UNKNOWN, decode_residues

_OTHER_STARTS = [CODONS.index(codon) for codon in ("ATA", "ATC", "ATT", "ACG", "CTG", "GTG", "TTG")]
# Selenoprotein P has the most selenocysteines.
_MOST_SELENOCYSTEINES = 10
# A curated protein may differ from the genome's at common variants. More differences than these, in
# all or close together, mean another exon or another gene.
_MOST_DIFFERING, _WINDOW, _MOST_IN_WINDOW = 0.03, 15, 4
# Known residues that must match beside an unknown stretch for it to be filled by alignment.
_ANCHOR = 8


class Translation(NamedTuple):
    """`residues` are without the stop. `whole` is whether the known codons end at the only stop."""

    layout: Layout
    residues: np.ndarray
    whole: bool

    @classmethod
    def of(cls, layout: Layout) -> "Translation":
        if not layout.residue_count:
            return cls(layout, np.empty(0, np.uint8), whole=False)
        bases = layout.bases(layout.coding_places())
        residues = translate(bases, layout.mitochondrial)
        codons = codon_numbers(bases[: 3 * layout.residue_count].reshape(-1, 3).T)
        inner = np.flatnonzero(residues[:-1] == STOP)
        recoded = (
            len(inner) <= _MOST_SELENOCYSTEINES and (codons[inner] == CODONS.index("TGA")).all()
        )
        residues[inner] = SELENOCYSTEINE if recoded else UNKNOWN
        if codons[0] in _OTHER_STARTS or residues[0] == UNKNOWN:
            residues[0] = METHIONINE
        return cls(layout, residues[:-1], bool(recoded) and residues[-1] in (STOP, UNKNOWN))

    def differences(self, protein: np.ndarray) -> int | None:
        """At how many known residues a curated protein differs; None if it is another protein."""
        if len(protein) != len(self.residues):
            return None
        known = self.residues != UNKNOWN
        wrong = known & (self.residues != protein)
        close = np.convolve(wrong, np.ones(_WINDOW)).max() > _MOST_IN_WINDOW
        return (
            None if close or wrong.sum() > 2 + _MOST_DIFFERING * known.sum() else int(wrong.sum())
        )

    def _codons(self) -> list[tuple[int, int]]:
        places = self.layout.coding_places()[: 3 * len(self.residues)].tolist()
        return list(zip(places[::3], places[2::3], strict=True))

    def completed(
        self, placed: Iterable["Translation"], proteins: Sequence[np.ndarray]
    ) -> "Translation":
        """With the residues that other transcripts have at the same codons of the genome, and then
        with those of the curated proteins between known stretches."""
        residues = self.residues.copy()
        for other in placed if UNKNOWN in residues else ():
            known = dict(zip(other._codons(), other.residues.tolist(), strict=True))
            found = [
                known.get(codon, UNKNOWN) if min(codon) >= 0 else UNKNOWN
                for codon in self._codons()
            ]
            residues = np.where(residues == UNKNOWN, found, residues).astype(np.uint8)
        for protein in proteins:
            if UNKNOWN in residues:
                _fill_between(residues, protein)
        return self._replace(residues=residues)


def _fill_between(residues: np.ndarray, protein: np.ndarray) -> None:
    """Fill each unknown stretch that the protein has with the same length, between the same
    residues. An end of both counts as such residues, on one side."""
    unknown = np.flatnonzero(residues == UNKNOWN)
    if len(unknown) > len(residues) - _ANCHOR:
        return
    aligned = align_residues(decode_residues(protein), decode_residues(residues))
    for start, end in zip(*Ranges.merging(unknown, unknown + 1), strict=True):
        beside = np.r_[max(start - _ANCHOR, 0) : start, end : min(end + _ANCHOR, len(residues))]
        shift = aligned[beside[0]] - beside[0]
        anchored = (
            len(beside) >= _ANCHOR and (aligned[beside] == np.maximum(beside + shift, 0)).all()
        )
        ends_fit = (start > 1 or not shift) and (end < len(residues) or end + shift == len(protein))
        if anchored and ends_fit and (protein[aligned[beside]] == residues[beside]).all():
            residues[start:end] = protein[start + shift : end + shift]
