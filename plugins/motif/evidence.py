"""The discovered motifs that can be shown to a reader, with the residues that match them."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from sapannot import AMINO_ACIDS, Case, Evidence, Substitutions, decode_residues

from .names import REACH

# A consensus with fewer letters is found nearly anywhere.
FEWEST_LETTERS = 3


def _matches(motif: str, batch: Substitutions) -> np.ndarray:
    """Whether all of a consensus's letters are there, for each start in the neighbourhood: (rows,
    starts). A motif's matrix also accepts residues that a reader would not know for it."""
    codes = batch.pack.residues[batch.window(range(-REACH, REACH + 1))]
    starts = codes.shape[1] - len(motif) + 1
    found = np.ones((len(batch), starts), bool)
    for at, letter in enumerate(motif):
        part = codes[:, at : at + starts]
        found &= part < len(AMINO_ACIDS) if letter == "x" else part == AMINO_ACIDS.index(letter)
    return found


def _classify(motif: str, batch: Substitutions, present: np.ndarray) -> np.ndarray:
    shown = present == 1
    shown[shown] = _matches(motif, batch[shown]).any(1)
    return np.where(shown, f"near {motif}", "")


def _sentence(motif: str, case: Case) -> str:
    offsets = np.flatnonzero(_matches(motif, case.batch)[0]) - REACH
    nearest = offsets[np.abs(2 * offsets + len(motif) - 1).argmin()]
    first, residue = case.batch.position[0] + nearest + 1, case.batch.residue[0] + nearest
    letters = decode_residues(case.batch.pack.residues[residue : residue + len(motif)])
    return (
        f"Residues {first} to {first + len(motif) - 1}, {letters}, match {motif}, a motif that"
        " recurs around training variants."
    )


def motif_lines(consensus: Mapping[str, str]) -> Iterator[Evidence]:
    """A line for each consensus with content. Both classes may yield one, and the first counts."""
    seen = set()
    for name, whole in consensus.items():
        motif = whole.strip("x")
        if motif not in seen and len(motif.replace("x", "")) >= FEWEST_LETTERS:
            seen.add(motif)
            yield Evidence(name, (name,), partial(_classify, motif), partial(_sentence, motif))
