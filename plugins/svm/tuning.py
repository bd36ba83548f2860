"""Chooses C, gamma and the columns of an SVM by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from sapannot import TrainingSet, search_sample, umda

from .inputs import STEPS, fit_scaling, inputs_of

# The powers of two that C and gamma range over.
LOWEST, HIGHEST = -7, 8
PARAMETER_BITS = 15
# The whole grid is tried on the first number of rows, and the best pairs on more: (rows, kept).
GRID_ROUNDS = ((400, 16), (1200, 3), (3600, 1))
UMDA_ROWS, POPULATION, GENERATIONS = 1500, 20, 10


class Choice(NamedTuple):
    """`history` is the best accuracy of each round or generation of the search."""

    mask: np.ndarray
    cost: float
    gamma: float
    history: np.ndarray


class Problem(NamedTuple):
    """`column` is the column that each input comes from."""

    inputs: np.ndarray
    column: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    folds: np.ndarray

    @classmethod
    def sampled(cls, data: TrainingSet, most: int) -> "Problem":
        sample, folds = search_sample(data, most)
        scaling = fit_scaling(sample.values, sample.columns)
        inputs = inputs_of(scaling, sample.values)
        return cls(inputs, scaling["column"], sample.labels, sample.weights, folds)

    def held_out_calls(self, mask: np.ndarray, gamma: float, costs: Sequence[float]) -> np.ndarray:
        """Each row's class by the SVM of the other folds, (costs, rows). The costs must rise."""
        # One kernel for all fits gives the choices of a plain SVC in about half the time.
        kernel = rbf_kernel(self.inputs[:, mask[self.column]] / STEPS, gamma=gamma)
        calls = np.empty((len(costs), len(kernel)), bool)
        for fold in np.unique(self.folds):
            held, seen = self.folds == fold, self.folds != fold
            labels, weights = self.labels[seen], self.weights[seen]
            if labels.all() or not labels.any():
                calls[:, held] = labels.any()
                continue
            known, unknown = kernel[np.ix_(seen, seen)], kernel[np.ix_(held, seen)]
            calls[:, held] = list(_calls(known, unknown, labels, weights, costs))
        return calls

    def accuracies(self, mask: np.ndarray, gamma: float, costs: Sequence[float]) -> np.ndarray:
        right = self.held_out_calls(mask, gamma, costs) == self.labels
        return np.average(right, axis=1, weights=self.weights)

    def fitness(self, bits: np.ndarray) -> float:
        """The accuracy of a chromosome. Fewer columns break a tie."""
        mask, cost, gamma = decode(bits)
        return (
            self.accuracies(mask, gamma, [cost]).item() - 1e-9 * mask.sum() if mask.any() else 0.0
        )


def _calls(
    known: np.ndarray,
    unknown: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    costs: Sequence[float],
) -> Iterator[np.ndarray]:
    """For each of some rising costs, from the training rows' kernel with themselves and with the
    rows to call."""
    bounded = True
    for cost in costs:
        # Once no multiplier reaches its bound, a higher C has the same solution.
        if bounded:
            # A search fits thousands of small SVMs, for which the checks cost as much as the fit.
            with config_context(assume_finite=True, skip_parameter_validation=True):
                machine = SVC(C=cost, kernel="precomputed").fit(known, labels, weights)
            multipliers, support = machine.dual_coef_[0], machine.support_
            bounded = np.isclose(abs(multipliers), cost * weights[support]).any()
            calls = unknown[:, support] @ multipliers + machine.intercept_ > 0
        yield calls


def decode(bits: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The mask, C and gamma of a chromosome. The last two are spaced evenly in their logarithm."""
    mask, numbers = np.split(bits, [-2 * PARAMETER_BITS])
    steps = numbers.reshape(2, -1) @ (1 << np.arange(PARAMETER_BITS)[::-1])
    cost, gamma = 2 ** (LOWEST + (HIGHEST - LOWEST) * steps / (2**PARAMETER_BITS - 1))
    return mask, cost, gamma


def _grid_row(problem: Problem, mask: np.ndarray, row: tuple[float, list[float]]) -> np.ndarray:
    return problem.accuracies(mask, *row)


def by_grid(data: TrainingSet, rounds: Sequence[tuple[int, int]] = GRID_ROUNDS) -> Choice:
    """Of equally good pairs, the one with the lowest gamma and then the lowest C wins."""
    pairs = list(product(2.0 ** np.arange(LOWEST, HIGHEST + 1), repeat=2))
    mask, history = np.ones(len(data.columns), bool), []
    for most, kept in rounds:
        rows: dict[float, list[float]] = {}
        for gamma, cost in (pairs := sorted(pairs)):
            rows.setdefault(gamma, []).append(cost)
        measure = partial(_grid_row, Problem.sampled(data, most), mask)
        scores = np.concatenate(list(data.workers.map(measure, rows.items(), "C and gamma")))
        pairs = [pairs[at] for at in np.argsort(-scores, kind="stable")[:kept]]
        history.append(scores.max())
        if most >= len(data.labels):
            break
    gamma, cost = pairs[0]
    return Choice(mask, cost, gamma, np.array(history))


def by_umda(data: TrainingSet, most: int = UMDA_ROWS) -> Choice:
    found = umda(
        Problem.sampled(data, most).fitness,
        len(data.columns) + 2 * PARAMETER_BITS,
        seed=data.seed,
        workers=data.workers,
        checkpoints=data.checkpoints,
        **{"population": POPULATION, "generations": GENERATIONS, **data.search},
    )
    return Choice(*decode(found.bits), found.history)
