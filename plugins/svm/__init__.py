"""The support vector machines of Chen et al., fitted by scikit-learn and run with NumPy alone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from sapannot import Column, PredictorPlugin, State, TrainingSet, hookimpl, shared_file

from ..common import papers
from .inputs import STEPS, fit_scaling, inputs_of, kernel_blocks

if TYPE_CHECKING:
    from .tuning import Choice

# The time to fit grows with the square of the rows, and the time to score with their number.
MOST_ROWS = 10_000


class GridSvm(PredictorPlugin):
    name = "svm"
    description = "an RBF SVM with C and gamma from a grid (Chen et al.)"
    features = papers.CHEN
    optional_tracks = papers.OPTIONAL_TRACKS
    searches = True
    model = shared_file("models/svm.sap")

    def choose(self, data: TrainingSet) -> "Choice":
        from .tuning import by_grid

        return by_grid(data)

    def fit(self, data: TrainingSet) -> State:
        from sklearn.svm import SVC

        from sapannot import search_sample

        choice, (sample, _) = self.choose(data), search_sample(data, MOST_ROWS)
        scaling = fit_scaling(sample.values, sample.columns)
        scaling = {name: array[choice.mask[scaling["column"]]] for name, array in scaling.items()}
        inputs = inputs_of(scaling, sample.values)
        machine = SVC(C=choice.cost, gamma=choice.gamma, cache_size=400)
        machine.fit(inputs / STEPS, sample.labels, sample.weights)
        return scaling | {
            "vectors": inputs[machine.support_].T,
            "multipliers": machine.dual_coef_[0].astype(np.float32),
            "parameters": np.array([choice.cost, choice.gamma, *machine.intercept_]),
            "history": choice.history,
        }

    def predict(self, state: State, values: np.ndarray) -> np.ndarray:
        _, gamma, intercept = state["parameters"]
        inputs, margins = inputs_of(state, values), np.empty(len(values))
        for rows, terms in kernel_blocks(inputs, state["vectors"].T, gamma):
            # NumPy sums each row alike; a matrix product may round differently in another batch.
            margins[rows] = np.multiply(terms, state["multipliers"], out=terms).sum(1)
        return margins + intercept

    def describe(self, state: State, columns: Sequence[Column]) -> str:
        cost, gamma = np.log2(state["parameters"][:2])
        kept = np.unique(state["column"])
        return "\n".join(
            [
                f"C 2^{cost:.3g}, gamma 2^{gamma:.3g}",
                f"{len(state['multipliers']):,} support vectors",
                f"accuracy in the folds that chose them: {state['history'][-1]:.1%}",
                f"{len(kept)} of {len(columns)} columns:",
                *(f"  {columns[at].name}" for at in kept),
            ]
        )


class UmdaSvm(GridSvm):
    name = "umda-svm"
    description = "an RBF SVM with its columns, C and gamma chosen by UMDA (Chen et al.)"
    model = shared_file("models/umda-svm.sap")

    def choose(self, data: TrainingSet) -> "Choice":
        from .tuning import by_umda

        return by_umda(data)


@hookimpl
def sapannot_predictors() -> list[PredictorPlugin]:
    return [GridSvm(), UmdaSvm()]
