"""Places names in protein terms on a stored protein, or on an isoform's translation."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from sapannot.genes.assembly import Assembly
from sapannot.genes.transcript import Transcript
from sapannot.lists import proteins
from sapannot.lists.edits import ResidueEdit
from sapannot.lists.readings import Reading
from sapannot.lists.subjects import Option, Subjects
from sapannot.residues import LETTERS


class ResidueNames:
    def __init__(
        self, assembly: Assembly, subjects: Subjects, view: Callable[[int], Transcript]
    ) -> None:
        self.assembly, self.subjects, self._view = assembly, subjects, view
        self._sequence = lru_cache(2000)(lambda protein: assembly.pack.sequence(protein) + "*")

    def codon(self, transcript: int, position: int) -> tuple[int, ...]:
        """The places of its bases."""
        mapper = self.assembly.mapper
        bases = mapper.cds_start[transcript] + 3 * position + np.arange(3)
        return tuple(mapper.to_genome(np.full(3, transcript), bases).tolist())

    def _on_stored_protein(
        self, option: Option, edits: Sequence[ResidueEdit]
    ) -> tuple[Option, Sequence[ResidueEdit]]:
        """The same edits on a transcript of the gene that has a protein and all their codons."""
        view, mapper = self._view(option.transcript), self.assembly.mapper
        first, last = min(edits).first, max(edit.last for edit in edits)
        wanted = mapper.coding_places(option.transcript)[3 * first : 3 * last + 3]
        for other in (
            self.subjects.of_gene(option.gene) if 0 < first <= last < len(view.stored) else ()
        ):
            places = mapper.coding_places(other.transcript)
            for at in np.flatnonzero(places[::3] == wanted[0]).tolist():
                same = np.array_equal(places[3 * at : 3 * at + len(wanted)], wanted)
                if same and at and other.protein >= 0 and wanted.min() >= 0:
                    step = at - first
                    moved = [e._replace(first=e.first + step, last=e.last + step) for e in edits]
                    if proteins.fits(self._sequence(other.protein), moved):
                        return other, moved
        return option, edits

    def located(self, reading: Reading) -> Reading:
        """With what tells it apart from readings on other isoforms."""
        if reading.allele:
            return reading._replace(where=reading.allele)
        if reading.protein >= 0:
            site = self.assembly.pack.shared(*np.array([[reading.protein], [reading.position]]))
            reading = reading._replace(site=(site[0].item(), site[1].item()))
        if reading.transcript >= 0:
            reading = reading._replace(where=self.codon(reading.transcript, reading.position))
        return reading

    def read(self, option: Option, edits: Sequence[ResidueEdit]) -> Reading:
        if option.other_version:
            self.subjects.check_version(option, 3 * max(edits).last, True)
        if option.protein < 0:
            option, edits = self._on_stored_protein(option, edits)
        transcript, number = option.transcript, option.protein
        stored = protein = self._sequence(number) if number >= 0 else ""
        if not proteins.fits(protein, edits) and transcript >= 0:
            # The genome's residue is not always the stored protein's.
            protein = self._view(transcript).protein
        if not proteins.fits(protein, edits):
            raise proteins.mismatch(stored or protein, edits, option)
        outcome, (edit, *others) = proteins.outcome_of(protein, edits), edits
        position, is_plain = min(edits).first, not (others or edit.ending or edit.new == "?")
        if protein is stored and edit.kind == "SUB" and is_plain:
            return Reading(transcript, number, position=position, mutant=LETTERS.index(edit.new))
        return Reading(transcript, number, position=position, outcome=outcome)
