"""Plain insertions and deletions as arrays: on the genome, and then on transcripts."""

from typing import NamedTuple

import numpy as np

from sapannot.arrays import count_while, expand_ranges
from sapannot.consequence.alleles import Alleles
from sapannot.genes.codons import ANY_BASE, COMPLEMENT_OF_LETTER, letter_codes
from sapannot.genes.dna import Dna
from sapannot.genes.loci import Loci
from sapannot.genes.spliced import stored_letters


class Longer(NamedTuple):
    """A row for each of `Alleles.longer`. Its letters lie in `text`, those of REF from `ref`.

    Where it is `plain`, REF has no N, and after `shared` bases the longer allele has some that the
    other lacks, and differs in nothing else. These are its unit, which lies in `text` from `unit`.
    """

    allele: np.ndarray
    place: np.ndarray
    ref: np.ndarray
    ref_size: np.ndarray
    alt_size: np.ndarray
    plain: np.ndarray
    shared: np.ndarray
    unit: np.ndarray
    text: np.ndarray

    @classmethod
    def of(cls, alleles: Alleles) -> "Longer":
        allele = np.fromiter(alleles.longer, np.intp, len(alleles.longer))
        text = letter_codes("-".join([*map("-".join, alleles.longer.values()), ""]))
        ends = np.flatnonzero(text == 0)
        starts = np.append(0, ends + 1)[:-1]
        (ref, alt), (ref_size, alt_size) = (a.reshape(-1, 2).T for a in (starts, ends - starts))
        short, long = np.where(ref_size < alt_size, (ref, alt), (alt, ref))
        shared, size = np.minimum(ref_size, alt_size), np.abs(ref_size - alt_size)
        row, step = expand_ranges(0 * shared, shared)
        own, other = text[short[row] + step], long[row] + step
        differs = own != text[other]
        np.minimum.at(shared, row[differs], step[differs])
        plain = size > 0
        plain[row[(step >= shared[row]) & (own != text[other + size[row]])]] = False
        plain[ends.searchsorted(np.flatnonzero(text == ANY_BASE)) // 2] = False
        where = allele, alleles.place[allele], ref, ref_size, alt_size
        return cls(*where, plain, shared, long + shared, text)

    def leftmost(self, dna: Dna) -> np.ndarray:
        """For the plain ones, the place that `normalised` gives."""
        size, start = np.abs(self.ref_size - self.alt_size).clip(1), self.place + self.shared

        def repeats(rows: np.ndarray, step: np.ndarray) -> np.ndarray:
            along = self.shared[rows] - 1 - step
            before = self.text.take(self.ref[rows] + along, mode="clip")
            before[along < 0] = stored_letters(dna, (self.place[rows] + along)[along < 0], False)
            return before == self.text[self.unit[rows] + (-1 - step) % size[rows]]

        return start - count_while(repeats, len(start), np.flatnonzero(self.plain))


class Indels(NamedTuple):
    """A row for each pair of a plain indel and a transcript, with all letters as the gene is read.

    The loci from `start` lose `removed` bases or gain `added` ones. Those bases are the unit,
    turned by `turn`. REF lies at the loci from `given`.
    """

    start: np.ndarray
    removed: np.ndarray
    added: np.ndarray
    unit: np.ndarray
    turn: np.ndarray
    given: np.ndarray
    ref: np.ndarray
    ref_size: np.ndarray
    text: np.ndarray

    @classmethod
    def of(cls, longer: Longer, rows: np.ndarray, loci: Loci, owner: np.ndarray) -> "Indels":
        place, ref_size, minus = longer.place[rows], longer.ref_size[rows], loci.minus[owner]
        growth = longer.alt_size[rows] - ref_size
        removed, added = np.maximum(-growth, 0), np.maximum(growth, 0)
        text = np.append(longer.text, COMPLEMENT_OF_LETTER.take(longer.text[::-1]))
        unit, ref = (
            np.where(minus, len(text) - first - size, first)
            for first, size in ((longer.unit[rows], removed + added), (longer.ref[rows], ref_size))
        )
        start = loci.of(owner, place + longer.shared[rows], removed)
        given = loci.of(owner, place, ref_size)
        return cls(start, removed, added, unit, 0 * unit, given, ref, ref_size, text)

    def take(self, rows: np.ndarray) -> "Indels":
        return Indels._make([*(column[rows] for column in self[:-1]), self.text])

    def shifted(self, steps: np.ndarray) -> "Indels":
        return self._replace(start=self.start + steps, turn=self.turn + steps)

    def own(self, rows: np.ndarray, step: np.ndarray) -> np.ndarray:
        """Letters of the units, which repeat."""
        size = self.removed[rows] + self.added[rows]
        return self.text[self.unit[rows] + (self.turn[rows] + step) % size]

    def inserted(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each added base of some rows: its index into them, its offset, and its letter."""
        owner, step = expand_ranges(0 * rows, self.added[rows])
        return owner, step, self.own(rows[owner], step)

    def under_ref(self, rows: np.ndarray, locus: np.ndarray, letters: np.ndarray) -> np.ndarray:
        """Some letters, or REF's at the loci that it has."""
        along = locus - self.given[rows]
        own = self.text.take(self.ref[rows] + along, mode="clip")
        return np.where((along >= 0) & (along < self.ref_size[rows]), own, letters)

    def disagreeing(self, loci: Loci) -> np.ndarray:
        """The rows whose REF is not the stored one."""
        row, locus = expand_ranges(self.given, self.ref_size)
        return row[loci.stored(locus) & self.text[locus + (self.ref - self.given)[row]] == 0]
