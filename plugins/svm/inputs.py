"""Columns as the inputs of an SVM, and the distances between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from sapannot import Column, State

from ..common.bins import medians

_QUANTILES, _BLOCK_ROWS = 32, 64
# An input is a rank in whole steps, from 0 to a half, which puts the best gamma inside its grid.
# Products of steps are exact in float32 for up to 2,000 inputs, so no distance depends on the
# batch or on the BLAS library.
STEPS = 4 * _QUANTILES


def _expanded(scaling: State, values: np.ndarray) -> np.ndarray:
    """(inputs, rows), with the median for an unknown number and no flag for an unknown kind."""
    values, category = values.T[scaling["column"]], scaling["category"][:, None]
    numbers = np.where(np.isnan(values), scaling["fill"][:, None], values)
    return np.where(category < 0, numbers, values == category)


def fit_scaling(values: np.ndarray, columns: Sequence[Column]) -> dict[str, np.ndarray]:
    """For each input: its `column`, the `category` that it flags or else -1, the value to `fill`
    in for unknown, and its `quantiles`."""
    pairs = [(at, k) for at, c in enumerate(columns) for k in range(len(c.categories)) or [-1]]
    column, category = np.array(pairs).T
    scaling = {"column": column, "category": category, "fill": medians(values)[column]}
    middles = np.arange(1, 2 * _QUANTILES, 2) * len(values) // (2 * _QUANTILES)
    return scaling | {"quantiles": np.sort(_expanded(scaling, values))[:, middles]}


def inputs_of(scaling: State, values: np.ndarray) -> np.ndarray:
    """(rows, inputs), in STEPS. Equal values share the middle of their ranks."""
    rows = zip(scaling["quantiles"], _expanded(scaling, values), strict=True)
    ranks = [edges.searchsorted(row) + edges.searchsorted(row, "right") for edges, row in rows]
    return np.array(ranks, np.uint8).T


def kernel_blocks(
    rows: np.ndarray, others: np.ndarray, gamma: float
) -> Iterator[tuple[slice, np.ndarray]]:
    """The RBF kernel of two sets of inputs, (rows, others), a few rows at a time. Unlike
    scikit-learn's, it is the same in any batch, and scoring needs no more than NumPy."""
    first, second = rows.astype(np.float32), others.astype(np.float32)
    # With their squared lengths as two more inputs, a matrix product is the squared distance.
    first = np.column_stack([-2 * first, (first**2).sum(1), np.ones(len(first), np.float32)])
    second = np.vstack([second.T, np.ones(len(second), np.float32), (second**2).sum(1)])
    for start in range(0, len(first), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        values = np.multiply(first[block] @ second, -gamma / STEPS**2, dtype=np.float32)
        # Smaller values count for nothing, and as denormal numbers they would be slow.
        yield block, np.exp(np.maximum(values, -60, out=values), out=values)
