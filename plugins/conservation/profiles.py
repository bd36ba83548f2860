"""From aligned homologs to what is known of each site."""

from typing import NamedTuple

import numpy as np

from ..common.properties import BACKGROUND, BLOSUM62
from .alignments import GAP, identities

# How many independent observations the BLOSUM62 prior is worth.
PSEUDOCOUNTS = 3
_CONDITIONAL = BACKGROUND * 2 ** (BLOSUM62 / 2)
_CONDITIONAL /= _CONDITIONAL.sum(1, keepdims=True)


class Sites(NamedTuple):
    """depth    the number of homologs that cover each site, (length,)
    profile  the frequency of each residue, (length, 20)
    closest  the identity of the closest homolog that has each residue, or 0, (length, 20)
    """

    depth: np.ndarray
    profile: np.ndarray
    closest: np.ndarray


def summarise(sequence: np.ndarray, homologs: np.ndarray) -> Sites:
    """`homologs` is (homologs, length). Sequences are weighted as by Henikoff and Henikoff 1994."""
    aligned = np.vstack([np.minimum(sequence, GAP), homologs])
    length, covered = len(sequence), aligned != GAP
    covering = np.maximum(covered.sum(1), 1)
    identity = identities(sequence, aligned)
    cell, cells = aligned + (GAP + 1) * np.arange(length), (GAP + 1) * length

    counts = np.bincount(cell.ravel(), minlength=cells).reshape(length, GAP + 1)
    kinds = np.maximum((counts[:, :GAP] > 0).sum(1), 1)
    share = (1 / (kinds[:, None] * np.maximum(counts, 1))).astype(np.float32)
    share[:, GAP] = 0
    weights = share.take(cell).sum(1) / covering
    observed: np.ndarray = np.bincount(cell.ravel(), np.repeat(weights, length), cells).reshape(
        length, -1
    )[:, :GAP]
    observed[~observed.any(1)] = BACKGROUND
    observed /= observed.sum(1, keepdims=True)

    # A sequence counts as a whole observation only if no other resembles it.
    nearest_first = np.argsort(-identity[1:], kind="stable") + 1
    independent = (np.minimum(1, 2 * (1 - identity[1:])) @ covered[1:] + 1)[:, None] ** 0.7
    profile = (independent * observed + PSEUDOCOUNTS * observed @ _CONDITIONAL) / (
        independent + PSEUDOCOUNTS
    )

    closest = np.zeros(cells, np.float32)
    for row in nearest_first[::-1]:
        closest[cell[row]] = identity[row]
    return Sites(
        covered[1:].sum(0), profile.astype(np.float32), closest.reshape(length, -1)[:, :GAP]
    )
