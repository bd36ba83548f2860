"""Chooses the rows and the columns that a predictor is fitted on."""

from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from sapannot.learn.metrics import balanced_weights
from sapannot.learn.sampling import search_sample
from sapannot.learn.search import genetic_search, umda
from sapannot.plugin.base import State, TrainingSet
from sapannot.plugin.registry import Registry, blaming
from sapannot.scoring.model import predict

SEARCHES = {"genetic": genetic_search, "umda": umda}
SEARCH_ROWS = 5000
# The accuracy that a column must add to be kept.
_COLUMN_COST = 0.0005


def rows_of(data: TrainingSet, rows: np.ndarray) -> TrainingSet:
    names = ("values", "labels", "weights", "groups")
    return data._replace(**{name: getattr(data, name)[rows] for name in names})


def columns_of(data: TrainingSet, mask: np.ndarray) -> TrainingSet:
    columns = list(compress(data.columns, mask))
    return data._replace(values=data.values[:, mask], columns=columns)


def undersampled(labels: np.ndarray, percent: int, seed: int) -> np.ndarray:
    """Which rows are left once `percent` of the larger class's excess is dropped at random."""
    counts = np.bincount(labels, minlength=2)
    larger = np.random.default_rng(seed).permutation(np.flatnonzero(labels == counts.argmax()))
    kept = np.ones(len(labels), bool)
    kept[larger[: round(np.ptp(counts) * percent / 100)]] = False
    return kept


def balanced(data: TrainingSet, undersample: int | None) -> TrainingSet:
    """Undersampled by a percentage, or with None reweighted so that the classes weigh the same."""
    if undersample is None:
        return data._replace(weights=balanced_weights(data.labels))
    return rows_of(data, undersampled(data.labels, undersample, data.seed))


class Learner(NamedTuple):
    """A predictor by name, so that a worker can load it."""

    registry: Registry
    name: str

    def fit(self, data: TrainingSet) -> State:
        with blaming(self.name):
            return dict(self.registry.predictor(self.name).fit(data))

    def log_odds(self, state: State, values: np.ndarray) -> np.ndarray:
        predictor = self.registry.predictor(self.name)
        return predict(predictor, state, values) if len(values) else np.empty(0)

    def held_out_calls(self, data: TrainingSet, folds: np.ndarray) -> np.ndarray:
        """The class of each row, by the predictor fitted on the other folds."""
        calls = np.empty(len(folds), bool)
        for fold in np.unique(folds):
            held, seen = folds == fold, rows_of(data, folds != fold)
            if seen.labels.all() or not seen.labels.any():
                calls[held] = seen.labels.any()
            else:
                calls[held] = self.log_odds(self.fit(seen), data.values[held]) > 0
        return calls


def _fitness(learner: Learner, data: TrainingSet, folds: np.ndarray, mask: np.ndarray) -> float:
    if not mask.any():
        return -np.inf
    right = learner.held_out_calls(columns_of(data, mask), folds) == data.labels
    return np.average(right, weights=data.weights) - _COLUMN_COST * mask.sum()


def select_columns(
    learner: Learner, data: TrainingSet, method: str, most_rows: int = SEARCH_ROWS
) -> np.ndarray:
    """The mask of the columns with which the predictor is most accurate in cross-validation."""
    return SEARCHES[method](
        partial(_fitness, learner, *search_sample(data, most_rows)),
        len(data.columns),
        seed=data.seed,
        start=[np.ones(len(data.columns), bool)],
        workers=data.workers,
        checkpoints=data.checkpoints,
        **data.search,
    ).bits
