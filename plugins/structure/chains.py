"""Finds the proteins of a pack that a chain shows, or is a homolog of."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sapannot import AMINO_ACIDS, Pack, decode_residues, encode_residues

from ..common.properties import BLOSUM62

#: The limit of Dobson et al. Under LEAST_IDENTITY, alignments often slip by some residues.
LARGEST_E_VALUE, LEAST_IDENTITY = 1e-10, 0.3
#: From this identity, a chain is taken for the protein itself, with a few engineered changes.
SAME_PROTEIN = 0.95
NO_MATCH = "like no protein of the pack"
# A peptide cannot reach the E-value, so it counts if all of it is nearly identical.
_SHORTEST = 15
# BLAST's statistics for BLOSUM62 with gaps of 11 + 1 for each residue.
_LAMBDA, _K = 0.267, 0.041
# A protein is aligned if it shares a word with the chain and the stretch around that scores well.
_WORD, _REACH, _STRETCH_SCORE, _COMMONEST_WORD = 4, 14, 34, 2000
_OTHER = len(AMINO_ACIDS)
# Residues that a structure lacks are X, which fits anything.
_SCORES = np.pad(BLOSUM62, (0, 1)).astype(np.int8)


class Match(NamedTuple):
    """`positions` in the chain have the same amino acid as `residues` of the pack."""

    protein: int
    identity: float
    positions: np.ndarray
    residues: np.ndarray


# The word search only picks the proteins that Biopython aligns. On 45 real chains and the human
# pack it takes 0.5 s and then 0.8 s a chain. Biopython alone takes 38 s for one of 321 residues.
# DIAMOND needs --ultra-sensitive to find as much, at 7 s or more a run, and is a further program.
def _words(codes: np.ndarray) -> np.ndarray:
    """A number for the word at each position, (length - 3,)."""
    words = np.zeros(len(codes) - _WORD + 1, np.int32)
    for at in range(_WORD):
        words = words * (_OTHER + 1) + codes[at : at + len(words)]
    return words


@lru_cache(maxsize=1)
def _index(path: Path, digest: str) -> tuple[np.ndarray, Any]:
    """The pack's residues, and a sparse matrix with the places of each word as a row."""
    from scipy.sparse import csc_array

    codes = np.minimum(Pack(path).residues, _OTHER)
    words, shape = _words(codes), ((_OTHER + 1) ** _WORD, len(codes) - _WORD + 1)
    entries = np.ones(len(words), bool), words, np.arange(len(words) + 1, dtype=np.int32)
    return codes, csc_array(entries, shape).tocsr()


@cache
def _aligner() -> Any:
    from Bio.Align import PairwiseAligner, substitution_matrices

    matrix = substitution_matrices.Array(AMINO_ACIDS + "X", 2, _SCORES.astype(float))
    return PairwiseAligner(
        mode="local", substitution_matrix=matrix, open_gap_score=-12, extend_gap_score=-1
    )


def _seeds(codes: np.ndarray, index: Any, chain: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions in the chain, and residues of the pack around which it aligns without gaps."""
    words = _words(chain)
    usable = np.flatnonzero(index.indptr[words + 1] - index.indptr[words] <= _COMMONEST_WORD)
    found = index[words[usable]].tocoo()
    position, residue = usable[found.row], found.col
    padded = np.pad(chain, (_REACH, _REACH + _WORD), constant_values=_OTHER).astype(np.intp)
    score = np.zeros(len(residue), np.int16)
    for offset in range(2 * _REACH + _WORD):
        theirs = codes.take(residue + (offset - _REACH), mode="clip")
        score += _SCORES.take(padded[position + offset] * (_OTHER + 1) + theirs)
    return position[score >= _STRETCH_SCORE], residue[score >= _STRETCH_SCORE]


@lru_cache(maxsize=64)
def match_chain(pack: Pack, sequence: str) -> list[Match]:
    """The proteins that align to a chain, the closest first."""
    chain = np.minimum(encode_residues(sequence), _OTHER)
    if (length := int((chain < _OTHER).sum())) < _SHORTEST:
        return []
    codes, index = _index(pack.path, pack.meta["digest"])
    position, residue = _seeds(codes, index, chain)
    proteins, matches = pack.starts.searchsorted(residue, "right") - 1, []
    needed = np.log(_K * length * len(codes) / LARGEST_E_VALUE) / _LAMBDA
    for protein in np.unique(proteins).tolist():
        # Only the part of a long protein that the chain can reach is aligned.
        origins, span = (residue - position)[proteins == protein], pack.span(protein)
        start = max(span.start, origins.min() - len(chain) // 2)
        target = codes[start : min(span.stop, origins.max() + 3 * len(chain) // 2)]
        pair = [decode_residues(one).replace("U", "X") for one in (chain, target)]
        if (score := _aligner().score(*pair)) < min(needed, 4 * length):
            continue
        blocks = _aligner().align(*pair)[0].aligned
        ours, theirs = (np.concatenate([np.arange(*block) for block in side]) for side in blocks)
        known = chain[ours] < _OTHER
        same = known & (chain[ours] == target[theirs])
        identity = float(same.sum() / known.sum())
        if (score >= needed and identity >= LEAST_IDENTITY) or same.sum() >= SAME_PROTEIN * length:
            matches.append((-score, Match(protein, identity, ours[same], start + theirs[same])))
    return [match for _, match in sorted(matches, key=lambda pair: pair[0])]
