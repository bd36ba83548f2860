"""Stretches of spliced transcripts as arrays, with their translation in every frame.

A letter is one of IUPAC's, coded as in `genes.codons`. A `triple` is three of them in one number,
and a codon's `kind` is all that tells which codons the genome may have there.
"""

from functools import cache

import numpy as np

from sapannot.arrays import by_key, expand_ranges, offsets_of
from sapannot.genes.assembly import Assembly
from sapannot.genes.codons import ANY_BASE, IUPAC_LETTERS, PERHAPS_STOP, letter_codes, read_codon
from sapannot.genes.dna import BORROWED, Dna
from sapannot.genes.places import Ranges
from sapannot.genes.transcript import consensus_codon, possible_codons
from sapannot.residues import LETTERS, METHIONINE, SELENOCYSTEINE, STOP, UNKNOWN

#: What else a codon may read as: perhaps a stop, the transcript's end, and the stretch's end.
MAYBE_STOP, ENDED, UNREAD = range(STOP + 1, STOP + 4)
#: Codons enough to read for nineteen new stops in twenty.
READ_ON = 150
_LETTER_BITS, _TRIPLE_BITS, _CODON_BITS = 4, 12, 32
# In a kind, this stands for the residue of a start codon.
_START = len(LETTERS)
# By base code: on the plus strand, and then on the minus strand.
_STORED = letter_codes("".join(bases.ljust(BORROWED, "N") * 2 for bases in ("ACGT", "TGCA")))


def stored_letters(dna: Dna, places: np.ndarray, minus: np.ndarray | bool) -> np.ndarray:
    return _STORED.take(dna.at(places) + minus * np.uint8(2 * BORROWED))


def triples(first: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
    return (first.astype(np.int32) << _LETTER_BITS | second) << _LETTER_BITS | third


def letter_in(triple: np.ndarray, offset: int) -> np.ndarray:
    return triple >> _LETTER_BITS * (2 - offset) & ANY_BASE


def spelled_triple(triple: int) -> str:
    return "".join(IUPAC_LETTERS[triple >> _LETTER_BITS * at & ANY_BASE] for at in (2, 1, 0))


def codon_kinds(assembly: Assembly, transcript: np.ndarray, codon: np.ndarray) -> np.ndarray:
    """Past the stop codon, only the stored bases count."""
    mapper, each = assembly.mapper, transcript.repeat(3)
    base = mapper.cds_start[transcript] + 3 * codon
    places = mapper.to_genome(each, (base[:, None] + np.arange(3)).ravel())
    known = triples(*stored_letters(assembly.dna, places, assembly.minus[each]).reshape(-1, 3).T)
    residue = assembly.stored_residues(transcript, codon)
    residue[base >= mapper.cds_end[transcript]] = UNKNOWN
    residue[(codon == 0) & ((residue == METHIONINE) | (residue == UNKNOWN))] = _START
    return residue.astype(np.int32) << _TRIPLE_BITS | known


def _parts(kind: int) -> tuple[str, int, bool, bool]:
    residue, known = divmod(kind, 1 << _TRIPLE_BITS)
    return spelled_triple(known), residue, False, residue == _START


def codons_of_kind(kind: int) -> tuple[str, ...]:
    return possible_codons(*_parts(kind))


@cache
def _consensus(kind: int) -> list[int]:
    return letter_codes(consensus_codon(*_parts(kind))).tolist()


def consensus(kinds: np.ndarray) -> np.ndarray:
    """The letters of some codons, (codons, 3)."""
    return by_key(kinds, _consensus, np.uint8).reshape(-1, 3)


@cache
def _residue(triple: int) -> int:
    if IUPAC_LETTERS[0] in (codon := spelled_triple(triple)):
        return ENDED
    return (LETTERS + PERHAPS_STOP).index(read_codon(codon, False))


def residues_of(triple: np.ndarray) -> np.ndarray:
    return by_key(triple, _residue, np.uint8)


class Spliced:
    """The codons from `low` to `high` of some transcripts, by the standard code. Stretches that
    overlap are one, and an UNREAD codon follows each.

    origin     for each range that was asked for, the index that its transcript's start codon
               would have in the arrays by base
    letters    by base; 0 past the transcript's end
    residues   by base: that of the codon that starts there
    next_end   by base: the first codon from there on that may be a stop, or is ENDED or UNREAD
    kinds      by codon
    unknown    by codon: whether it is one of the protein's, and not all its bases are stored
    protein    by codon: as `Transcript.protein` has it, and UNREAD after that
    """

    def __init__(
        self, assembly: Assembly, transcript: np.ndarray, low: np.ndarray, high: np.ndarray
    ) -> None:
        mapper, zero = assembly.mapper, transcript.astype(np.int64) << _CODON_BITS
        start, end = Ranges.merging(zero + np.maximum(low, 0), zero + high + 1)
        bounds, stretch = offsets_of(end - start), end.searchsorted(zero + high)
        self.origin = 3 * (bounds[stretch] - start[stretch] + zero)
        transcript, codon = np.divmod(expand_ranges(start, end - start)[1], 1 << _CODON_BITS)
        self.kinds = codon_kinds(assembly, transcript, codon)
        letters, base = consensus(self.kinds), mapper.cds_start[transcript] + 3 * codon
        letters *= (mapper.transcript_lengths(transcript) - base)[:, None] > np.arange(3)
        self.letters = letters.ravel()
        padded = np.append(self.letters, np.zeros(2, np.uint8))
        self.residues = residues_of(triples(padded[:-2], padded[1:-1], padded[2:]))
        self.residues[3 * bounds[1:, None] - np.arange(1, 6)] = UNREAD
        self.next_end = np.where(self.residues >= STOP, np.arange(letters.size), letters.size)
        for frame in range(3):
            self.next_end[frame::3] = np.minimum.accumulate(self.next_end[frame::3][::-1])[::-1]

        stored, known = np.divmod(self.kinds, 1 << _TRIPLE_BITS)
        coding = base < mapper.cds_end[transcript]
        unknown = np.any([letter_in(known, at) == ANY_BASE for at in range(3)], axis=0)
        protein = np.where(unknown | (stored == SELENOCYSTEINE), stored, self.residues[::3])
        first = np.flatnonzero(stored == _START)
        given = assembly.stored_residues(transcript[first], codon[first])
        protein[first] = np.where(unknown[first] | (given == METHIONINE), given, protein[first])
        protein[~coding] = protein[bounds[1:] - 1] = UNREAD
        self.unknown, self.protein = unknown & coding, protein.astype(np.uint8)
