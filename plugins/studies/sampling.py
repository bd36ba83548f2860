"""The samples that a study draws."""

from collections.abc import Sequence

import numpy as np

from sapannot import DataError
from sapannot.study import Setup

_FEWEST = 25


def draw(labels: np.ndarray, counts: Sequence[int], setup: Setup, what: str) -> np.ndarray:
    """Rows with these counts of neutral and deleterious variants, or as many as there are in that
    proportion."""
    random = np.random.default_rng(setup.seed)
    members = [random.permutation(np.flatnonzero(labels == label)) for label in (0, 1)]
    share = min(setup.share, *(len(rows) / n for rows, n in zip(members, counts, strict=True)))
    wanted = [round(share * count) for count in counts]
    if min(wanted) < _FEWEST:
        raise DataError(
            f"too few {what}: in the paper's proportions they give {wanted[1]} deleterious and"
            f" {wanted[0]} neutral variants, and a study needs {_FEWEST} of each"
        )
    return np.sort(np.concatenate([rows[:n] for rows, n in zip(members, wanted, strict=True)]))


def check_folds(labels: np.ndarray, folds: np.ndarray) -> None:
    if any(len(set(labels[folds != fold].tolist())) < 2 for fold in np.unique(folds)):
        raise DataError("too few genes: all variants of one class lie in the genes of one fold")
