"""Bases, and the genetic codes."""

from functools import cache
from itertools import product

import numpy as np

from sapannot.residues import LETTERS, SELENOCYSTEINE, UNKNOWN

BASES = "ACGT"
NO_BASE = 4
BASE_CODES = np.full(256, NO_BASE, np.uint8)
BASE_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2
CODONS = ["".join(bases) for bases in product(BASES, repeat=3)]
NO_CODON = len(CODONS)
#: The bases that each of IUPAC's letters stands for.
IUPAC = {
    **{base: base for base in BASES},
    **{"M": "AC", "R": "AG", "W": "AT", "S": "CG", "Y": "CT", "K": "GT"},
    **{"V": "ACG", "H": "ACT", "D": "AGT", "B": "CGT", "N": BASES},
}
#: In arrays a letter has a bit for each base that it may be, as in BAM. 0 is no base at all.
IUPAC_LETTERS, ANY_BASE = "-ACMGRSVTWYHKDBN", 15
_LETTER_CODES = bytes.maketrans(IUPAC_LETTERS.encode(), bytes(range(len(IUPAC_LETTERS))))
COMPLEMENT_OF_LETTER = np.array([int(f"{code:04b}"[::-1], 2) for code in range(16)], np.uint8)
#: What a codon with unknown bases gives: some residue, or perhaps a stop.
SOME_RESIDUE, PERHAPS_STOP = "X", "?"

# NCBI's translation tables 1 and 2, in the order of CODONS. Each list is indexed by whether a gene
# is mitochondrial.
_STANDARD = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
_MITOCHONDRIAL = "KNKNTTTT*S*SMIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSSWCWCLFLF"
GENETIC_CODES = [dict(zip(CODONS, table, strict=True)) for table in (_STANDARD, _MITOCHONDRIAL)]
START_CODONS = [("ATG",), ("ATA", "ATC", "ATG", "ATT", "GTG")]
#: The residue of each codon number, and of NO_CODON: (2, 65).
RESIDUE_OF_CODON = np.array(
    [[*map(LETTERS.index, table), UNKNOWN] for table in (_STANDARD, _MITOCHONDRIAL)], np.uint8
)
_COMPLEMENT = str.maketrans("ACGTMRYKVHDBacgt", "TGCAKYRMBDHVtgca")


def reverse_complement(bases: str) -> str:
    return bases.translate(_COMPLEMENT)[::-1]


def base_codes(bases: str | bytes | bytearray) -> np.ndarray:
    data = bases.encode("ascii", "replace") if isinstance(bases, str) else bases
    return BASE_CODES[np.frombuffer(data, np.uint8)]


def letter_codes(letters: str) -> np.ndarray:
    return np.frombuffer(letters.encode().translate(_LETTER_CODES), np.uint8)


@cache
def read_codon(codon: str, mitochondrial: bool) -> str:
    """The residue of a codon in IUPAC's letters."""
    code = GENETIC_CODES[mitochondrial]
    found = {code["".join(bases)] for bases in product(*map(IUPAC.__getitem__, codon))}
    return found.pop() if len(found) == 1 else PERHAPS_STOP if "*" in found else SOME_RESIDUE


def complemented(codes: np.ndarray, minus: np.ndarray | bool) -> np.ndarray:
    """Base codes as the other strand has them, where `minus` is set."""
    return codes ^ (minus & (codes != NO_BASE)) * np.uint8(3)


@cache
def synonyms(residue: int, mitochondrial: bool, start: bool = False) -> tuple[str, ...]:
    """The codons that a stored residue may have."""
    if start:
        return START_CODONS[mitochondrial]
    if residue == SELENOCYSTEINE:
        return ("TGA",)
    code = GENETIC_CODES[mitochondrial]
    return tuple(codon for codon in CODONS if residue == UNKNOWN or code[codon] == LETTERS[residue])


def codon_numbers(bases: np.ndarray) -> np.ndarray:
    """Indexes into CODONS of base codes, (3, codons); NO_CODON where a base is missing."""
    first, second, third = bases
    return np.where((first | second | third) >= NO_BASE, NO_CODON, first * 16 + second * 4 + third)


def translate(bases: np.ndarray, mitochondrial: bool) -> np.ndarray:
    """The residues of a coding sequence. The poly(A) tail completes a mitochondrial stop codon."""
    whole = np.concatenate([bases, np.zeros(-len(bases) % 3, np.uint8)])
    return RESIDUE_OF_CODON[int(mitochondrial)][codon_numbers(whole.reshape(-1, 3).T)]
