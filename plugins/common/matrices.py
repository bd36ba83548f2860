"""Published scoring matrices that stand in for the AAindex entries of Hu and Yan 2008."""

from functools import cache

import numpy as np

from sapannot import AMINO_ACIDS

MATRICES = {
    "pam250": "PAM250 score of the change",
    "blosum80": "BLOSUM80 score of the change",
    "feng": "Feng's structure-genetic score of the change",
    "johnson": "Johnson and Overington's structure-based score of the change",
    "rao": "Rao's score of the change, from physical parameters",
}


@cache
def matrix(name: str) -> np.ndarray:
    """One of Biopython's, (20, 20) in the order of AMINO_ACIDS."""
    from Bio.Align import substitution_matrices

    return np.array(substitution_matrices.load(name.upper()).select(AMINO_ACIDS), np.float32)
