"""Fits a calibration to the log-odds that a predictor gave to genes it had not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sapannot.learn.metrics import balanced_weights
from sapannot.scoring.calibration import DELETERIOUS, SCALE, Calibration, logistic, thousandths

# Likelihood ratios for supporting, moderate and strong evidence (Pejaver et al. 2022).
LIKELIHOOD_RATIOS = (2.406, 5.79, 33.5)
# As there, a window around a score holds at least 100 labelled variants and 3% of a population's.
_WINDOW_VARIANTS, _WINDOW_POPULATION = 100, 0.03
# Their population is gnomAD. Ours is the labels, mixed to the harmful share that is their prior.
_PRIOR = 0.0441
_BOOTSTRAPS, _CAUTION = 1000, 5
# An evidence class with fewer variants of either label takes the confidence of all together.
_FEWEST = 50
# Variants with thin evidence are mostly neutral, but a user's need not be. So the weights go this
# part of the way from balancing the labels overall to balancing them within the evidence class.
_OWN_BALANCE = 1 / 3
_SCORES = np.arange(SCALE + 1)


def _logistic_fit(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, **options: Any
) -> Any:
    # The import takes over a second, which `sapannot evaluate` has no need to spend.
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(**options).fit(inputs, labels, weights)


def _confidence(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each score, how often its call is right, from how far it lies from a half."""

    def terms(score: np.ndarray) -> np.ndarray:
        margin = np.abs(np.log((score + 0.5) / (SCALE + 0.5 - score)))
        return np.stack([margin, np.log1p(margin)], axis=1)

    right = (scores >= DELETERIOUS) == labels
    # Mirrored, so that there are always both outcomes and a score of a half means a coin's toss.
    mirrored = np.concatenate([terms(scores), -terms(scores)]), np.concatenate([right, ~right])
    model = _logistic_fit(*mirrored, np.tile(weights, 2), fit_intercept=False)
    log_odds = np.maximum(model.decision_function(terms(_SCORES)), 0)
    return np.minimum(thousandths(logistic(log_odds)), SCALE - 1)


def _running(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weight of the neutral and of the harmful variants below each score, (2, SCALE + 2)."""
    counts = np.bincount(labels * (SCALE + 1) + scores, weights, 2 * (SCALE + 1)).reshape(2, -1)
    return np.pad(counts.cumsum(1), ((0, 0), (1, 0)))


def _windows(running: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first score of the narrowest window around each score, and the one after its last."""
    reach = _SCORES[:, None]
    low, high = np.maximum(_SCORES - reach, 0), np.minimum(_SCORES + reach, SCALE) + 1
    labelled, population = running.sum(0), [1 - _PRIOR, _PRIOR] @ (running / running[:, -1:])
    # At either end a window is cut off, and needs only as much as the part that is left.
    kept = (high - low) / (2 * reach + 1)
    enough = labelled[high] - labelled[low] >= _WINDOW_VARIANTS * kept
    enough &= population[high] - population[low] >= _WINDOW_POPULATION * kept
    width = np.where(enough.any(0), enough.argmax(0), SCALE)
    return low[width, _SCORES], high[width, _SCORES]


def _acmg(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """For each score, the strongest evidence that its local likelihood ratio and those of all more
    extreme scores give in 95% of the resamples. Genes are resampled, not variants."""
    low, high = _windows(_running(scores, labels, np.ones(len(labels))))
    random, gene = np.random.default_rng(seed), np.unique(groups, return_inverse=True)[1]
    ratios, genes = np.empty((_BOOTSTRAPS, SCALE + 1)), gene.max() + 1
    for ratio in ratios:
        drawn = np.bincount(random.integers(genes, size=genes), minlength=genes)
        running = _running(scores, labels, drawn[gene])
        neutral, harmful = (running[:, high] - running[:, low] + 0.5) / (running[:, -1:] + 1)
        ratio[:] = harmful / neutral
    lower = np.percentile(np.minimum.accumulate(ratios[:, ::-1], 1), _CAUTION, axis=0)[::-1]
    upper = np.percentile(np.maximum.accumulate(ratios, 1), 100 - _CAUTION, axis=0)
    steps = np.array(LIKELIHOOD_RATIOS)[:, None]
    return ((lower >= steps).sum(0) - (upper <= 1 / steps).sum(0)).astype(np.int8)


def calibrate(
    log_odds: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    evidence: np.ndarray,
    edges: Sequence[float],
    seed: int,
    with_acmg: bool,
) -> Calibration:
    fitted = _logistic_fit(log_odds[:, None], labels, balanced_weights(labels))
    line = np.array([fitted.coef_[0, 0], fitted.intercept_[0]])
    calibration = Calibration(line, np.array(edges, float), *np.zeros((2, SCALE + 1), np.int8))
    scores, classes = calibration.score(log_odds), calibration.evidence_class(evidence)
    tables = []
    for number in range(len(edges) + 1):
        rows = classes == number
        rows |= np.bincount(labels[rows], minlength=2).min() < _FEWEST
        overall, own = balanced_weights(labels)[rows], balanced_weights(labels[rows])
        weights = overall * (own / overall) ** _OWN_BALANCE
        tables.append(_confidence(scores[rows], labels[rows], weights))
    acmg = _acmg(scores, labels, groups, seed) if with_acmg else calibration.acmg
    return calibration._replace(confidence=np.array(tables), acmg=acmg)
