"""Every possible missense SNV of some coding bases, scored by the path that a VCF takes."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.arrays import expand_ranges, offsets_of, run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import Effect
from sapannot.consequence.locate import locate, protein_hits
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, CODONS, GENETIC_CODES, NO_CODON, Site, synonyms
from sapannot.residues import AMINO_ACIDS, METHIONINE
from sapannot.scoring.annotate import MISSING, Annotations, annotate
from sapannot.scoring.model import Scorer

STANDARD = len(AMINO_ACIDS)
# Bases handled at a time, which bounds memory.
BATCH_BASES = 30_000


class Blocks(NamedTuple):
    """Ranges of places, in order, that do not overlap."""

    start: np.ndarray
    end: np.ndarray

    @classmethod
    def merging(cls, start: np.ndarray, end: np.ndarray) -> "Blocks":
        order = np.argsort(start, kind="stable")
        start, end = start[order], end[order]
        first = np.flatnonzero(start > np.append(-1, np.maximum.accumulate(end))[:-1])
        return cls(start[first], np.maximum.reduceat(end, first))

    @property
    def bases(self) -> int:
        return int((self.end - self.start).sum())

    def overlapping(self, start: int, end: int) -> slice:
        return slice(self.end.searchsorted(start, "right"), self.start.searchsorted(end))

    def within(self, start: int, end: int) -> "Blocks":
        chosen = self.overlapping(start, end)
        return Blocks(self.start[chosen].clip(start), self.end[chosen].clip(None, end))

    def places(self, ranks: np.ndarray | None = None) -> np.ndarray:
        """All places, or those that stand at some ranks among them."""
        if ranks is None:
            return expand_ranges(self.start, self.end - self.start)[1]
        offsets = offsets_of(self.end - self.start)
        block = offsets.searchsorted(ranks, "right") - 1
        return self.start[block] + ranks - offsets[block]

    def batches(self) -> Iterator[np.ndarray]:
        """The places, about BATCH_BASES at a time. No block is split."""
        first = np.flatnonzero(run_starts(offsets_of(self.end - self.start)[:-1] // BATCH_BASES))
        for low, high in zip(first, [*first[1:], None], strict=False):
            yield Blocks(self.start[low:high], self.end[low:high]).places()


def scored_exons(assembly: Assembly) -> tuple[np.ndarray, np.ndarray]:
    """The start and the end of each exon of the transcripts that have a stored protein."""
    scored = assembly.protein[assembly.exon_transcript] >= 0
    return assembly.exon_start[scored], (assembly.exon_start + assembly.exon_length)[scored]


@lru_cache(8)
def coding_blocks(assembly: Assembly) -> Blocks:
    return Blocks.merging(*scored_exons(assembly))


@cache
def _known_codon(key: int) -> int:
    site = Site(key >> 9, key >> 1 & 255, bool(key & 1), start=False)
    codons = site.codons("...") if site.state else []
    return CODONS.index(codons[0]) if len(codons) == 1 else NO_CODON


@cache
def _one_base_away() -> np.ndarray:
    """Whether one base can turn some codon of a residue into another's: (code, wild, mutant)."""
    near = np.zeros((len(GENETIC_CODES), STANDARD, STANDARD), bool)
    for code, wild, mutant in np.ndindex(near.shape):
        near[code, wild, mutant] = any(
            sum(map(str.__ne__, old, new)) == 1
            for old in synonyms(wild, bool(code))
            for new in synonyms(mutant, bool(code))
        )
    return near & ~np.eye(STANDARD, dtype=bool)


def substitution_scores(
    scorer: Scorer,
    assembly: Assembly,
    protein: np.ndarray,
    position: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """The scores of the `wanted` substitutions of some residues, (residues, 20), or MISSING."""
    scores = np.full(wanted.shape, MISSING, np.int16)
    for low in range(0, len(wanted), BATCH_BASES // 6):
        row, mutant = np.nonzero(wanted[low : low + BATCH_BASES // 6])
        row += low
        hits = protein_hits(assembly, np.arange(len(row)), protein[row], position[row], mutant)
        scores[row, mutant] = annotate(hits, scorer).score
    return scores


class Snvs(NamedTuple):
    """Alleles in the order of the genome, a row for each of `found.main`."""

    place: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    found: Annotations


class OpenResidues(NamedTuple):
    """A row for each piece of an unknown codon; an intron may cut one in two. `near` marks the
    substitutions that one base may make, and is (rows, 20) as `scores` is."""

    start: np.ndarray
    end: np.ndarray
    transcript: np.ndarray
    position: np.ndarray
    wild: np.ndarray
    near: np.ndarray
    scores: np.ndarray


class Saturation:
    """Some ordered places, with a row for each codon that holds one of them."""

    def __init__(self, scorer: Scorer, assembly: Assembly, places: np.ndarray) -> None:
        self._scorer, self._assembly = scorer, assembly
        index, exon = assembly.overlaps(places, places + 1)
        along = places[index] - assembly.exon_start[exon]
        transcript = assembly.exon_transcript[exon].astype(np.intp)
        keep = (along >= 0) & (along < assembly.exon_length[exon])
        keep &= assembly.protein[transcript] >= 0
        self._place = places[index[keep]]
        self._exon = exon[keep]
        self._transcript = transcript[keep]
        assembly.prepare(self._transcript)
        self._minus = assembly.minus[self._transcript]
        along = np.where(
            self._minus, assembly.exon_length[self._exon] - 1 - along[keep], along[keep]
        )
        self._position, self._offset = np.divmod(assembly.exon_base[self._exon] + along, 3)
        self._wild = assembly.stored_residues(self._transcript, self._position).astype(np.intp)
        state = assembly.states[assembly.codon_start[self._transcript] + self._position]
        site = (self._wild << 8 | state) << 1 | assembly.mitochondrial[self._transcript]
        keys, codes = np.unique(site, return_inverse=True)
        self._codon = np.array(list(map(_known_codon, keys.tolist())), np.intp)[codes]
        start = (self._position == 0) & (self._wild == METHIONINE)
        self._open = (self._codon == NO_CODON) & (self._wild < STANDARD) & ~start

    def transcripts(self, known: bool) -> Sequence[int]:
        """Those with a known codon here, or those with an unknown one."""
        rows = self._codon != NO_CODON if known else self._open
        return np.unique(self._transcript[rows]).tolist()

    def snvs(self) -> Snvs | None:
        """The alleles that are missense in some gene, where the codon is known."""
        rows = np.flatnonzero(self._codon != NO_CODON)
        rows = rows[run_starts(self._place[rows])]
        if not len(rows):
            return None
        base = (self._codon[rows] >> 2 * (2 - self._offset[rows]) & 3) ^ 3 * self._minus[rows]
        row, alt = np.nonzero(base[:, None] != np.arange(len(BASES)))
        ref, alt = np.array([base[row], alt], np.uint8)
        alleles = Alleles(self._place[rows[row]], ref, alt, {})
        hits = locate(self._assembly, alleles)
        missense = hits.by_outcome([o.severity == Effect.missense_variant for o in hits.outcomes])
        wanted = np.zeros(len(row), bool)
        wanted[hits.allele[(missense > 0) & (hits.protein >= 0)]] = True
        if not wanted.any():
            return None
        found = annotate(hits.take(np.flatnonzero(wanted[hits.allele])), self._scorer)
        return Snvs(alleles.place[wanted], alleles.ref[wanted], alleles.alt[wanted], found)

    def open_residues(self, every: bool) -> OpenResidues | None:
        """The residues whose codon is unknown, with the scores of `every` substitution, or else of
        those that one base may make."""
        assembly, rows = self._assembly, np.flatnonzero(self._open)
        if not len(rows):
            return None
        left = self._place - np.where(self._minus, 2 - self._offset, self._offset)
        edge = assembly.exon_start[self._exon]
        start = np.maximum(left, edge)
        end = np.minimum(left + 3, edge + assembly.exon_length[self._exon])
        rows = rows[np.lexsort((self._transcript[rows], start[rows]))]
        rows = rows[run_starts(start[rows]) | run_starts(self._transcript[rows])]
        transcript, position, wild = self._transcript[rows], self._position[rows], self._wild[rows]
        near = _one_base_away()[assembly.mitochondrial[transcript].astype(np.intp), wild]
        wanted = wild[:, None] != np.arange(STANDARD) if every else near
        protein = assembly.protein[transcript]
        scores = substitution_scores(self._scorer, assembly, protein, position, wanted)
        return OpenResidues(start[rows], end[rows], transcript, position, wild, near, scores)
