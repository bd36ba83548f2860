"""Holte's 1R: the one column whose intervals make the fewest errors."""

from collections.abc import Sequence

import numpy as np

from sapannot import Column, PredictorPlugin, State, TrainingSet, hookimpl, shared_file

from .common import papers
from .common.bins import bins_of, class_counts, condition, fit_bins, leaf_log_odds, verdict

SMALLEST_BUCKET = 14


def _buckets(bins: np.ndarray, data: TrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """The first bin of each interval, and its weight of each class, (intervals, 2).

    A bucket closes once one class has SMALLEST_BUCKET in it and the next bin leans the other way.
    """
    counts = class_counts(bins, data.labels, data.weights)
    starts, held, last = [0], np.zeros(2), 0
    for number in np.flatnonzero(counts.sum(1)).tolist():
        if held.max() >= SMALLEST_BUCKET and counts[number].argmax() != held.argmax():
            starts.append(last + 1)
            held[:] = 0
        held += counts[number]
        last = number
    if held.max() < SMALLEST_BUCKET and len(starts) > 1:
        starts.pop()
    classes = np.add.reduceat(counts, starts).argmax(1)
    merged = np.array(starts)[np.diff(classes, prepend=-1) != 0]
    return merged, np.add.reduceat(counts, merged)


class OneRule(PredictorPlugin):
    name = "oner"
    description = "1R, a rule on the best single attribute (Dobson et al.)"
    features = papers.DOBSON
    optional_tracks = papers.OPTIONAL_TRACKS
    model = shared_file("models/oner.sap")

    def fit(self, data: TrainingSet) -> State:
        state = fit_bins(data)
        rules = [
            _buckets(row, data) for row in bins_of(state, data.values, range(len(data.columns)))
        ]
        best = int(np.argmin([counts.min(1).sum() for _, counts in rules]))
        starts, counts = rules[best]
        return {**state, "column": np.array([best]), "starts": starts, "counts": counts}

    def predict(self, state: State, values: np.ndarray) -> np.ndarray:
        (bins,) = bins_of(state, values, state["column"].tolist())
        return leaf_log_odds(state["counts"])[state["starts"].searchsorted(bins, "right") - 1]

    def describe(self, state: State, columns: Sequence[Column]) -> str:
        at, starts = state["column"].item(), state["starts"]
        return "\n".join(
            f"{condition(state, at, columns[at], first, end - 1)}: {verdict(counts)}"
            for first, end, counts in zip(
                starts, [*starts[1:], np.inf], state["counts"], strict=True
            )
        )


@hookimpl
def sapannot_predictors() -> list[PredictorPlugin]:
    return [OneRule()]
