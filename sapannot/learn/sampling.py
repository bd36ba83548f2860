"""Random folds and samples of training rows, which keep genes whole."""

from collections.abc import Sequence

import numpy as np

from sapannot.learn.folds import FOLDS
from sapannot.plugin.base import Column, TrainingSet

_BOOTSTRAPS = 200


def random_folds(groups: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The fold of each row, with as many groups in one fold as in another."""
    names, group = np.unique(groups, return_inverse=True)
    return random.permutation(len(names))[group] % count


def search_sample(data: TrainingSet, most: int) -> tuple[TrainingSet, np.ndarray]:
    """At most `most` rows, in the order of their folds, and those folds, which keep groups whole.

    Each class keeps its share of the weight. The sample can be sent to workers.
    """
    random = np.random.default_rng(data.seed)
    folds = random_folds(data.groups, FOLDS, random)
    shares = np.bincount(data.labels, data.weights, 2) / data.weights.sum()
    rows = random.permutation(len(folds))
    if len(rows) > most:
        quotas = np.rint(most * shares).astype(int).clip(1, most - 1)
        rows = np.concatenate([rows[data.labels[rows] == c][: quotas[c]] for c in (0, 1)])
    rows = rows[np.argsort(folds[rows], kind="stable")]
    labels, weights = data.labels[rows], data.weights[rows]
    weights = weights * len(rows) * shares[labels] / np.bincount(labels, weights)[labels]
    parts = (data.values[rows], labels, weights, data.groups[rows], portable(data.columns))
    return TrainingSet(*parts, data.seed, search={}), folds[rows]


def portable(columns: Sequence[Column]) -> list[Column]:
    """Columns without their code, which a worker could not be sent."""
    return [column._replace(compute=_not_computed) for column in columns]


def _not_computed(batch: object) -> None:
    raise TypeError("the columns of a sample only describe its values")


def gene_draws(groups: np.ndarray, seed: int) -> np.ndarray:
    """How often each row is drawn when genes are resampled, (draws, rows)."""
    genes, gene = np.unique(groups, return_inverse=True)
    chances = np.full(len(genes), 1 / len(genes))
    return np.random.default_rng(seed).multinomial(len(genes), chances, _BOOTSTRAPS)[:, gene]
