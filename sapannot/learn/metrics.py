"""Measures of how good scores are."""

import numpy as np

_CALIBRATION_BINS = 10


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 that give both classes the same total."""
    return len(labels) / (2 * np.bincount(labels, minlength=2)[labels])


def auroc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The chance that a deleterious variant outscores a neutral one; NaN with only one class."""
    weights = np.ones(len(labels)) if weights is None else weights
    rank = np.unique(scores, return_inverse=True)[1]
    high, low = np.bincount(rank, weights * labels), np.bincount(rank, weights * (1 - labels))
    pairs = high.sum() * low.sum()
    return float(high @ (np.cumsum(low) - low / 2) / pairs) if pairs else np.nan


def mcc(labels: np.ndarray, calls: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Matthews' correlation coefficient; 0 if all calls or labels are alike."""
    tn, fp, fn, tp = np.bincount(2 * labels + calls, weights, 4).astype(float)
    scale = np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn))
    return float((tp * tn - fp * fn) / scale) if scale else 0.0


def share(chosen: np.ndarray, among: np.ndarray, weights: np.ndarray) -> float:
    """The share of some rows that are chosen; NaN if there are none."""
    total = weights @ among
    return float(weights @ (chosen & among) / total) if total else np.nan


def likelihood_ratio(labels: np.ndarray, chosen: np.ndarray, weights: np.ndarray) -> float:
    """How many times as often a deleterious variant is chosen as a neutral one; NaN if no neutral
    one is."""
    neutral = share(chosen, labels == 0, weights)
    return share(chosen, labels == 1, weights) / neutral if neutral else np.nan


def calibration_error(
    labels: np.ndarray, calls: np.ndarray, confidence: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The mean gap between confidence and accuracy over ten bins from 0.5 to 1, with the two
    classes weighted equally."""
    weights = np.ones(len(labels)) if weights is None else weights
    totals = np.bincount(labels, weights, 2)
    if not totals.all():
        return np.nan
    bins = np.clip((confidence - 0.5) * 2 * _CALIBRATION_BINS, 0, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, weights / (2 * totals[labels]) * (confidence - (calls == labels)))
    return float(np.abs(gaps).sum())
