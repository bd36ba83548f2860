"""Pairwise alignment of proteins, to move per-residue values from one to another."""

from functools import cache
from typing import Any

import numpy as np

from sapannot.residues import decode_residues, encode_residues

# Alignment takes a byte for each pair of residues, so longer proteins are split at shared words.
_MOST_CELLS = 25_000_000
_ANCHOR = 30
# An aligned residue counts as shared only where most of its neighbours match too, which unrelated
# exons that happen to face each other do not.
_WINDOW, _LEAST_MATCHES = 11, 8


@cache
def _aligner() -> Any:
    from Bio.Align import PairwiseAligner, substitution_matrices

    matrix = substitution_matrices.load("BLOSUM62")
    return PairwiseAligner(
        substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1, end_gap_score=-0.1
    )


def align_residues(source: str, target: str) -> np.ndarray:
    """For each residue of `target`, the position in `source` that it aligns to, or -1."""
    if source == target:
        return np.arange(len(target))
    if len(source) * len(target) > _MOST_CELLS:
        for cut in sorted(range(0, len(target), _ANCHOR), key=lambda at: abs(2 * at - len(target))):
            word = target[cut : cut + _ANCHOR]
            if cut and len(word) == _ANCHOR and source.count(word) == target.count(word) == 1:
                at = source.index(word)
                rest = align_residues(source[at:], target[cut:])
                first = align_residues(source[:at], target[:cut])
                return np.concatenate([first, np.where(rest < 0, -1, rest + at)])
    mapping = np.full(len(target), -1)
    if source and target:
        plain = (decode_residues(encode_residues(s)).replace("U", "C") for s in (source, target))
        for (start, end), (first, last) in zip(*_aligner().align(*plain)[0].aligned, strict=True):
            mapping[first:last] = np.arange(start, end)
    return mapping


def shared_residues(source: str, target: str) -> np.ndarray:
    """The same, for the residues that two isoforms have in common, and -1 for all others."""
    aligned, residues = align_residues(source, target), encode_residues(target)
    same = (aligned >= 0) & (encode_residues(source)[aligned] == residues)
    padded = np.pad(same, _WINDOW - 1, constant_values=True)
    runs = np.convolve(padded, np.ones(_WINDOW), "valid") >= _LEAST_MATCHES
    supported = np.convolve(runs, np.ones(_WINDOW), "valid") > _WINDOW // 2
    return np.where(same & supported, aligned, -1)
