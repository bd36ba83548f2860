"""From a predictor's log-odds to the score, its confidence and the ACMG evidence."""

from typing import NamedTuple

import numpy as np

# Scores and confidences are whole thousandths, so every interface gives the same digits.
SCALE = 1000
DELETERIOUS = SCALE // 2
STRENGTHS = ("supporting", "moderate", "strong")
# Indexed by strength, from -3 to 3.
ACMG_NAMES = ("", *(f"PP3_{s}" for s in STRENGTHS), *(f"BP4_{s}" for s in reversed(STRENGTHS)))


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def thousandths(probability: np.ndarray) -> np.ndarray:
    return np.rint(probability * SCALE).astype(np.int16)


class Calibration(NamedTuple):
    """line        slope and intercept from the predictor's log-odds to those of the score
    edges       the classes of the evidence column
    confidence  for each class and each score, (len(edges) + 1, SCALE + 1)
    acmg        the strength for each score: positive for PP3, negative for BP4
    """

    line: np.ndarray
    edges: np.ndarray
    confidence: np.ndarray
    acmg: np.ndarray

    def check(self) -> None:
        """Raise if the arrays, as read from a file, do not fit each other."""
        classes = len(self.edges)
        shapes = [(2,), (classes,), (classes + 1, SCALE + 1), (SCALE + 1,)]
        if [(one.shape, one.dtype.kind) for one in self] != list(zip(shapes, "ffii", strict=True)):
            raise ValueError("its calibration has the wrong shape")

    def score(self, log_odds: np.ndarray) -> np.ndarray:
        return thousandths(logistic(log_odds.astype(np.float64) * self.line[0] + self.line[1]))

    def evidence_class(self, evidence: np.ndarray) -> np.ndarray:
        """Unknown evidence counts as the thinnest."""
        return (evidence >= self.edges[:, None]).sum(0)
