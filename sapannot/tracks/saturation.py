"""Every possible missense SNV of some coding bases, scored by the path that a VCF takes."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from sapannot.arrays import offsets_of, run_starts
from sapannot.consequence.alleles import Alleles
from sapannot.consequence.effects import Effect, bits
from sapannot.consequence.locate import locate
from sapannot.consequence.single import WHOLE_CODON, stored_codons
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import BASES, GENETIC_CODES, synonyms
from sapannot.genes.mapper import Exons
from sapannot.genes.places import Ranges
from sapannot.pipeline import Changes, Found, annotate
from sapannot.plugin.annotators import Annotators
from sapannot.residues import AMINO_ACIDS, METHIONINE, STOP
from sapannot.scoring.annotate import MISSING, Annotations
from sapannot.scoring.model import Scorer

STANDARD = len(AMINO_ACIDS)
# Bases handled at a time, which bounds memory.
BATCH_BASES = 30_000


def batches(ranges: Ranges) -> Iterator[np.ndarray]:
    """The places, about BATCH_BASES at a time. No range is split."""
    first = np.flatnonzero(run_starts(offsets_of(ranges.end - ranges.start)[:-1] // BATCH_BASES))
    for low, high in zip(first, [*first[1:], None], strict=False):
        yield Ranges(ranges.start[low:high], ranges.end[low:high]).places()


def scored_exons(assembly: Assembly) -> Exons:
    """The coding exons of the transcripts that have a stored protein."""
    return assembly.mapper.coding_exons(np.flatnonzero(assembly.protein >= 0))


@lru_cache(8)
def coding_blocks(assembly: Assembly) -> Ranges:
    return Ranges.merging(*scored_exons(assembly)[1:3])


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
        changes = Changes(np.arange(len(row)), protein[row], position[row], mutant)
        scores[row, mutant] = annotate(changes, assembly, scorer).score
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
        self._scorer, self._assembly, mapper = scorer, assembly, assembly.mapper
        index, block = mapper.overlaps(places, places + 1)
        transcript = mapper.transcript_of(block)
        along = mapper.into_block(transcript, block, places[index])
        base = mapper.first_base(transcript, block) + along
        keep = (along >= 0) & (along < mapper.length[block]) & mapper.aligned[block]
        keep &= (base >= mapper.cds_start[transcript]) & (base < mapper.cds_end[transcript])
        keep &= assembly.protein[transcript] >= 0
        self._place, self._block, self._transcript = (
            places[index[keep]],
            block[keep],
            transcript[keep],
        )
        self._minus = assembly.minus[self._transcript]
        self._position, self._offset = np.divmod(base[keep] - mapper.cds_start[self._transcript], 3)
        self._wild = assembly.stored_residues(self._transcript, self._position).astype(np.intp)
        self._known = stored_codons(assembly, self._transcript, self._position).mask == WHOLE_CODON
        start = (self._position == 0) & (self._wild == METHIONINE)
        self._open = ~self._known & (self._wild < STANDARD) & ~start

    def transcripts(self, known: bool) -> Sequence[int]:
        """Those with a known codon here, or those with an unknown one."""
        rows = self._known if known else ~self._known & (self._wild != STOP)
        return np.unique(self._transcript[rows]).tolist()

    def snvs(self, annotators: Annotators | None = None) -> Snvs | None:
        """The alleles that are missense in some gene, where the codon is known."""
        places = self._place[self._known & (self._wild != STOP)]
        places = places[run_starts(places)]
        base = self._assembly.dna.at(places) & 3
        row, alt = np.nonzero(base[:, None] != np.arange(len(BASES)))
        alleles = Alleles(places[row], base[row], alt.astype(np.uint8), {})
        found, wanted = locate(self._assembly, alleles), np.zeros(len(row), bool)
        missense = (found.effects == bits(Effect.missense_variant)) & (found.protein >= 0)
        wanted[found.allele[missense]] = True
        if not wanted.any():
            return None
        placed = alleles._replace(place=np.where(wanted, alleles.place, -1))
        chosen = Found(found.take(wanted[found.allele]), placed)
        scored = annotate(chosen, self._assembly, self._scorer, annotators)
        return Snvs(alleles.place[wanted], alleles.ref[wanted], alleles.alt[wanted], scored)

    def open_residues(self, every: bool) -> OpenResidues | None:
        """The residues whose codon is unknown, with the scores of `every` substitution, or else of
        those that one base may make."""
        assembly, rows = self._assembly, np.flatnonzero(self._open)
        if not len(rows):
            return None
        left = self._place - np.where(self._minus, 2 - self._offset, self._offset)
        edge = assembly.mapper.start[self._block]
        start = np.maximum(left, edge)
        end = np.minimum(left + 3, edge + assembly.mapper.length[self._block])
        rows = rows[np.lexsort((self._transcript[rows], start[rows]))]
        rows = rows[run_starts(start[rows]) | run_starts(self._transcript[rows])]
        transcript, position, wild = self._transcript[rows], self._position[rows], self._wild[rows]
        near = _one_base_away()[assembly.mitochondrial[transcript].astype(np.intp), wild]
        wanted = wild[:, None] != np.arange(STANDARD) if every else near
        protein = assembly.protein[transcript]
        scores = substitution_scores(self._scorer, assembly, protein, position, wanted)
        return OpenResidues(start[rows], end[rows], transcript, position, wild, near, scores)
