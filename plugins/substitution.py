"""How much more often a substitution occurs among neutral variants, from Chen et al."""

from collections.abc import Iterator

import numpy as np

from sapannot import AMINO_ACIDS, Column, FeaturePlugin, State, Substitutions, hookimpl

_SHAPE = (len(AMINO_ACIDS),) * 2


class Substitution(FeaturePlugin):
    name = "substitution"
    description = "substitution rates among the training variants"

    def fit(self, batch: Substitutions, labels: np.ndarray, seed: int) -> State:
        counts = np.zeros((2, *_SHAPE))
        np.add.at(counts, (np.asarray(labels, np.intp), batch.wild, batch.mutant), 1)
        totals = counts.sum((1, 2), keepdims=True)
        if not totals.all():
            return {}
        # One more variant of each kind, shared between the sets by size, keeps the ratio finite.
        neutral, deleterious = counts / totals + 1 / totals.sum()
        ratio = np.where(counts.any(0), np.log2(neutral / deleterious), np.nan)
        return {"log_ratio": ratio.astype(np.float32)}

    def columns(self) -> Iterator[Column]:
        table = self.state.get("log_ratio", np.full(_SHAPE, np.nan))
        about = "Log2 of the change's rate in neutral over that in deleterious training variants"
        yield Column("log_ratio", "float", about, lambda batch: table[batch.wild, batch.mutant])


@hookimpl
def sapannot_features() -> list[FeaturePlugin]:
    return [Substitution()]
