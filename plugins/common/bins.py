"""Columns as ordered bins, on which 1R and the tree make their rules.

Numbers are cut at quantiles, and categories are ordered by their share of deleterious variants.
Unknown counts as the median, so that no rule rests on which proteins happen to have data.
"""

from collections.abc import Sequence

import numpy as np

from sapannot import Column, State, TrainingSet

BINS = 32


def medians(values: np.ndarray) -> np.ndarray:
    """The median of each column's known values, or 0 if it has none."""
    middle = (np.count_nonzero(values == values, axis=0) - 1) // 2
    return np.nan_to_num(np.sort(values, axis=0)[middle, np.arange(values.shape[1])])


def fit_bins(data: TrainingSet) -> dict[str, np.ndarray]:
    """`fill` for unknown, the upper `edges` of each number's bins, and each category's `ranks`,
    which are -1 for a number."""
    fill = medians(data.values)
    ordered = np.sort(np.where(np.isnan(data.values), fill, data.values), axis=0)
    edges = ordered[np.arange(BINS) * len(ordered) // BINS].T
    ranks = np.full((len(fill), max(1, *(len(c.categories) for c in data.columns))), -1)
    prior = np.average(data.labels, weights=data.weights)
    for at, column in enumerate(data.columns):
        if count := len(column.categories):
            known = ~np.isnan(data.values[:, at])
            codes, weights = data.values[known, at].astype(np.intp), data.weights[known]
            totals = np.bincount(codes, weights, count)
            shares = (np.bincount(codes, weights * data.labels[known], count) + prior) / (
                totals + 1
            )
            ranks[at, np.argsort(shares, kind="stable")] = np.arange(count)
            fill[at] = totals.argmax()
    return {"fill": fill, "edges": edges, "ranks": ranks}


def bins_of(state: State, values: np.ndarray, columns: Sequence[int]) -> np.ndarray:
    """The bins of some columns, (columns, rows)."""
    bins = np.empty((len(columns), len(values)), np.intp)
    for row, at in zip(bins, columns, strict=True):
        known = np.where(np.isnan(values[:, at]), state["fill"][at], values[:, at])
        ranks = state["ranks"][at]
        row[:] = (
            state["edges"][at].searchsorted(known) if ranks[0] < 0 else ranks[known.astype(int)]
        )
    return bins


def condition(state: State, at: int, column: Column, first: int, last: float) -> str:
    """In words: the bin of column `at` is from `first` to `last`."""
    if column.categories:
        ranks = zip(column.categories, state["ranks"][at], strict=False)
        return (
            f"{column.name} is {', '.join(name for name, rank in ranks if first <= rank <= last)}"
        )
    if column.type == "flag" and (first or last < BINS):
        return f"{column.name} is {'yes' if first else 'no'}"
    edges = state["edges"][at]
    limits = [f"> {edges[first - 1]:.4g}"] if first else []
    limits += [f"<= {edges[int(last)]:.4g}"] if last < BINS else []
    return f"{column.name} {' and '.join(limits) or 'has any value'}"


def class_counts(
    groups: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None, least: int = 0
) -> np.ndarray:
    """The neutral and the deleterious rows of each of at least `least` groups, (groups, 2)."""
    shape = max(groups.max() + 1, least), 2
    cells = np.ravel_multi_index((groups, labels), shape)
    return np.bincount(cells, weights, shape[0] * 2).reshape(shape)


def leaf_log_odds(counts: np.ndarray) -> np.ndarray:
    """From the neutral and deleterious weight of each leaf, with Laplace's correction."""
    return np.log((counts[:, 1] + 1) / (counts[:, 0] + 1))


def verdict(counts: np.ndarray) -> str:
    name = "deleterious" if counts[1] > counts[0] else "neutral"
    return f"{name} ({counts.max() / counts.sum():.0%} of {counts.sum():,.0f})"
