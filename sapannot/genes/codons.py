"""The genetic codes, and what follows from a codon that may be known only by its amino acid.

A pack stores one byte, the state, for each codon. It is read together with the stored residue:

    0           unknown
    1 to 6      that codon of the residue, from this assembly's DNA
    7 to 12     the same, borrowed from another assembly
    64 to 127   this codon from this assembly's DNA, although the residue is another
    128 to 191  the same, borrowed
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sapannot.consequence.effects import NOTE, Change
from sapannot.residues import LETTERS, METHIONINE, SELENOCYSTEINE, STOP, UNKNOWN

BASES = "ACGT"
NO_BASE = 4
BASE_CODES = np.full(256, NO_BASE, np.uint8)
BASE_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2
CODONS = ["".join(bases) for bases in product(BASES, repeat=3)]
NO_CODON = len(CODONS)
BORROWED_SYNONYM, OWN_CODON, BORROWED_CODON = 7, 64, 128

# NCBI's translation tables 1 and 2, in the order of CODONS.
_STANDARD = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
_MITOCHONDRIAL = "KNKNTTTT*S*SMIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSSWCWCLFLF"
GENETIC_CODES = [
    {codon: LETTERS.index(letter) for codon, letter in zip(CODONS, table, strict=True)}
    for table in (_STANDARD, _MITOCHONDRIAL)
]
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


@cache
def synonyms(residue: int, mitochondrial: bool) -> tuple[str, ...]:
    """The codons of a residue."""
    if residue == SELENOCYSTEINE:
        return ("TGA",)
    return tuple(c for c, coded in GENETIC_CODES[mitochondrial].items() if coded == residue)


def codon_numbers(bases: np.ndarray) -> np.ndarray:
    """Indexes into CODONS of base codes; NO_CODON where a base is missing."""
    triples = bases.reshape(-1, 3)
    number = triples[:, 0] * 16 + triples[:, 1] * 4 + triples[:, 2]
    return np.where((triples[:, 0] | triples[:, 1] | triples[:, 2]) >= NO_BASE, NO_CODON, number)


def translate(codons: np.ndarray, mitochondrial: bool) -> np.ndarray:
    return np.array([*GENETIC_CODES[int(mitochondrial)].values(), UNKNOWN], np.uint8)[codons]


@cache
def _own_states() -> np.ndarray:
    states = np.zeros((2, len(LETTERS), NO_CODON + 1), np.uint8)
    states[:, :, :NO_CODON] = OWN_CODON + np.arange(NO_CODON)
    for code, residue in product((0, 1), range(len(LETTERS))):
        for rank, codon in enumerate(synonyms(residue, bool(code))):
            states[code, residue, CODONS.index(codon)] = 1 + rank
    return states


def own_states(residues: np.ndarray, codons: np.ndarray, mitochondrial: bool) -> np.ndarray:
    """The states of codons that were read from the assembly's own DNA."""
    return _own_states()[int(mitochondrial), residues, codons]


def borrowed_states(states: np.ndarray) -> np.ndarray:
    """The states that another assembly may take over from these own ones."""
    step = np.where(states < OWN_CODON, BORROWED_SYNONYM - 1, BORROWED_CODON - OWN_CODON)
    return np.where(states == 0, 0, states + step).astype(np.uint8)


@cache
def fits(codon: str, pattern: str) -> bool:
    """Whether a codon has the bases of a pattern such as `.G.`."""
    return overlay(codon, pattern) == codon


@cache
def overlay(codon: str, pattern: str) -> str:
    return "".join([old if new == "." else new for old, new in zip(codon, pattern, strict=True)])


class Site(NamedTuple):
    """What is stored of one codon."""

    residue: int
    state: int
    mitochondrial: bool
    start: bool

    @property
    def own(self) -> bool:
        """Whether the codon was read from this assembly's DNA."""
        return 0 < self.state < BORROWED_SYNONYM or OWN_CODON <= self.state < BORROWED_CODON

    def codons(self, ref: str) -> list[str]:
        """The codons that the genome may have here, given the pattern of REF's bases."""
        stored = synonyms(self.residue, self.mitochondrial)
        if self.state >= BORROWED_CODON:
            # Either assembly may hold the allele that the stored protein has.
            codon = CODONS[self.state - BORROWED_CODON]
            near = [c for c in stored if sum(map(str.__ne__, c, codon)) == 1]
            likely = [codon, *near]
        elif self.state >= OWN_CODON:
            likely = [CODONS[self.state - OWN_CODON]]
        elif self.state:
            likely = [stored[(self.state - 1) % (BORROWED_SYNONYM - 1)]]
        else:
            likely = []
        found = [codon for codon in likely if fits(codon, ref)]
        if found or self.own:
            return found
        if self.start and self.mitochondrial:
            stored = ("ATA", "ATC", "ATG", "ATT")
        return [codon for codon in stored or CODONS if fits(codon, ref)]

    def translate(self, codon: str) -> int:
        if self.residue == SELENOCYSTEINE and codon == "TGA":
            return SELENOCYSTEINE
        return GENETIC_CODES[self.mitochondrial][codon]


def codon_changes(site: Site, ref: str, alt: str) -> tuple[set[Change], int]:
    """The changes that replacing the pattern `ref` by `alt` may make, and their notes.

    There are none if REF cannot be right.
    """
    before = site.codons(ref)
    if not before:
        # The stored protein may hold ALT's allele of a common variant: read the change in reverse.
        after = () if site.own or site.start else synonyms(site.residue, site.mitochondrial)
        before = [overlay(codon, ref) for codon in after if fits(codon, alt)]
        before = [codon for codon in before if site.translate(codon) != STOP]
    changes = {
        Change.of(site.translate(codon), site.translate(overlay(codon, alt)), site.start)
        for codon in before
    }
    expected = METHIONINE if site.start else site.residue
    differs = expected != UNKNOWN and any(change.wild != expected for change in changes)
    return changes, NOTE["protein_differs"] if differs else 0
