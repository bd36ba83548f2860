"""How often a site has changed among homologs, against what their distances lead one to expect."""

import numpy as np

from ..common.properties import BLOSUM62
from ..conservation.alignments import GAP, identities

# Changes are counted among the homologs above each of these identities.
_BANDS = (0.75, 0.55, 0)
_REACHES = (3, 12)
# How unlike two residues are: 1 at a BLOSUM62 score of 0.
_UNLIKE = np.pad(((3 - BLOSUM62) / 3).clip(0), (0, 1)).astype(np.float32)


def window_means(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each row over the sites within reach, (rows, sites)."""
    sums, at = np.pad(values.cumsum(1, float), ((0, 0), (1, 0))), np.arange(values.shape[1])
    low, high = (at - reach).clip(0), (at + reach + 1).clip(max=len(at))
    return (sums[:, high] - sums[:, low]) / (high - low)


def count_changes(sequence: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    """By band and site: the homologs, their changes, the changes weighted by how unlike the
    residues are, and the changes expected of an average site. (4, bands, length).

    Each homolog is compared with its nearest relative among those that are closer to the protein,
    so a change that a whole clade shares counts once.
    """
    sequence = np.minimum(sequence, GAP)
    identity = identities(sequence, homologs)
    order = np.argsort(-identity, kind="stable")
    homologs, rows = homologs[order], np.vstack([sequence, homologs[order]])
    covered = homologs != GAP
    nearest = [
        ((rows[: at + 1] == homolog) & covered[at]).sum(1).argmax()
        for at, homolog in enumerate(homologs)
    ]
    relatives = np.where(rows[nearest] == GAP, sequence, rows[nearest])
    changed = covered & (homologs != relatives)
    distance = changed.sum(1) / np.maximum(covered.sum(1), 1)
    bands = (identity[order] > np.array(_BANDS)[:, None]).astype(np.float32)
    parts = covered, changed, changed * _UNLIKE[homologs, relatives], covered * distance[:, None]
    return np.array([bands @ part.astype(np.float32) for part in parts])


def rate_inputs(sequence: np.ndarray, homologs: np.ndarray) -> np.ndarray:
    """Those counts at each site, around it and over the protein, (inputs, length)."""
    depth, changes, unlike, expected = count_changes(sequence, homologs)
    share = changes / (depth + 0.5)
    whole = np.broadcast_to(share.mean(1, keepdims=True), share.shape)
    inputs = [*map(np.log1p, (depth, changes, unlike, expected)), depth > 0, changes > 0]
    inputs += [depth / (depth.max(1, keepdims=True) + 0.5), share, whole, np.log(whole + 0.01)]
    inputs += [window_means(share, reach) for reach in _REACHES]
    inputs.append(np.log(inputs[-1] + 0.01))
    for reach in (0, *_REACHES):
        # Half a change is added to the window's sum.
        seen, due = (window_means(x, reach) + 0.5 / (2 * reach + 1) for x in (changes, expected))
        inputs.append(np.log(seen / due))
    return np.concatenate(inputs)
