"""A decision tree in the role of J48: grown on entropy by scikit-learn, and pruned as C4.5 does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sapannot import Column, PredictorPlugin, State, TrainingSet, hookimpl, shared_file

from .common import papers
from .common.bins import bins_of, condition, fit_bins, leaf_log_odds, verdict

# J48's default.
CONFIDENCE_FACTOR = 0.25


def _pruned(tree: Any) -> dict[str, np.ndarray]:
    """A subtree becomes a leaf unless it lowers the upper confidence limit of the errors.

    For each node that is left: its `column`, the last bin that goes to the first of its `children`
    as `cut`, and its weight of each class as `counts`. A leaf is its own children.
    """
    from scipy.special import betaincinv

    counts = tree.value[:, 0] * tree.weighted_n_node_samples[:, None]
    limits = betaincinv(counts.min(1) + 1, counts.max(1), 1 - CONFIDENCE_FACTOR)
    errors = (counts.sum(1) * limits).tolist()
    children = np.stack([tree.children_left, tree.children_right], axis=1).tolist()
    # Children come after their parent.
    for node, (left, right) in reversed(list(enumerate(children))):
        if left < 0 or errors[node] <= errors[left] + errors[right]:
            children[node] = [node, node]
        else:
            errors[node] = errors[left] + errors[right]
    kept = [0]
    for node in kept:
        kept += children[node] if children[node][0] != node else []
    kept.sort()
    return {
        "column": tree.feature[kept].clip(0),
        "cut": tree.threshold[kept].astype(np.intp),
        "children": np.searchsorted(kept, np.array(children)[kept]),
        "counts": counts[kept],
    }


def _rules(state: State, columns: Sequence[Column], node: int, ranges: dict) -> Iterator[str]:
    """`ranges` holds the first and the last bin of each column that the node's rows can be in."""
    at, cut = state["column"][node], state["cut"][node]
    first, last = ranges.get(at, (0, np.inf))
    for child, bins in zip(state["children"][node], ((first, cut), (cut + 1, last)), strict=True):
        text = condition(state, at, columns[at], *bins)
        if state["children"][child, 0] == child:
            yield f"{text}: {verdict(state['counts'][child])}"
        else:
            yield text
            yield from (f"|  {line}" for line in _rules(state, columns, child, ranges | {at: bins}))


class Tree(PredictorPlugin):
    name = "tree"
    description = "a pruned decision tree, like J48 (Dobson et al.)"
    features = papers.DOBSON
    optional_tracks = papers.OPTIONAL_TRACKS
    model = shared_file("models/tree.sap")

    def fit(self, data: TrainingSet) -> State:
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier

        state = fit_bins(data)
        bins = bins_of(state, data.values, range(len(data.columns))).T.astype(np.float32)
        # Leaves that grow with the data keep the rules few, and their confidence meaningful.
        smallest = max(2, int(np.sqrt(len(bins)) / 2))
        tree = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=smallest, random_state=data.seed
        )
        # A search fits thousands of small trees, for which the checks cost as much as the fit.
        with config_context(skip_parameter_validation=True):
            tree.fit(bins, data.labels, data.weights, check_input=False)
        return state | _pruned(tree.tree_)

    def predict(self, state: State, values: np.ndarray) -> np.ndarray:
        used, column = np.unique(state["column"], return_inverse=True)
        bins, rows = bins_of(state, values, used.tolist()), np.arange(len(values))
        node = np.zeros(len(values), np.intp)
        while len(rows):
            here = node[rows]
            second = bins[column[here], rows] > state["cut"][here]
            node[rows] = state["children"][here, second.view(np.int8)]
            rows = rows[node[rows] != here]
        return leaf_log_odds(state["counts"])[node]

    def describe(self, state: State, columns: Sequence[Column]) -> str:
        if len(state["counts"]) == 1:
            return f"always {verdict(state['counts'][0])}"
        return "\n".join(_rules(state, columns, 0, {}))


@hookimpl
def sapannot_predictors() -> list[PredictorPlugin]:
    return [Tree()]
