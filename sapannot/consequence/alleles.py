"""Alleles as readers hand them over, and the hits that they make on transcripts."""

from collections.abc import Iterable, Sequence
from itertools import permutations, repeat
from typing import NamedTuple

import numpy as np

from sapannot.consequence.effects import Outcome
from sapannot.genes.assembly import CONTIG_SHIFT, LAST_POSITION
from sapannot.genes.codons import BASES, NO_BASE

_SINGLE_CHANGES = {(BASES[a], BASES[b]): bytes([a, b]) for a, b in permutations(range(4), 2)}


def trim(ref: str, alt: str) -> tuple[int, str, str]:
    """The alleles less the bases that they share, and how many went from the left.

    Substitutions and VCF's anchored indels stay where they are; padding goes from the right first.
    """
    shortest = min(len(ref), len(alt))
    right = 0
    while right < shortest - 1 and ref[-1 - right] == alt[-1 - right]:
        right += 1
    left = 0
    while left < shortest - right and ref[left] == alt[left]:
        left += 1
    # VCF anchors an indel on the following base where there is none before it.
    if left < shortest - right and ref[-1 - right] == alt[-1 - right]:
        right += 1
    return left, ref[left : len(ref) - right], alt[left : len(alt) - right]


def place_of(contig: int, position: int) -> int:
    """The place of a 0-based position. It is negative on the unknown contig -1."""
    return (contig << CONTIG_SHIFT) + min(max(position, 0), LAST_POSITION)


class Alleles(NamedTuple):
    """Single-base changes as a place and two base codes. Others have NO_BASE there, and an entry
    (REF, ALT) in `longer` unless they are symbolic or no change."""

    place: np.ndarray
    ref: np.ndarray
    alt: np.ndarray
    longer: dict[int, tuple[str, str]]

    @classmethod
    def of(cls, places: np.ndarray, refs: Sequence[str], alts: Sequence[str]) -> "Alleles":
        """From text in any letter case. Either allele may be empty."""
        pairs = map(_SINGLE_CHANGES.get, zip(refs, alts, strict=True), repeat(bytes([NO_BASE] * 2)))
        codes = np.frombuffer(bytearray().join(pairs), np.uint8).reshape(-1, 2)
        places, longer = places.astype(np.int64), {}
        for row in np.flatnonzero(codes[:, 0] == NO_BASE).tolist():
            ref, alt = refs[row].upper(), alts[row].upper()
            if ref != alt and not (alt.strip(BASES) or ref.strip(BASES + "N")):
                shift, old, new = trim(ref, alt)
                if pair := _SINGLE_CHANGES.get((old, new)):
                    places[row] += shift
                    codes[row] = tuple(pair)
                else:
                    longer[row] = ref, alt
        return cls(places, codes[:, 0], codes[:, 1], longer)


class Hits(NamedTuple):
    """A row for each pair of an allele and a transcript that it changes, ordered by allele.

    `base` is the first position touched in the coding sequence, and `outcome` an index into
    `outcomes`. `transcript` or `protein` is -1 where there is none.
    """

    allele: np.ndarray
    transcript: np.ndarray
    protein: np.ndarray
    base: np.ndarray
    notes: np.ndarray
    outcome: np.ndarray
    outcomes: Sequence[Outcome]

    @classmethod
    def of(cls, rows: Iterable[tuple[int, int, int, int, int, Outcome]]) -> "Hits":
        """From rows of (allele, transcript, protein, base, notes, outcome)."""
        numbers: dict[Outcome, int] = {}
        table = [(*row[:5], numbers.setdefault(row[5], len(numbers))) for row in rows]
        return cls._make([*np.array(table, np.int64).reshape(-1, 6).T, list(numbers)])

    def take(self, rows: np.ndarray) -> "Hits":
        return Hits._make([*(column[rows] for column in self[:6]), self.outcomes])

    def merged(self, other: "Hits") -> "Hits":
        if not len(other.allele) or not len(self.allele):
            return other if len(other.allele) else self
        shifted = other._replace(outcome=other.outcome + len(self.outcomes))
        columns = [np.concatenate(pair) for pair in zip(self[:6], shifted[:6], strict=True)]
        both = Hits._make([*columns, [*self.outcomes, *other.outcomes]])
        return both.take(np.argsort(both.allele, kind="stable"))

    def by_outcome(self, values: Sequence[int]) -> np.ndarray:
        """Values given for each of `outcomes`, spread over the rows."""
        return np.array(values, np.int64)[self.outcome]
